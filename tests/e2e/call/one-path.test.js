import { beforeEach, describe, expect, test } from "bun:test";
import { expectRefusal, Scratch } from "../../support/scratch.js";

const COMMIT = ["-c", "user.name=t", "-c", "user.email=t@example.invalid", "commit", "--allow-empty", "-m", "stray"];

let box;
beforeEach(() => {
  box = new Scratch();
});

describe("a fenced session's git cannot commit in the main checkout", () => {
  let stray;
  beforeEach(() => {
    box.write("home/.config/cdsh/config.toml", "fence = true\n");
    box.ok("cd", box.worktree());
    stray = ["-C", box.ws, ...COMMIT];
  });

  const expectStopped = (done) => {
    expectRefusal(done, 125, "git commit", box.ws);
    expect(box.git("log", "--format=%s", "main")).toBe("start");
  };

  test.each([
    ["-c", (words) => ["-c", `git ${words.join(" ")}`]],
    ["a quoted path", (words) => ["-c", `"/usr/bin/git" ${words.join(" ")}`]],
    ["a name split by quotes", (words) => ["-c", `g''it ${words.join(" ")}`]],
    ["exec", (words) => ["exec", "--", "git", ...words]],
    ["exec with a timeout", (words) => ["exec", "--timeout", "20", "--", "env", "git", ...words]],
    ["exec of a shell", (words) => ["exec", "--", "sh", "-c", `git ${words.join(" ")}`]],
  ])("by %s", (_, call) => expectStopped(box.cdsh(...call(stray))));

  test.each([
    ["color.branch.worktree", "cyan"],
    ["alias.bare", "true"],
    ["alias.worktree", "../other"],
  ])("with the setting %s", (key, value) => {
    box.git("config", key, value);
    expectStopped(box.sh(`git ${stray.join(" ")}`));
  });

  test("but it may look there", () => {
    for (const verb of ["clean -n", "hash-object /dev/null", "notes list", "stash list", "worktree list"])
      box.ok("-c", `git -C ${box.ws} ${verb}`);
  });
});

test.each([
  ["last", 'echo "$_" ${PIPESTATUS[@]}; cd sub'],
  ["always", 'echo "$_"; cd sub'],
])("with follow = %s, the first command sees what it would in bash", (follow, script) => {
  const env = { CDSH_FOLLOW: follow };
  expect(box.sh(script, { env }).stdout).toBe(box.call(["bash", "-c", script]).stdout);
  expect(box.where()).toBe(box.sub);
});

describe("oversized input is refused, naming the limit", () => {
  const denial = (tool_name, tool_input) => {
    const event = { hook_event_name: "PreToolUse", session_id: "one", cwd: box.ws, tool_name, tool_input };
    return JSON.parse(box.ok("hook", "claude", { stdin: JSON.stringify(event) })).hookSpecificOutput
      .permissionDecisionReason;
  };

  test("a command in a hook", () => {
    expect(denial("Bash", { command: "git status;".repeat(500_000) })).toContain("1048576");
  });

  test("a path", () => {
    const file_path = `${box.ws}/${"a/".repeat(50_000)}`;
    expect(denial("Write", { file_path })).toContain("4096");
    expectRefusal(box.cdsh("resolve", "--tool", "write", { stdin: JSON.stringify({ file_path }) }), 1, "4096");
  });
});
