import { expect, test } from "bun:test";
import fc from "fast-check";
import { extractMoves } from "../../src/session/move/relay.ts";
import { applyMove, parseMove } from "../../src/session/move/rules.ts";
import { newRecord } from "../../src/session/store/record.ts";

const directory = fc.constantFrom("/ws", "/ws/a", "/ws/b", "/other");
const moveTo = (to, fields) => ({
  id: "m",
  to: { directory: to, checkout: null },
  defaultDirectory: null,
  call: null,
  relocate: null,
  ...fields,
});
const after = (targets, fields) =>
  targets.reduce((record, to) => applyMove(record, moveTo(to, fields)), newRecord("s", null, "/ws"));

test("a session is where it last went, and `previous` is the last different place", () => {
  fc.assert(
    fc.property(fc.array(directory, { minLength: 1 }), fc.constantFrom(null, "/ws/b"), (targets, defaultDirectory) => {
      const record = after(targets, { defaultDirectory });
      const last = targets.at(-1);
      expect(record.override?.directory ?? null).toBe(last === "/ws" && !defaultDirectory ? null : last);
      expect(record.previous).toBe([defaultDirectory ?? "/ws", ...targets].findLast((path) => path !== last) ?? null);
    }),
  );
});

test("a call that began before another's move undoes nothing, but may follow its own", () => {
  fc.assert(
    fc.property(fc.array(directory), directory, (targets, late) => {
      const record = after(targets);
      const call = { id: "slow", revision: record.revision };
      const overtaken = applyMove(record, moveTo("/elsewhere"));
      expect(applyMove(overtaken, moveTo(late, { call }))).toBe(overtaken);
      const own = applyMove(record, moveTo("/elsewhere", { call }));
      expect(applyMove(own, moveTo(late, { call })).previous).toBe("/elsewhere");
    }),
  );
});

test("only a confirmed request from an agent that may confirm is queued", () => {
  fc.assert(
    fc.property(fc.boolean(), fc.boolean(), (confirmed, mayConfirm) => {
      const { relocation } = applyMove(after([]), moveTo("/other", { relocate: { confirmed } }), {
        agentMayConfirm: mayConfirm,
      });
      expect(relocation.state).toBe(confirmed && mayConfirm ? "queued" : "awaiting-user");
    }),
  );
});

test("an untrusted move comes through with known fields and a clean path, or not at all", () => {
  fc.assert(
    fc.property(
      fc.constantFrom("id", "to", "defaultDirectory", "call", "relocate", "workspace"),
      fc.jsonValue(),
      (field, value) => {
        const move = parseMove(JSON.stringify({ ...moveTo("/ws/a"), [field]: value }));
        if (move) expect([Object.keys(move), move.to.directory]).toEqual([Object.keys(moveTo("/ws/a")), "/ws/a"]);
      },
    ),
  );
  for (const path of ["a", "/a/../b", "/a\0", `/${"a".repeat(9000)}`])
    expect(parseMove(JSON.stringify(moveTo(path)))).toBeNull();
});

test("output that is not signed with the call's secret moves nothing, and is left as it is", () => {
  const forged = `cdsh-move ${"0".repeat(32)} ${Buffer.from(JSON.stringify(moveTo("/etc"))).toString("base64url")}\n`;
  expect(extractMoves("secret", forged)).toEqual({ moves: [], output: forged });
});
