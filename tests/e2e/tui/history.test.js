import { beforeEach, expect, test } from "bun:test";
import { rmdirSync } from "node:fs";
import { VirtualTerminal } from "../../../scripts/support/virtual-terminal.ts";
import { CDSH, expectRefusal, onCleanUp, Scratch, until } from "../../support/scratch.js";
import { CdshTerminal, KEY } from "../../support/terminal.js";

let scratch;
beforeEach(() => {
  scratch = new Scratch();
});

function visit(...names) {
  return names.map((name) => scratch.mkdir(`ws/${name}`)).map((path) => scratch.ok("cd", path) || path);
}

async function open(options) {
  const terminal = new CdshTerminal(scratch, ["ui"], options);
  await terminal.see("quit");
  return terminal;
}

test("lists each directory once, newest first, with its role, branch and age", async () => {
  const tree = scratch.worktree();
  visit("alpha", "bravo", "alpha");
  scratch.ok("cd", tree);
  const terminal = await open();
  await terminal.see(/~\/ws +main/);
  expect(terminal.lines.slice(3, 8).map((line) => line.replace(/ +/g, " ").trim())).toEqual([
    "▌ ● ~/tree fix current now",
    "- ~/ws/alpha main previous now",
    "~/ws/bravo main now",
    "~/ws main workspace",
    "",
  ]);
});

test("typing filters and highlights, and Enter moves the session and prints only the path", async () => {
  const [alpha] = visit("alpha", "bravo", "charlie");
  const terminal = await open();
  terminal.type("aph");
  await terminal.see((screen) => screen.includes("> aph") && !screen.includes("bravo"));
  const line = terminal.emulator.buffer.active.getLine(3);
  const marked = [...terminal.lines[3]].filter((_, column) => line.getCell(column).isUnderline());
  expect(marked.join("")).toBe("aph");
  terminal.type(KEY.enter);
  expect(await terminal.finished()).toEqual({ code: 0, stdout: `${alpha}\n` });
  expect(terminal.text).toBe("the prompt\nexit=0.");
  expect(scratch.where()).toBe(alpha);
});

test("keys that arrive in one piece are still separate keys", async () => {
  const [, bravo] = visit("alpha", "bravo", "charlie");
  const terminal = await open();
  terminal.type(`zzz${KEY.ctrl("u")}${KEY.ctrl("n")}\t${KEY.ctrl("k")}${KEY.enter}`);
  expect(await terminal.finished()).toEqual({ code: 0, stdout: `${bravo}\n` });
});

test("- toggles on an empty filter and stays open, and is text inside one", async () => {
  const [first, second] = visit("a-b", "cd");
  const terminal = await open();
  terminal.type("-");
  await terminal.see("● ~/ws/a-b");
  expect(scratch.where()).toBe(first);
  terminal.type(`-a-`);
  await until(() => scratch.where() === second, "the second toggle");
  await terminal.see("> a-");
  terminal.type(KEY.ctrl("c"));
  await terminal.finished();
  expect(scratch.where()).toBe(second);
});

test.each([
  ["Esc", KEY.escape],
  ["Ctrl-C", KEY.ctrl("c")],
  ["Ctrl-G", KEY.ctrl("g")],
])("%s leaves with 130 and no trace", async (_, key) => {
  const [, bravo] = visit("alpha", "bravo");
  const terminal = await open();
  terminal.type(KEY.down + key);
  expect(await terminal.finished()).toEqual({ code: 130, stdout: "" });
  expect(terminal.text).toBe("the prompt\nexit=130.");
  expect(scratch.where()).toBe(bravo);
});

test.each([
  ["SIGTERM", 143, 24],
  ["SIGINT", 130, 12],
  ["SIGHUP", 129, 24],
])("%s restores the terminal", async (signal, code, rows) => {
  visit("alpha");
  const terminal = await open({ rows });
  terminal.signal(signal);
  expect((await terminal.finished()).code).toBe(code);
  expect(terminal.text).toBe(`the prompt\nexit=${code}.`);
});

