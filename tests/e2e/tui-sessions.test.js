import { beforeEach, expect, test } from "bun:test";
import { Scratch } from "../support/scratch.js";
import { CdshTerminal, KEY } from "../support/terminal.js";

let scratch;
beforeEach(() => {
  scratch = new Scratch();
});

const as = (id) => ({ env: { CDSH_SESSION: id } });

async function open(size = {}) {
  const terminal = new CdshTerminal(scratch, [], { env: { CDSH_SESSION: null }, columns: 100, ...size });
  await terminal.see("quit");
  return terminal;
}

test("an empty first run says what to do, and the first session appears by itself", async () => {
  const terminal = await open();
  await terminal.see(/cdsh init HOST[\s\S]*cdsh run -- AGENT/);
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
  await terminal.see(/fix +asks/);
  await terminal.see("main");
  expect(terminal.lines.slice(3, 6).map((line) => line.replace(/ +/g, " ").trim())).toEqual([
    "▌ one ws ~/ws/sub main now",
    "└ child ws ~/tree fix asks now",
    "two pi other ~/other guard now",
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
  await terminal.see("busy");
  host.kill();
  await terminal.see((screen) => !screen.includes("busy"));
  scratch.ok("guard", "set", "--write", ".");
  await terminal.see("writes");
  scratch.ok("session", "close");
  await terminal.see("No sessions yet");
});

test("warns while two active sessions share a checkout", async () => {
  const tree = scratch.worktree();
  scratch.sh("cd sub");
  scratch.sh("true", as("two"));
  const terminal = await open();
  await terminal.see("2 active sessions share the checkout ~/ws");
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
