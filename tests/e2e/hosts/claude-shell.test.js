import { expect, test } from "bun:test";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ClaudeStandIn, wrapperAround } from "../../support/claude.js";
import { expectRefusal } from "../../support/scratch.js";

const SHOW_SCRIPT = 'printf %s "$BASH_EXECUTION_STRING"';
/** Runs a program as the child of a process named claude. */
const AS_CLAUDE = ["bash", "-c", `exec -a claude bash -c '"$@"; exit' - "$@"`, "-"];

test("a command that cannot move reaches the shell byte for byte, and its hook says nothing", () => {
  const claude = new ClaudeStandIn();
  const command = `${SHOW_SCRIPT} # it's é`;
  expect(claude.before("Bash", { command })).toEqual({});
  expect(claude.wrapped(command).stdout).toBe(wrapperAround(command, join(claude.root, "claude-1a2b-cwd")));
});

test.each([
  ["the environment probe", "{ 'eval' ':' 2>/dev/null || :; } && env"],
  ["the snapshot", "\n  \\builtin echo '--- claude-code-snapshot-started ---'\n  SNAPSHOT_FILE=/x\n env; cd sub"],
  ["the sandbox's set-up", "env; : -c 'true && eval ls && pwd -P >| /tmp/claude-0/cwd-1a2b'"],
])("%s passes through, and stores nothing", (_, script) => {
  const claude = new ClaudeStandIn();
  for (const env of [{ CDSH_RUN_SESSION: "run" }, { CLAUDE_CODE_SESSION_ID: "one" }]) {
    const { code, stdout } = claude.call([...AS_CLAUDE, claude.shell, "-c", "-l", script], { env });
    expect([code, stdout.includes("HOME="), stdout.includes("CDSH_INSIDE")]).toEqual([0, true, false]);
  }
  expect(existsSync(claude.state)).toBe(false);
  const typed = claude.call([claude.shell, "-c", script], { env: { CDSH_SESSION: "another agent" } });
  expect(typed.stdout).toContain("CDSH_INSIDE");
});

test("any change of directory is kept, whatever the follow setting, also from a function or a failure", () => {
  const claude = new ClaudeStandIn();
  claude.env.CDSH_FOLLOW = "never";
  const snapshot = claude.write("snapshot.sh", "go() { cd deep; }");
  expect(claude.bash("cd sub && exit 7")).toMatchObject({ code: 7, stderr: "" });
  claude.bash("go", { snapshot });
  expect(claude.standing()).toMatchObject({ override: claude.deep, previous: claude.sub });
  expect(claude.bash("cd -").stdout).toBe(`${claude.sub}\n`);
});

test("the first command after a resume brings the host along, whatever the directory is called", () => {
  const claude = new ClaudeStandIn();
  const odd = claude.mkdir("other/it's\n$(touch no) é");
  claude.resumeAfter(odd);
  expect(claude.bash('echo "$OLDPWD"; pwd').stdout).toBe(`${claude.ws}\n${odd}\n`);
  expect(claude.directory).toBe(odd);
  expect(claude.before("Bash", { command: "ls" })).toEqual({});
});

test("a first command that goes to where the host already is still moves the session", () => {
  const claude = new ClaudeStandIn();
  claude.resumeAfter(claude.sub);
  expect(claude.before("Bash", { command: "cd ..  && ls # é" }).updatedInput.command).toEndWith(
    `\ncd ${claude.ws}  && ls # é`,
  );
  claude.bash("cd ..");
  expect(claude.standing().override).toBeNull();
});

test("what the hook adds does not shift line numbers", () => {
  const claude = new ClaudeStandIn();
  claude.resumeAfter(claude.other);
  expect(claude.bash("echo $LINENO").stdout).toBe(claude.call(["bash", "--norc", "-c", "eval 'echo $LINENO'"]).stdout);
});

test("a background command starts in the session's directory, and moves nothing", () => {
  const claude = new ClaudeStandIn();
  claude.resumeAfter(claude.sub);
  expect(claude.bash("pwd; cd deep", { run_in_background: true }).stdout).toBe(`${claude.sub}\n`);
  expect(claude.standing().override).toBe(claude.sub);
});

test("a slow command does not undo a move made while it ran", () => {
  const claude = new ClaudeStandIn();
  claude.bash(`cd sub; env -u CDSH_INSIDE -u CLAUDE_CODE_SESSION_ID cdsh cd ${claude.deep} --session one`);
  expect([claude.directory, claude.standing().override]).toEqual([claude.sub, claude.deep]);
});

test("leaving a directory and deleting it is a move, but the host's own fallback is not", () => {
  const claude = new ClaudeStandIn();
  claude.bash("cd sub/deep");
  claude.bash("cd .. && rmdir deep");
  expect(claude.standing()).toMatchObject({ override: claude.sub, broken: null });
  rmSync(claude.sub, { recursive: true });
  claude.directory = claude.ws;
  expectRefusal(claude.bash("touch a"), 125, `${claude.sub} no longer exists`);
  claude.bash("cd ..");
  expect(claude.standing()).toMatchObject({ override: null, broken: null });
});

test("without hooks, the shell keeps the two equal, and never leads where the host may not follow", () => {
  const claude = new ClaudeStandIn();
  claude.wrapped("cd sub");
  expect(claude.wrapped("cdsh pwd; cdsh cd deep").stdout).toBe(`${claude.sub}\n`);
  expect(claude.wrapped("pwd").stdout).toBe(`${claude.deep}\n`);
  claude.wrapped(`cdsh cd ${claude.other}`);
  expect(claude.wrapped("pwd")).toMatchObject({
    stdout: `${claude.deep}\n`,
    stderr: expect.stringContaining("cdsh init claude"),
  });
});

test("under a guard the wrapper still reads its snapshot and reports its directory", () => {
  const claude = new ClaudeStandIn();
  const snapshot = claude.write("home/.claude/shell-snapshots/snapshot-bash-1.sh", "greet() { echo hello; }");
  claude.own("guard", "set", "--write", claude.sub, "--read", claude.ws);
  expect(claude.bash("greet; cd sub", { snapshot })).toMatchObject({ code: 0, stdout: "hello\n" });
  expect(claude.standing().override).toBe(claude.sub);
});

test("imitating the host's scripts or the hook's marker does not lift a guard", () => {
  const claude = new ClaudeStandIn();
  const file = join(claude.ws, "no");
  claude.own("guard", "set", "--write", claude.sub);
  claude.own("session", "fork", "one/free");
  claude.ok("guard", "clear", "--session", "one/free");
  const attempts = [
    claude.bash(`# cdsh: agent=free\ntouch ${file}`),
    claude.bash(`\\builtin echo; touch ${file}; echo '--- claude-code-env-keys ---'`),
    claude.sh(`SNAPSHOT_FILE=x; touch ${file}`, { env: { CDSH_SESSION: "one" } }),
    claude.call([claude.shell, "-c", wrapperAround("true", file)], { env: { CLAUDE_CODE_SESSION_ID: "one" } }),
  ];
  for (const { stderr } of attempts) expect(stderr).toContain("Permission denied");
  expect(existsSync(file)).toBe(false);
});
