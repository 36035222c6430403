import { beforeEach, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { backEndFault } from "../../src/guard/enforce.ts";
import { CDSH, onCleanUp, Scratch } from "../support/scratch.js";

let box;
beforeEach(() => {
  box = new Scratch();
});

async function connect(args = [], env = {}) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: CDSH, args: ["mcp", ...args], cwd: box.ws, env: box.environment(env) }),
  );
  onCleanUp(() => client.close());
  const call = async (name, input, _meta) => {
    const { content, isError = false, structuredContent } = await client.callTool({ name, arguments: input, _meta });
    return { text: content[0].text, isError, ...structuredContent };
  };
  return { call, tools: (await client.listTools()).tools };
}

test("the tools share the session with the shell", async () => {
  const { call, tools } = await connect();
  expect(tools.map(({ name }) => name)).toEqual(["cd", "resolve", "execute_shell_command"]);
  expect(tools[0].description).toContain("Never set `confirmed` on your own");
  await call("cd", { path: "sub" });
  expect(box.where()).toBe(box.sub);
  expect((await call("resolve", { paths: ["a", "/b"] })).text).toBe(`${box.sub}/a\n/b`);
  const visit = await call("execute_shell_command", {
    command: "pwd; echo $A >&2; exit 3",
    working_directory: "deep",
    extra_env: { A: "b c" },
  });
  expect(visit).toMatchObject({
    stdout: `${box.deep}\n`,
    stderr: "b c\n",
    exitCode: 3,
    directory: box.deep,
    isError: true,
  });
  await call("execute_shell_command", { command: "cd deep" });
  expect((await call("cd", {})).text).toContain(`directory  ${box.deep}`);
  expect(await call("execute_shell_command", { command: "sleep 60", timeout: 0.5 })).toMatchObject({
    exitCode: 124,
    timedOut: true,
  });
  expect(await call("execute_shell_command", { command: "-x" })).toMatchObject({ exitCode: 127 });
  expect(await call("cd", { path: "missing" })).toMatchObject({
    isError: true,
    text: expect.stringContaining("missing"),
  });
  await call("cd", { path: box.other, workspace: true });
  expect(box.status().relocation).toMatchObject({ target: box.other, state: "awaiting-user" });
});

test("the call's metadata names the session before the environment does, and with neither the server makes one", async () => {
  const { call } = await connect();
  await call("cd", { path: "sub" }, { threadId: "thread" });
  expect([box.where(), box.where({ env: { CDSH_SESSION: "thread" } })]).toEqual([box.ws, box.sub]);
  const unnamed = await connect([], { CDSH_SESSION: null });
  await unnamed.call("cd", { path: box.other });
  expect((await unnamed.call("execute_shell_command", { command: "pwd" })).stdout).toBe(`${box.other}\n`);
});

test.if(backEndFault() === null)("extra_env cannot lead a command out of its guard", async () => {
  box.ok("guard", "set", "--write", "sub");
  const { call } = await connect();
  const extra_env = { CDSH_HOME: box.other, CDSH_SESSION: "free", TMPDIR: box.other };
  expect((await call("execute_shell_command", { command: `touch ${box.other}/new`, extra_env })).exitCode).toBe(1);
  expect(existsSync(`${box.other}/new`)).toBe(false);
});

test("a wired host gets no second shell", async () => {
  expect((await connect(["--host", "claude"])).tools.map(({ name }) => name)).toEqual(["cd", "resolve"]);
});
