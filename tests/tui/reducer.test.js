import { expect, test } from "bun:test";
import fc from "fast-check";
import { renderToString } from "ink";
import { createElement } from "react";
import { historyRows } from "../../src/tui/rows/history.ts";
import { sessionRows, sharedCheckouts } from "../../src/tui/rows/sessions.ts";
import { layoutOf } from "../../src/tui/state/layout.ts";
import { reduce } from "../../src/tui/state/reducer.ts";
import { rowsOf, selectedIndex } from "../../src/tui/state/selection.ts";
import { initialState } from "../../src/tui/state/state.ts";
import { Browser } from "../../src/tui/views/browser.tsx";
import { events, sessions, start } from "./arbitraries.js";

function* stepsOf(first, script) {
  let before = first;
  for (const made of script) {
    const event = typeof made === "function" ? made(before) : made;
    const [after, effect] = reduce(Object.freeze(before), event);
    yield { before, event, after, effect };
    before = after;
  }
}

/** Checks each step that `applies`, in random runs, and that there were such steps. */
function forSteps(applies, check) {
  let checked = 0;
  const run = (first, script) => {
    for (const step of stepsOf(first, script).filter(applies)) {
      check(step);
      checked++;
    }
  };
  fc.assert(fc.property(start, events, run), { numRuns: 400, seed: 1 });
  expect(checked).toBeGreaterThan(0);
}

test("only a typed y, on a question that is on screen and still current, approves", () => {
  forSteps(
    ({ effect }) => effect?.type === "approve",
    ({ before, event, effect }) => {
      expect(event.key).toEqual({ text: "y", typed: true });
      expect(before.dialog.phase).toBe("asking");
      expect(effect.plan).toBe(before.dialog.plan);
      const request = before.sessions.find(({ id }) => id === effect.plan.id)?.relocation;
      if (effect.plan.requestId !== null) expect(request.requestId).toBe(effect.plan.requestId);
    },
  );
});

test("nothing is changed without an answer, but for a move of the session that the user named", () => {
  forSteps(
    ({ effect }) => effect?.type === "do",
    ({ before: { confirmation, view, namedSession }, event, effect: { action } }) => {
      if (confirmation === null)
        return expect([view, namedSession, action.type]).toEqual([
          "history",
          action.session,
          expect.stringMatching(/move|toggle/),
        ]);
      expect(action).toBe(confirmation.action);
      const answer = action.type === "add" ? ["naming", { action: "accept" }] : ["asking", { text: "y", typed: true }];
      expect([confirmation.phase, event.key]).toEqual(answer);
    },
  );
});

test("nothing but a key opens the dialog, has an effect or changes the filter", () => {
  forSteps(
    ({ event }) => event.type !== "key",
    ({ before, after, effect }) => {
      expect([effect, after.query, after.dialog === null]).toEqual([undefined, before.query, before.dialog === null]);
    },
  );
});

test("the selected row is always on screen", () => {
  forSteps(
    ({ after }) => rowsOf(after).length > 0,
    ({ after }) => expect(selectedIndex(after) - after.top).toBeWithin(0, layoutOf(after).listRows),
  );
});

test("a row that the user has picked or filtered for stays selected while others move", () => {
  const selection = (state) => rowsOf(state)[selectedIndex(state)]?.key;
  forSteps(
    ({ before, event, after }) =>
      ["listing", "visits", "work-data"].includes(event.type) &&
      (before.selected === null ? before.query !== "" : before.selected === selection(before)) &&
      rowsOf(after).some(({ key }) => key === selection(before)),
    ({ before, after }) => expect(selection(after)).toBe(selection(before)),
  );
});

test("the choice is the selected row, and never one known to be gone or slow", () => {
  forSteps(
    ({ before, effect }) => effect?.action?.type === "move" && before.confirmation === null,
    ({ before, effect: { action: choice } }) => {
      expect(choice).toEqual({
        type: "move",
        session: before.focus,
        directory: historyRows(before)[selectedIndex(before)].directory,
      });
      expect(before.directories.get(choice.directory) ?? { exists: true }).toMatchObject({ exists: true });
    },
  );
});

test("- toggles only as a key of its own on an empty filter", () => {
  forSteps(
    ({ before, effect }) => effect?.action?.type === "toggle" && before.confirmation === null,
    ({ before, event, after }) => {
      expect([before.query, after.query, before.dialog, event.key]).toEqual(["", "", null, { text: "-", typed: true }]);
    },
  );
});

test("every state draws within its window, with no control character and the way out in view", () => {
  const draws = (first, script) => {
    const state = [...stepsOf(first, script)].at(-1)?.after ?? first;
    const { columns, rows } = state.size;
    const drawn = renderToString(createElement(Browser, { state }), { columns }).replace(/\x1b\[[\d;]+m/g, "");
    const lines = drawn.split("\n");
    expect(drawn).not.toMatch(/[\x00-\x09\x0b-\x1f]/);
    expect(Math.max(...lines.map((line) => Bun.stringWidth(line)))).toBeLessThanOrEqual(columns);
    expect(lines.length).toBeLessThanOrEqual(state.dialog || state.confirmation ? Math.max(rows, 6) : rows);
    if (!state.dialog && !state.confirmation && !state.message && !state.showsKeys)
      expect(lines.at(-1)).toContain(state.pager === null ? "esc quit" : "esc back");
  };
  fc.assert(fc.property(start, events, draws), { numRuns: 250, seed: 1 });
});

const stateWith = (fields) => ({ ...initialState(null, { now: 9e8, home: "/home/me" }), ...fields });

test("every session has one row, under its parent, even when parents form a loop", () => {
  const holds = (all) => {
    const rows = sessionRows(stateWith({ sessions: all }));
    expect(rows.map(({ key }) => key).sort()).toEqual(all.map(({ id }) => id).sort());
    for (const [index, { depth, session }] of rows.entries()) {
      if (depth > 0) expect(rows.slice(0, index).findLast((row) => row.depth < depth).key).toBe(session.parent);
    }
  };
  fc.assert(fc.property(sessions, holds));
});

test.each([
  ["strangers", [{ id: "a" }, { id: "b" }], ["a", "b"]],
  ["one that has ended", [{ id: "a" }, { id: "b", activity: "ended" }], undefined],
  ["an alias", [{ id: "a" }, { id: "b", owner: "a", parent: "a", isAlias: true }], undefined],
  ["a parent and its subagent", [{ id: "a" }, { id: "b", parent: "a" }], undefined],
  ["two subagents", [{ id: "a" }, { id: "b", parent: "a" }, { id: "c", parent: "a" }], ["b", "c"]],
])("sharing a checkout: %s", (_, members, warned) => {
  const all = members.map((member) => ({
    owner: member.id,
    directory: "/x/y",
    isSubagent: member.parent && !member.isAlias,
    ...member,
  }));
  const directories = new Map([["/x/y", { checkout: "/x" }]]);
  expect(sharedCheckouts(stateWith({ sessions: all, directories })).get("/x")).toEqual(warned);
});
