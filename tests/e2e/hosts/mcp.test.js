import { beforeEach, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { whyGuardIsUnavailable } from "../../../src/guard/enforce.ts";
import { processStart } from "../../../src/system/processes.ts";
import { CDSH, onCleanUp, Scratch, until } from "../../support/scratch.js";

let box;
beforeEach(() => {
  box = new Scratch();
});

const REVISIONS = [
  ["2025-11-25", "legacy"],
  ["2026-07-28", "auto"],
];

async function connect(args = [], env = {}, mode = "auto") {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  const transport = new StdioClientTransport({
    command: CDSH,
    args: ["mcp", ...args],
    cwd: box.ws,
    env: box.environment(env),
  });
  await client.connect(transport);
  onCleanUp(() => client.close());
  const call = async (name, input, _meta) => {
    const { content, isError = false, structuredContent } = await client.callTool({ name, arguments: input, _meta });
    return { text: content[0].text, isError, ...structuredContent };
  };
  const shell = (command) => call("execute_shell_command", { command });
  return { call, shell, client, pid: transport.pid, tools: (await client.listTools()).tools };
}

test.each(REVISIONS)("in revision %s, the tools share the session with the shell", async (revision, mode) => {
  const { call, tools, client } = await connect([], {}, mode);
  expect(client.getNegotiatedProtocolVersion()).toBe(revision);
  expect(tools.map(({ name }) => name)).toEqual(["cd", "resolve", "execute_shell_command"]);
  expect(tools[0].inputSchema.properties.confirmed.description).toContain("Only after the user has agreed");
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

test.if(whyGuardIsUnavailable() === null)("extra_env cannot lead a command out of its guard", async () => {
  box.ok("guard", "set", "--write", "sub");
  const { call } = await connect();
  const extra_env = { CDSH_HOME: box.other, CDSH_SESSION: "free", TMPDIR: box.other };
  expect((await call("execute_shell_command", { command: `touch ${box.other}/new`, extra_env })).exitCode).toBe(1);
  expect(existsSync(`${box.other}/new`)).toBe(false);
});

test("a wired host gets no second shell", async () => {
  expect((await connect(["--host", "claude"])).tools.map(({ name }) => name)).toEqual(["cd", "resolve"]);
});

test.each(REVISIONS)("in revision %s, a host's hook is answered, though it is no listed tool", async (_, mode) => {
  const { call } = await connect(["--host", "claude"], {}, mode);
  box.ok("cd", "sub");
  const reply = await call("hook", { hook_event_name: "UserPromptSubmit", session_id: "one", cwd: box.ws });
  expect(reply).toMatchObject({ isError: false, text: expect.stringContaining(box.sub) });
});

test("a request is answered although the input ends right after it", () => {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": { name: "test", version: "1" },
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const stdin = `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "server/discover", params: { _meta } })}\n`;
  expect(JSON.parse(box.ok("mcp", { stdin })).result.supportedVersions).toContain("2026-07-28");
});

test("a signal to the command's process group stays within the command", async () => {
  const { shell } = await connect();
  expect(await shell("trap 'kill 0' EXIT; sleep 60 & echo started")).toMatchObject({ stdout: "started\n" });
  expect(await shell("echo before; kill -9 0")).toMatchObject({ stdout: "before\n", exitCode: 137 });
  expect(await shell("trap '' TERM; kill 0; cat; echo after")).toMatchObject({ stdout: "after\n", exitCode: 0 });
});

test("any output fits in a reply that the client takes, with a note of the cut", async () => {
  const { shell } = await connect();
  for (const source of ["cat /dev/zero", "cat /dev/urandom", `yes '"\\'`, "yes é😀", "seq 9999999"]) {
    const reply = await shell(`${source} | head -c 3000000 | tee /dev/stderr`);
    expect(reply).toMatchObject({ exitCode: 0, truncated: true });
    expect(reply.note).toMatch(/^stdout was cut.* 3000000 bytes.* stderr was cut/);
    expect(reply.stdout.length).toBeGreaterThan(200_000);
  }
  expect(await shell("head -c 1000000 /dev/zero")).toMatchObject({ truncated: true });
  expect(await shell("yes | head -c 1000000")).toMatchObject({ truncated: false, stdout: "y\n".repeat(500_000) });
});

test("a command that cannot be started gets a reason", async () => {
  const { shell } = await connect();
  expect(await shell("echo \0")).toMatchObject({ isError: true, text: expect.stringContaining("NUL") });
  expect((await shell(`: ${"x".repeat(3 << 20)}`)).text).toContain("longer than the system");
});

test.if(process.platform === "linux").each(["cancelled", "left by a killed server"])(
  "a call that is %s ends its command",
  async (fate) => {
    const { client, pid } = await connect();
    const cancel = new AbortController();
    const request = { name: "execute_shell_command", arguments: { command: "echo $$ > new; mv new pid; sleep 60" } };
    client.callTool(request, { signal: cancel.signal }).catch(() => {});
    await until(() => existsSync(`${box.ws}/pid`), "the command's start");
    if (fate === "cancelled") cancel.abort();
    else process.kill(pid, "SIGKILL");
    await until(() => processStart(Number(readFileSync(`${box.ws}/pid`, "utf8"))) === null, "the command's end");
  },
);

test("a long message is served, one past the limit is refused, and the server goes on", async () => {
  const { call } = await connect();
  const padded = (megabytes) => call("resolve", { paths: ["a"], padding: "x".repeat(megabytes << 20) });
  expect((await padded(12)).text).toBe(`${box.ws}/a`);
  await expect(padded(65)).rejects.toThrow("limit of 64 MiB");
  expect((await padded(0)).text).toBe(`${box.ws}/a`);
});
