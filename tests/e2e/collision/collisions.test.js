import { beforeEach, describe, expect, test } from "bun:test";
import { utimesSync } from "node:fs";
import { ClaudeStandIn } from "../../support/claude.js";
import { expectRefusal, Scratch } from "../../support/scratch.js";

const TWO = { env: { CDSH_SESSION: "two" } };
const COMMIT = "git commit -q --allow-empty -m work";

let box;
let tree;
beforeEach(() => {
  box = new Scratch();
  tree = box.worktree();
  box.write("home/.gitconfig", "[user]\nname = test\nemail = test@example.invalid\n[alias]\nco = checkout\n");
  box.ok("-c", "true");
});

/** The commands that cdsh speaks of. */
const remarked = (commands, options) =>
  commands.filter((command) => box.sh(command, options).stderr.includes("cdsh: "));

test("an edit that git is told to assume away is still the user's", () => {
  box.git("config", "core.ignoreStat", "true");
  box.write("ws/file", "old\n");
  box.git("add", "file");
  box.git("commit", "-qm", "file");
  box.write("ws/file", "the user's\n");
  expectRefusal(box.sh("git reset --hard"), 125, "file, by the user");
});

describe("in a shared checkout", () => {
  beforeEach(() => {
    expect(box.sh("true", TWO).stderr).toContain('in use by the session "one"');
  });

  test("taking the checkout away counts, and removing a link to it does not", () => {
    const commands = [`rm -fr ${box.ws}/../tree`, "mv ../tree ../elsewhere", "git worktree move tree ../elsewhere"];
    box.ok("cd", tree, TWO);
    for (const command of commands)
      expectRefusal(box.sh(command), 125, `${tree}, which is in use by the session "two"`);
    expect(remarked([`ln -s ${tree} ${box.other}/link; rm -rf ${box.other}/link`])).toEqual([]);
  });

  test("a write from the main checkout counts only in a worktree where another is at work", () => {
    expect(remarked([`touch ${tree}/a`])).toEqual([]);
    box.ok("cd", tree, TWO);
    expectRefusal(box.sh(`touch ${tree}/b`), 125, `${box.ws}/b`);
  });

  test("a call is stopped once each time, and also by exec", () => {
    expect([1, 2, 3].map(() => box.sh("git switch --detach").code)).toEqual([125, 0, 125]);
    const refusal = box.cdsh("exec", "--", "git", "switch", "main");
    expectRefusal(
      refusal,
      125,
      '"two"',
      "`cdsh worktree NAME` as a command of its own",
      "the same call again will run",
    );
  });

  test("another's switch is noticed after one's own, and after a script", () => {
    box.sh("git switch -c mine");
    box.ok("-c", "git switch -c mine");
    box.ok("-c", "true");
    box.git("switch", "-c", "theirs");
    expectRefusal(box.sh(COMMIT), 125, "to theirs");
    box.ok("-c", COMMIT);
    box.ok("-c", "make || true");
    box.ok("-c", "true");
    box.git("switch", "main");
    expectRefusal(box.sh(COMMIT), 125, "from theirs to main");
  });

  test("a session that has been quiet for 15 minutes, or whose process id has been reused, is not there", () => {
    const record = `${box.state}/sessions/${Bun.SHA256.hash("two", "hex").slice(0, 32)}/session.json`;
    utimesSync(record, 1000, 1000);
    expect([box.status().others, box.status(TWO).activity]).toEqual([[], "ended"]);
    box.ok("-c", "true", TWO);
    expect(box.status().others).toEqual(["two"]);
    const stored = JSON.parse(box.call(["cat", record]).stdout);
    box.write(record, JSON.stringify({ ...stored, openIn: { pid: process.pid, processStart: "1" } }));
    expect(box.status().others).toEqual([]);
  });
});

test("a parent and its subagent do not count against each other", () => {
  box.ok("session", "fork", "two");
  expect([...remarked(["git switch -c kid"], TWO), ...remarked([COMMIT, "git reset --hard"])]).toEqual([]);
});

/** One round of a session's ordinary work, some of it by ways that hide the switch. */
const round = (name, base) => [
  `git switch -c a-${name}`,
  `echo 1 > ${name} && git add -A && git commit -m 'git reset --hard'`,
  `git checkout -bb-${name}`,
  `echo 2 >> ${name}; git stash`,
  "git checkout -",
  "git stash pop",
  "git commit -a --amend --no-edit",
  `git rebase ${base}`,
  "git checkout HEAD~1",
  COMMIT,
  `git co ${base}`,
  `git merge --no-edit a-${name}`,
  `echo git switch b-${name} > ../${name}.sh; sh ../${name}.sh`,
  "ls",
  COMMIT,
  `git branch -m c-${name}`,
  COMMIT,
  `B=${base}; git switch $B`,
  "git revert --no-edit HEAD",
  `git rebase ${base} a-${name}`,
  "git reset --hard HEAD~1",
  `git checkout ${base} -- . || true`,
  "git restore .; git clean -fd -e sub",
  `git worktree add ../w-${name} && git worktree remove ../w-${name}`,
  "git status; git log -3; git diff",
  `git switch -f ${base} && ${COMMIT}`,
];

test("a hundred ordinary commands of a session that is alone meet silence [slow]", () => {
  const commands = Array.from({ length: 4 }, (_, number) => round(`r${number}`, "main")).flat();
  expect(remarked(commands)).toEqual([]);
  expect(Number(box.git("rev-list", "--count", "main"))).toBeGreaterThan(8);
});

test("so do those of two sessions in separate worktrees [slow]", () => {
  box.ok("cd", tree, TWO);
  const [ours, theirs] = [round("x", "main"), round("y", "fix")];
  const both = (at) => [...remarked([ours[at]]), ...remarked([theirs[at]], TWO)];
  // Their stashes are interleaved on one stack, so one of them does take the other's.
  expect(ours.flatMap((_, at) => both(at)).filter((command) => command !== "git stash pop")).toEqual([]);
});

test("a session may carry its own stash to another checkout", () => {
  box.ok("-c", "touch a && git stash -u");
  box.ok("cd", tree);
  expect(remarked(["git stash pop"])).toEqual([]);
});

test("an adapter's session is stopped in its hook, and has a title and an activity", () => {
  const claude = new ClaudeStandIn();
  claude.worktree();
  claude.env.CLAUDE_PID = String(process.pid);
  claude.ok("-c", "touch theirs", { env: { CDSH_SESSION: "neighbour", CLAUDE_CODE_SHELL: null } });
  expect(claude.hook("SessionStart", { source: "startup" }).additionalContext).toContain('"neighbour"');
  claude.hook("UserPromptSubmit", { prompt: `Fix \x1b[31mthe\nlogin ${"x".repeat(200)}` });
  expect(claude.before("Bash", { command: "git stash -u" }).permissionDecisionReason).toContain('"neighbour"');
  expect(claude.bash("git stash -u").code).toBe(0);
  const activities = ["PermissionRequest", "Stop", "SessionEnd"].map(
    (name) => claude.hook(name) && claude.standing().activity,
  );
  expect(activities).toEqual(["asking", "idle", "ended"]);
  expect(claude.standing().title).toMatch(/^Fix the login x{65}…$/);
  claude.write(claude.transcript, '{"type":"ai-title","aiTitle":"Login fix"}\n');
  claude.hook("Stop");
  expect(claude.standing().title).toBe("Login fix");
});
