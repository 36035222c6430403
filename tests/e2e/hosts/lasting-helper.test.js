// A host keeps one cdsh for its hooks: a plugin's child, or the MCP server.
import { expect, test } from "bun:test";
import { copyFileSync, renameSync, symlinkSync } from "node:fs";
import { CDSH, onCleanUp, Scratch, until } from "../../support/scratch.js";

function talker(child) {
  const lines = child.stdout.pipeThrough(new TextDecoderStream()).getReader();
  return async (message) => {
    child.stdin.write(`${JSON.stringify(message)}\n`);
    child.stdin.flush();
    let line = "";
    while (!line.endsWith("\n")) line += (await lines.read()).value;
    return JSON.parse(line);
  };
}

const writeCall = ({ ws }) => ({
  session: "one",
  workspace: ws,
  pid: process.pid,
  event: "before-tool",
  tool: "write",
  input: { path: "a" },
});

test("a plugin's child answers from the state as it is now, and ends with its input", async () => {
  const box = new Scratch();
  const child = box.start("hook", "pi", "--serve");
  const ask = talker(child);
  expect((await ask(writeCall(box))).changes).toBeUndefined();
  box.ok("cd", "sub");
  expect((await ask(writeCall(box))).changes).toEqual({ path: `${box.sub}/a` });
  box.ok("guard", "set", "--write", "deep");
  expect((await ask(writeCall(box))).error).toContain("the guard does not allow");
  child.stdin.end();
  expect(await child.exited).toBe(0);
});

test("it steps down once the binary has been replaced", async () => {
  const box = new Scratch();
  const link = `${box.root}/cdsh`;
  symlinkSync(CDSH, link);
  const child = Bun.spawn([link, "hook", "pi", "--serve"], { env: box.environment(), stdin: "pipe" });
  onCleanUp(() => child.kill());
  const ask = talker(child);
  await ask(writeCall(box));
  copyFileSync(Bun.which("true"), `${link}.new`);
  renameSync(`${link}.new`, link);
  expect(await ask(writeCall(box))).toEqual({ isOutdated: true });
});

test.each([
  ["dies", "read line; exit 1", 60_000],
  ["hangs", "exec sleep 600", 50],
])("a child that %s gives no answer, so that a fresh cdsh is asked", async (_, script, timeout) => {
  // `init` writes this constant into each plugin.
  globalThis.CDSH = { host: "pi" };
  const { Helper } = await import("../../../src/adapter/plugin/client.ts");
  const helper = new Helper("/bin/sh", ["-c", script]);
  expect(await helper.ask("{}", timeout)).toBeNull();
  expect(helper.isOpen).toBe(false);
});

test("a plugin whose child was killed still holds the guard", async () => {
  const box = new Scratch();
  box.ok("init", "pi");
  box.ok("guard", "set", "--write", "sub");
  const host = box.write(
    "host.mjs",
    `const handlers = {};
     const pi = { on: (name, handler) => (handlers[name] = handler), registerTool() {}, registerCommand() {} };
     (await import("${box.home}/.pi/agent/extensions/cdsh.js")).default(pi);
     const context = { cwd: "${box.ws}", sessionManager: { getSessionId: () => "one", getSessionFile: () => "f" } };
     for await (const _ of console)
       console.log(JSON.stringify(await handlers.tool_call({ toolName: "write", input: { path: "a" } }, context)));`,
  );
  const child = Bun.spawn([process.execPath, host], { env: box.environment({ CDSH_SESSION: null }), stdin: "pipe" });
  onCleanUp(() => child.kill());
  const ask = talker(child);
  const helpers = () => box.call(["pgrep", "-P", String(child.pid)]).stdout.match(/\d+/g) ?? [];
  expect((await ask({})).block).toBe(true);
  process.kill(Number(helpers()[0]), "SIGKILL");
  expect((await ask({})).reason).toContain("the guard does not allow");
  await ask({});
  const [helper] = helpers();
  child.kill("SIGKILL");
  await until(() => !/^[^Z]/.test(box.call(["ps", "-o", "stat=", "-p", helper]).stdout.trim()), "the helper's end");
});

test("the MCP server answers hooks, and does not list that tool", async () => {
  const box = new Scratch();
  box.ok("cd", "sub");
  const ask = talker(box.start("mcp", "--host", "codex", { env: { CDSH_SESSION: null } }));
  const request = async (method, params) => (await ask({ jsonrpc: "2.0", id: 1, method, params })).result;
  expect((await request("tools/list")).tools.map(({ name }) => name)).toEqual(["cd", "resolve"]);
  const event = { hook_event_name: "PreToolUse", session_id: "one", cwd: box.ws, tool_name: "Bash" };
  const reply = await request("tools/call", { name: "hook", arguments: { ...event, tool_input: { command: "ls" } } });
  expect(JSON.parse(reply.content[0].text).hookSpecificOutput.updatedInput.command).toContain(box.sub);
});
