import { beforeEach, describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ClaudeStandIn } from "../../support/claude.js";

let claude;
let tree;
beforeEach(() => {
  claude = new ClaudeStandIn();
  claude.write("home/.config/cdsh/config.toml", "worktrees = false\n");
  tree = claude.worktree("ws/.claude/worktrees/fix");
  claude.hook("SessionStart", { source: "startup" });
});

const placesOf = (name) => [claude.ws, tree].filter((place) => existsSync(join(place, name)));
const expectBothIn = (place) => expect([claude.directory, claude.standing().directory]).toEqual([place, place]);

describe("while Claude Code is in another checkout than the session", () => {
  beforeEach(() => {
    claude.bash(`cdsh cd ${tree}`);
  });

  test("the first command that could write only brings it along", () => {
    expect(claude.bash("touch made", { run_in_background: false }).stdout).toContain("not run");
    expect(placesOf("made")).toEqual([]);
    expectBothIn(tree);
    claude.bash("touch made");
    expect(placesOf("made")).toEqual([tree]);
  });

  test("one that only looks runs, and its result says where", () => {
    const { stdout, additionalContext } = claude.bash("git branch --show-current");
    expect([stdout, additionalContext]).toEqual(["fix\n", `cdsh: ran in ${tree}`]);
  });

  test("one that names its place runs there", () => {
    claude.bash(`cd ${claude.ws}/. && touch made`);
    expect(placesOf("made")).toEqual([claude.ws]);
    expectBothIn(tree);
  });

  test("a subagent, which cannot bring it along, is stopped once", () => {
    const call = () => claude.before("Bash", { command: "touch made" }, { agent_id: "kid" });
    expect(call().permissionDecisionReason).toContain("not run");
    expect(call().permissionDecision).toBeUndefined();
  });
});

describe("a visit to another checkout", () => {
  test.each([
    "cd MAIN && git log",
    "cd MAIN && false",
    "cd MAIN; exit 3",
    "cd MAIN && false && cd -",
    'cd "$(echo MAIN)" && ls',
    "pushd MAIN && ls",
    "cd / && ls",
  ])("%j leaves the session in its worktree", (script) => {
    claude.bash(`cd ${tree}`);
    claude.bash(script.replace("MAIN", claude.ws));
    expectBothIn(tree);
  });

  test("from the main checkout it says so, and a closing cd still moves", () => {
    expect(claude.bash(`cd ${tree} && ls`).stderr).toContain(`the session stays in ${claude.ws}`);
    expectBothIn(claude.ws);
    claude.bash(`cd ${tree} && ls && cd ${claude.sub}`);
    expectBothIn(claude.sub);
  });

  test("a subagent stays too", () => {
    claude.bash(`cd ${tree}`, { agent_id: "kid" });
    claude.bash(`cd ${claude.sub} && ls`, { agent_id: "kid" });
    expect(claude.bash("pwd", { agent_id: "kid" }).stdout).toBe(`${tree}\n`);
  });
});