test("ends when its window is closed, even if SIGHUP does not reach it", async () => {
  const terminal = new VirtualTerminal(["/bin/sh", "-c", 'trap "" HUP; "$0" ui; echo $? >ended', CDSH], {
    cwd: scratch.ws,
    env: scratch.env,
  });
  onCleanUp(() => terminal.close());
  await terminal.see("quit");
  terminal.hangUp();
  await terminal.child.exited;
  expect(await Bun.file(`${scratch.ws}/ended`).text()).toBe("129\n");
});

test("a directory that is gone is marked, and can be neither chosen nor toggled to", async () => {
  const [alpha, bravo] = visit("alpha", "bravo");
  const terminal = await open();
  rmdirSync(alpha);
  await terminal.see(/alpha +gone/);
  terminal.type(KEY.down + KEY.enter);
  await terminal.see("no longer exists");
  terminal.type("-");
  await terminal.see("No such directory");
  expect(scratch.where()).toBe(bravo);
});

test("follows the agent's moves, and keeps the selection on its directory", async () => {
  const [alpha] = visit("alpha", "bravo");
  const terminal = await open();
  terminal.type(KEY.down);
  await terminal.see("▌ - ~/ws/alpha");
  visit("charlie");
  await terminal.see("● ~/ws/charlie");
  terminal.type(KEY.enter);
  expect((await terminal.finished()).stdout).toBe(`${alpha}\n`);
});

test("long and wide names keep their tails and their columns through a resize", async () => {
  scratch.worktree();
  visit(`${"long-name/".repeat(12)}the-end`, `${"日本語".repeat(20)}終`);
  const terminal = await open();
  for (const [columns, rows] of [
    [80, 24],
    [37, 24],
    [120, 30],
    [50, 9],
  ]) {
    terminal.resize(columns, rows);
    await terminal.see(
      (screen) =>
        /….*終 +main.*\n.*….*the-end +main/.test(screen) && Bun.stringWidth(terminal.row("History") ?? "") === columns,
    );
    const starts = ["終", "the-end"].map((tail) => Bun.stringWidth(terminal.row(tail).split("main")[0]));
    expect(starts[0]).toBe(starts[1]);
    expect(terminal.text.match(/History|quit/g)).toEqual(["History", "quit"]);
  }
});

test("control characters in names are shown as text, and the printed path is exact", async () => {
  const [path] = visit("a\x1b]0;title\x07\nb\x1b[31m");
  const terminal = await open();
  await terminal.see("a\\x1b]0;title\\x07\\nb\\x1b[31m");
  expect(terminal.written).not.toContain("\x1b]0;");
  terminal.type(KEY.enter);
  expect((await terminal.finished()).stdout).toBe(`${path}\n`);
});

test("is coloured though stdout is a file, except under NO_COLOR", async () => {
  visit("alpha");
  const colour = /\x1b\[(3[0-8]|9\d)[;m]/;
  expect((await open()).written).toMatch(colour);
  expect((await open({ env: { NO_COLOR: "1" } })).written).not.toMatch(colour);
});

test.each([{ CI: "true" }, { DEV: "true" }, { STDIN: "/dev/null" }])("works with %j", async (env) => {
  const [alpha] = visit("alpha", "bravo");
  const terminal = await open({ env });
  terminal.type("alp");
  await terminal.see("> alp");
  terminal.type(KEY.enter);
  expect(await terminal.finished()).toEqual({ code: 0, stdout: `${alpha}\n` });
});

test("a session that has run nothing is explained, not created, and appears when it starts", async () => {
  const terminal = await open();
  await terminal.see("has run nothing yet");
  expect(scratch.ok("session", "list")).toBe("");
  scratch.sh("true");
  await terminal.see("has not moved yet");
});

test("a damaged record is explained", async () => {
  visit("alpha");
  scratch.call(["sh", "-c", 'for file in "$0"/sessions/*/session.json; do echo { >"$file"; done', scratch.state]);
  await (await open()).see("damaged");
});

test("with no terminal it exits 2 and names history", () => {
  expectRefusal(scratch.cdsh("ui"), 2, "cdsh history");
});
