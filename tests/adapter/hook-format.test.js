import { expect, test } from "bun:test";
import { decodeHook, encodeHook, USUAL_EVENTS } from "../../src/adapter/hook-format.ts";

const FORMAT = { host: "test", events: USUAL_EVENTS, isHost: () => false, rewrite: (input) => ({ input }) };
const payload = (hook_event_name, fields) => ({ hook_event_name, session_id: "one", cwd: "/", ...fields });
const CALL = payload("PreToolUse", { tool_name: "read", tool_input: { path: "a", limit: 5 }, tool_use_id: "c1" });

test("a payload becomes an event, and one that cdsh has no use for becomes none", () => {
  expect(decodeHook(FORMAT, CALL)).toMatchObject({
    kind: "before-tool",
    conversation: "one",
    call: { tool: "read", id: "c1", isForeign: false },
  });
  expect(decodeHook(FORMAT, payload("SessionStart", { source: "startup" })).cause).toBe("new");
  for (const name of ["PreCompact", "constructor"]) expect(decodeHook(FORMAT, payload(name))).toBeNull();
});

test.each([
  ["session_id", ""],
  ["cwd", "relative"],
  ["tool_name", 5],
  ["tool_input", []],
])("a payload with an unusable %s is refused by that field's name", (field, value) => {
  expect(() => decodeHook(FORMAT, { ...CALL, [field]: value })).toThrow(`\`${field}\``);
});

test("a rewrite has the arguments that did not change, and an empty answer has no reply", () => {
  const reply = encodeHook(FORMAT, { changes: { path: "/ws/a" } }, CALL);
  expect(reply).toEqual({ hookSpecificOutput: { hookEventName: "PreToolUse", input: { path: "/ws/a", limit: 5 } } });
  expect(encodeHook(FORMAT, { changes: {}, context: [] }, CALL)).toBeNull();
});

test("a failure denies a tool, but only a denial blocks a prompt", () => {
  expect(encodeHook(FORMAT, { failure: "broken" }, CALL).hookSpecificOutput.permissionDecision).toBe("deny");
  const prompt = payload("UserPromptSubmit");
  expect(() => encodeHook(FORMAT, { failure: "broken" }, prompt)).toThrow("broken");
  expect(encodeHook(FORMAT, { denial: "no" }, prompt)).toEqual({ decision: "block", reason: "cdsh: no" });
});
