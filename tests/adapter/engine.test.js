// The engine in this process, with a host that sends events as they are. tests/e2e/hosts has the real wire formats.
import { beforeEach, describe, expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { answerHost, describeAnswer } from "../../src/adapter/engine.ts";
import { callToken, readPending, storeForAfter, takeStored } from "../../src/adapter/tools/pending-calls.ts";
import { COMMON_TOOLS } from "../../src/call/tool-call.ts";
import { updateRecord } from "../../src/session/store/store.ts";
import { onCleanUp, Scratch } from "../support/scratch.js";

let box;
let adapter;

beforeEach(() => {
  box = new Scratch();
  const { HOME } = process.env;
  process.env.HOME = box.home;
  onCleanUp(() => Object.assign(process.env, { HOME }));
  // Undo would start a recorder.
  box.write("home/.config/cdsh/config.toml", "undo = false\n");
  const caller = { conversation: "one", workspace: box.ws, isRoot: true, hostProcess: () => null };
  adapter = {
    name: "test",
    title: "The host",
    tools: COMMON_TOOLS,
    toolsInNotice: "tools",
    decode: (event) => ({ ...caller, ...event }),
    encode: (answer) => answer,
  };
});

const send = (kind, fields) => answerHost(adapter, { kind, ...fields });
const cd = (path, fields) => send("cd-tool", { input: { path }, ...fields });
const before = (tool, input, fields) => send("before-tool", { call: { tool, input }, ...fields });
const after = (fields) => send("after-tool", { call: { tool: "read", input: {} }, output: "", ...fields });
const readsAt = async (fields) => (await before("read", { file_path: "a" }, fields)).changes?.file_path;

test("a call is left alone in the workspace, and follows a move", async () => {
  expect(await readsAt()).toBeUndefined();
  await cd("sub");
  expect(await readsAt()).toBe(`${box.sub}/a`);
  expect((await before("bash", { command: "ls", workdir: "deep" })).changes).toEqual({ workdir: box.deep });
});

test("in a directory that has gone, only an absolute path is let through", async () => {
  await cd(box.deep);
  rmSync(box.deep, { recursive: true });
  expect((await before("read", { file_path: "a" })).failure).toContain("no longer exists");
  expect((await before("read", { file_path: `${box.ws}/a` })).failure).toBeUndefined();
});

test("a subagent starts where its parent is, and moves alone", async () => {
  await cd("sub");
  await cd("deep", { subagent: "kid" });
  expect([await readsAt({ subagent: "kid" }), await readsAt()]).toEqual([`${box.deep}/a`, `${box.sub}/a`]);
});

describe("the notice", () => {
  beforeEach(async () => {
    await cd("sub");
    expect((await after()).notice[0]).toContain("Relative paths in tools");
  });

  test("is given once, and then only what has changed", async () => {
    expect((await after()).context).toEqual([]);
    await cd("deep");
    expect((await after()).context).toEqual([`The working directory is "${box.deep}".`]);
  });

  test("is given whole after a compaction", async () => {
    await cd("deep");
    expect((await after({ isCompacted: true })).notice[0]).toContain("Relative paths in tools");
  });

  test("is not repeated for a record that holds only its text, and is given whole at the next move", async () => {
    updateRecord("one", (record) => ({ ...record, adapter: { ...record.adapter, noticeFacts: undefined } }));
    expect((await after()).notice).toEqual([]);
    await cd("deep");
    expect((await after()).notice[0]).toContain("Relative paths in tools");
  });
});

test("a host can answer an event in the engine's place, and amend the engine's changes to a call", async () => {
  adapter.aroundEvent = async ({ kind }, next) => (kind === "turn-start" ? { denial: "not now" } : next());
  adapter.aroundCall = async (_context, _tool, next) => ({ changes: { ...(await next()).changes, limit: 1 } });
  await cd("sub");
  expect(await send("turn-start")).toEqual({ denial: "not now" });
  expect((await before("read", { file_path: "a" })).changes).toEqual({ file_path: `${box.sub}/a`, limit: 1 });
});

describe("what is stored for the hook after a call", () => {
  const pending = { changes: { command: "cd /a && ls" }, trial: { input: {}, proves: [] }, secret: "abc" };

  test("is taken once, and does not outlive a repeat of a call with no id", () => {
    const call = { tool: "bash", key: "ls" };
    storeForAfter("one", call, pending);
    expect([takeStored("one", call), takeStored("one", call)]).toEqual([pending, null]);
    storeForAfter("one", call, pending);
    storeForAfter("one", call, undefined);
    expect(readPending(callToken("one", call))).toBeNull();
  });

  test("is found without its secret when a later hook has changed the command", () => {
    storeForAfter("one", { tool: "bash", key: "ls" }, pending, "chain");
    expect(takeStored("one", { tool: "bash", key: "proxy ls" }, "chain")).toEqual({ ...pending, secret: undefined });
  });
});

test("the debug log names each decision, and holds no value or command", () => {
  const rewrite = { changes: { command: "TOKEN=secret make" }, variables: { CDSH_RELAY: "secret" } };
  expect(describeAnswer(rewrite)).toEqual(["rewrote command", "set CDSH_RELAY"]);
  expect(describeAnswer({})).toEqual(["no change"]);
});
