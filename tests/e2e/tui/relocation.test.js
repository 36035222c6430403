import { beforeEach, expect, test } from "bun:test";
import { rmdirSync } from "node:fs";
import { Scratch } from "../../support/scratch.js";
import { CdshTerminal, KEY } from "../../support/terminal.js";

const QUESTION = /y (relocate|queue it)/;

let scratch;
beforeEach(() => {
  scratch = new Scratch();
  scratch.sh("cd sub");
});

const request = (target = scratch.other) => scratch.ok("cd", target, "--workspace");

async function ask(...args) {
  const terminal = new CdshTerminal(scratch, ["relocate", ...args]);
  await terminal.see(QUESTION);
  return terminal;
}

async function review(options) {
  const terminal = new CdshTerminal(scratch, ["ui"], options);
  await terminal.see("asks to relocate to ~/other");
  terminal.type(KEY.ctrl("t"));
  return terminal;
}

test("relocate shows from, to and what changes, and y moves", async () => {
  const terminal = await ask(scratch.other);
  expect(terminal.text).toMatch(/from +~\/ws .*\n.*to +~\/other [\s\S]*Directory/);
  terminal.type("y");
  expect(await terminal.finished()).toEqual({ code: 0, stdout: "" });
  expect(terminal.text).toStartWith("the prompt\ncdsh: relocated one to");
  expect(scratch.status().workspace).toBe(scratch.other);
});

test.each([
  ["n", "n", null],
  ["Enter", KEY.enter, "awaiting-user"],
  ["Esc", KEY.escape, "awaiting-user"],
  ["Ctrl-C", KEY.ctrl("c"), "awaiting-user"],
  ["a pasted y, then Enter,", `\x1b[200~y\x1b[201~${KEY.enter}`, "awaiting-user"],
])("%s moves nothing and exits 130", async (_, keys, state) => {
  request();
  const terminal = await ask();
  terminal.type(keys);
  expect((await terminal.finished()).code).toBe(130);
  const { workspace, relocation } = scratch.status();
  expect([workspace, relocation?.state ?? null]).toEqual([scratch.ws, state]);
  expect(terminal.text).toContain(`nothing was relocated. The request ${state ? "still stands" : "is declined"}`);
});

test("a y typed before the question is not an answer", async () => {
  const terminal = new CdshTerminal(scratch, ["relocate", scratch.other]);
  terminal.type("y");
  await terminal.see(QUESTION);
  terminal.type(KEY.enter);
  expect((await terminal.finished()).code).toBe(130);
  expect(scratch.status().workspace).toBe(scratch.ws);
});

test("relocate does not approve a request that changed after it was shown", async () => {
  request();
  const terminal = await ask();
  request(scratch.deep);
  terminal.type("y");
  expect((await terminal.finished()).code).toBe(1);
  expect(terminal.text).toContain("has changed");
  expect(scratch.status()).toMatchObject({ workspace: scratch.ws, relocation: { state: "awaiting-user" } });
});

test("a request that arrives while the user types is a banner, and takes no key as consent", async () => {
  const terminal = new CdshTerminal(scratch, ["ui"]);
  await terminal.see("quit");
  request();
  await terminal.see("one asks to relocate to ~/other");
  terminal.type("yn");
  await terminal.see("> yn");
  terminal.type(`${KEY.ctrl("t")}y`);
  await terminal.see(QUESTION);
  expect(scratch.status().relocation.state).toBe("awaiting-user");
  terminal.type("y");
  await terminal.see("✓ Relocated");
  expect(scratch.status()).toMatchObject({ workspace: scratch.other, relocation: null });
});

test("n clears the request and its banner", async () => {
  request();
  const terminal = await review();
  await terminal.see(QUESTION);
  terminal.type("n");
  await terminal.see((screen) => screen.includes("History") && !screen.includes("asks"));
  expect(scratch.status()).toMatchObject({ workspace: scratch.ws, relocation: null });
});

test("the dialog withdraws its question when the request changes", async () => {
  request();
  const terminal = await review();
  await terminal.see(QUESTION);
  request(scratch.deep);
  await terminal.see("has changed");
  terminal.type(`y${KEY.enter}`);
  await terminal.see("asks to relocate to ~/ws/sub/deep");
  expect(scratch.status().workspace).toBe(scratch.ws);
});

test("Ctrl-O on a row queues the move during a turn, whose end carries it out", async () => {
  scratch.ok("turn", "start");
  const terminal = new CdshTerminal(scratch, ["ui"]);
  await terminal.see("● ~/ws/sub");
  terminal.type(KEY.ctrl("o"));
  await terminal.see(/the agent is in the middle of a turn[\s\S]*y queue it/);
  terminal.type("y");
  await terminal.see("Queued. It moves when the turn ends.");
  expect(scratch.status()).toMatchObject({ workspace: scratch.ws, relocation: { state: "queued" } });
  scratch.ok("turn", "end");
  expect(scratch.status().workspace).toBe(scratch.sub);
});

test("approving the request of an idle pi does not ask the user to quit it", async () => {
  const event = { event: "open", session: "two", workspace: scratch.ws, pid: process.pid };
  const env = { CDSH_SESSION: "two" };
  scratch.ok("hook", "pi", { stdin: JSON.stringify(event), env: { CDSH_SESSION: null } });
  scratch.ok("cd", scratch.other, "--workspace", { env });
  const terminal = await review({ env });
  await terminal.see(QUESTION);
  terminal.type("y");
  await terminal.see("Queued. pi moves it as soon as it is idle, and can stay open.");
});

test("a failure shows its real reason, and the request can then be cleared", async () => {
  request();
  const terminal = await review();
  await terminal.see(QUESTION);
  rmdirSync(scratch.other);
  terminal.type("y");
  await terminal.see("✗ No such directory: ~/other");
  terminal.type(KEY.enter);
  await terminal.see("one failed to relocate");
  terminal.type(KEY.ctrl("t"));
  await terminal.see("n decline");
  terminal.type("n");
  await terminal.see((screen) => screen.includes("History") && !screen.includes("failed"));
});

test.each([
  ["cdsh", { CDSH_INSIDE: JSON.stringify({ id: "one", host: null, variables: {} }) }],
  ["a host", { PI_SESSION_ID: "one" }],
])("inside a command that %s started, the TUI cannot approve", async (_, env) => {
  request();
  const terminal = await review({ env });
  await terminal.see("is not the user's");
  terminal.type(`y${KEY.ctrl("c")}`);
  await terminal.finished();
  expect(scratch.status()).toMatchObject({ workspace: scratch.ws, relocation: { state: "awaiting-user" } });
});
