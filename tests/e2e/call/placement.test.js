import { beforeEach, describe, expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expectRefusal, Scratch } from "../../support/scratch.js";

let box;
beforeEach(() => {
  box = new Scratch();
});

describe("what follows a move of the session in one command", () => {
  test.each([
    "touch early; cdsh cd sub && touch made",
    "cdsh cd sub; echo x > made",
    "cdsh cd sub\npwd",
    "cdsh worktree mine 2>&1 | tail -1 && git commit -am x",
    "(cdsh worktree add mine); ./build",
    "cdsh worktree land --yes --into main && git push",
    "cdsh --session one cd sub && ls",
    "bash -c 'env cdsh cd sub && touch made'",
    "cdsh cd sub && cd deep && touch made",
    "cdsh cd sub && cdsh exec -- touch made",
    'if cdsh cd "$(echo sub)"; then make; fi',
  ])("%j is refused before any of it runs", (script) => {
    expectRefusal(box.sh(script), 125, "not run: after", "by itself");
    expect([box.where(), readdirSync(box.ws)]).toEqual([box.ws, ["sub"]]);
  });

  test.each([
    "touch early && cdsh cd sub",
    "cdsh cd sub 2>&1 | tail -1",
    "cdsh cd sub >/dev/null && echo done || exit 1",
    "cdsh cd sub/deep && cdsh cd .. && cdsh status",
    'cdsh cd sub && cd "$(cdsh pwd)" && touch made',
    "cdsh cd --help; cdsh cd; ls; cdsh cd sub",
    "cdsh --session two cd sub; ls; cdsh cd sub",
  ])("%j runs", (script) => {
    box.ok("-c", script);
    expect([box.where(), existsSync(join(box.ws, "made"))]).toEqual([box.sub, false]);
  });

  test("a script file, which cdsh does not read, is told that it stays", () => {
    box.write("ws/go.sh", "cdsh cd sub; true\n");
    expect(box.sh("bash go.sh").stderr).toContain(`the script that ran this goes on in ${box.ws}`);
    expect(box.sh("cdsh cd deep; true").stderr).not.toContain("script");
  });
});

test.each(["XDG_STATE_HOME", "HOME"])("a command that changes %s still moves its own session", (name) => {
  box.ok("-c", `export ${name}=${box.other}; cdsh cd sub`);
  expect([box.where(), readdirSync(box.other)]).toEqual([box.sub, []]);
});

test("a command that names another session and state folder gets them", () => {
  box.ok("-c", `CDSH_SESSION=two XDG_STATE_HOME=${box.other} cdsh cd sub`);
  expect([box.where(), readdirSync(box.other)]).toEqual([box.ws, ["cdsh"]]);
});

test("a worktree is not made from another repository than the session's", () => {
  const tree = box.worktree();
  box.ok("-c", "true");
  box.git("init", "-q", { cwd: box.other });
  expectRefusal(box.cdsh("worktree", "faster", { cwd: box.other }), 1, box.other, box.ws, "cdsh cd");
  expect(box.git("branch", "--list", "faster")).toBe("");
  box.ok("worktree", "faster", { cwd: tree });
});

test.each(["cd sub", "cdsh cd sub"])("under `run`, %j says that an unknown agent's file tools stay", (script) => {
  const done = box.cdsh("run", "--", "env", "bash", "-c", script, { env: { CDSH_SESSION: null } });
  expect(done.stderr).toContain(`now in ${box.sub}. The agent's file tools have not followed`);
});
