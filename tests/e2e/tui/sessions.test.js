import { beforeEach, expect, test } from "bun:test";
import { Scratch } from "../../support/scratch.js";
import { CdshTerminal, KEY } from "../../support/terminal.js";

let scratch;
beforeEach(() => {
  scratch = new Scratch();
});

const as = (id) => ({ env: { CDSH_SESSION: id } });

async function open(size = {}) {
  const terminal = new CdshTerminal(scratch, [], { env: { CDSH_SESSION: null }, columns: 100, ...size });
  await terminal.see("quit");
  // In a repository it opens on the worktrees.
  if (terminal.text.includes("Worktrees of")) terminal.type(KEY.ctrl("r") + KEY.home);
  return terminal;
}

test("an empty first run says what to do, and the first session appears by itself", async () => {
  const terminal = await open();
  await terminal.see(/cdsh setup[\s\S]*cdsh run -- AGENT/);
  scratch.sh("cd sub");
  await terminal.see(/one +ws +~\/ws\/sub/);
  terminal.type(KEY.escape);
  expect((await terminal.finished()).code).toBe(130);
  expect(terminal.text).toBe("the prompt\nexit=130.");
});

test("shows host, workspace, directory, branch, guard, request and age, with subagents under their parent", async () => {
  const tree = scratch.worktree();
  scratch.sh("cd sub");
  scratch.sh("true", { cwd: scratch.other, env: { CDSH_SESSION: null, PI_SESSION_ID: "two" } });
  scratch.ok("guard", "set", "--write", ".", as("two"));
  scratch.ok("session", "fork", "child");
  scratch.ok("cd", tree, "--workspace", as("child"));
  const terminal = await open();
  await terminal.see(/fix +asking/);
  await terminal.see("main");
  expect(terminal.lines.slice(3, 6).map((line) => line.replace(/ +/g, " ").trim())).toEqual([
    "▌ one ws ~/ws/sub main idle now",
    "└ child ws ~/tree fix asking now",
    "two pi other ~/other idle guard now",
  ]);
  terminal.type(KEY.end);
  await terminal.see(/guard +writes ~\/other/);
});

test("follows moves, turns, guards and closings", async () => {
  scratch.sh("true");
  const terminal = await open();
  scratch.sh("cd sub/deep");
  await terminal.see("~/ws/sub/deep");
  const host = Bun.spawn(["sleep", "60"]);
  scratch.ok("turn", "start", "--pid", String(host.pid));
  await terminal.see("working");
  host.kill();
  await terminal.see((screen) => !screen.includes("working"));
  scratch.ok("guard", "set", "--write", ".");
  await terminal.see("writes");
  scratch.ok("session", "close");
  await terminal.see("No sessions yet");
});

test("warns while two live sessions share a checkout", async () => {
  const tree = scratch.worktree();
  scratch.sh("cd sub");
  scratch.sh("true", as("two"));
  const terminal = await open();
  await terminal.see("2 live sessions share the checkout ~/ws");
  expect(terminal.text.match(/shared/g)).toHaveLength(2);
  scratch.ok("cd", tree, as("two"));
  await terminal.see((screen) => !screen.includes("share"));
});

test("Enter opens a session's history, and Ctrl-R goes back and forth", async () => {
  scratch.sh("cd sub/deep", as("two"));
  scratch.sh("cd sub");
  const terminal = await open();
  terminal.type(`two${KEY.enter}`);
  await terminal.see("History of two");
  terminal.type(KEY.ctrl("r"));
  await terminal.see("▌ two");
  terminal.type(KEY.ctrl("r") + KEY.down + KEY.enter);
  await terminal.see("Move two");
  terminal.type("y");
  expect(await terminal.finished()).toEqual({ code: 0, stdout: `${scratch.ws}\n` });
  expect([scratch.where(as("two")), scratch.where()]).toEqual([scratch.ws, scratch.sub]);
});

test("fits a small window, and an id cannot drive the terminal", async () => {
  scratch.sh("cd sub/deep", as("\x1b[2Jx"));
  const terminal = await open({ columns: 36, rows: 7 });
  expect(terminal.row("deep")).toContain("\\x1b[2Jx");
  expect(terminal.lines[0]).toStartWith(">");
  expect(terminal.lines[6]).toContain("esc quit");
});

test("live sessions come first, by repository, and only an ended one can be forgotten", async () => {
  const tree = scratch.worktree();
  scratch.ok("cd", tree);
  scratch.sh("true", { cwd: scratch.other, ...as("apart") });
  scratch.sh("true", as("two"));
  scratch.ok("run", "--session", "gone", "--", "sh", "-c", "$SHELL -c true; :");
  const terminal = await open();
  await terminal.see(/two .*\n.*one .*fix.*\n.*apart .*\n.*gone .*ended/);
  terminal.type(KEY.ctrl("x"));
  await terminal.see("Only a session that has ended");
  terminal.type(`${KEY.end}${KEY.ctrl("x")}y`);
  await terminal.see((screen) => screen.includes("Forgotten") && !screen.includes("gone"));
});

test("the filter finds a branch, and keys guard, unguard and toggle the selected session", async () => {
  const tree = scratch.worktree();
  scratch.ok("cd", tree);
  scratch.sh("true", as("two"));
  const terminal = await open();
  terminal.type("fix");
  await terminal.see("1/2");
  terminal.type(`${KEY.ctrl("f")}y`);
  await terminal.see("Guarded");
  expect(scratch.status().guard.worktree).toBe(tree);
  terminal.type(`${KEY.ctrl("f")}y`);
  await terminal.see("guard is cleared");
  terminal.type(`${KEY.ctrl("u")}?`);
  await terminal.see("forget a session that has ended");
  terminal.type(` ${KEY.end}-y`);
  await terminal.see((screen) => !screen.includes("~/tree") && screen.includes("SESSION"));
  expect([scratch.status().guard, scratch.where()]).toEqual([null, scratch.ws]);
});

test("a move that must wait says so", async () => {
  scratch.sh("cd sub");
  const event = {
    event: "turn-start",
    session: "one",
    workspace: scratch.ws,
    pid: process.pid,
    prompt: "修正 the login",
  };
  scratch.ok("hook", "pi", { stdin: JSON.stringify(event) });
  const terminal = await open();
  await terminal.see("修正 the login");
  terminal.type("-y");
  await terminal.see(/working moving[\s\S]*once its turn ends[\s\S]*The move waits/);
});

test("--print gives an agent's directory, and moves nobody", async () => {
  scratch.sh("cd sub");
  const terminal = new CdshTerminal(scratch, ["ui", "--print"], { env: { CDSH_SESSION: null } });
  await terminal.see("~/ws/sub");
  terminal.type(KEY.enter);
  expect(await terminal.finished()).toEqual({ code: 0, stdout: `${scratch.sub}\n` });
});

test("a path can be typed and completed", async () => {
  scratch.sh("true");
  const terminal = new CdshTerminal(scratch, ["ui"]);
  await terminal.see("quit");
  terminal.type("./s");
  await terminal.see("~/ws/sub");
  terminal.type("\t");
  await terminal.see("~/ws/sub/deep");
  terminal.type(`\t${KEY.enter}`);
  expect(await terminal.finished()).toEqual({ code: 0, stdout: `${scratch.deep}\n` });
});
