import fc from "fast-check";
import { selectedDiffQuery } from "../../src/tui/state/selection.ts";
import { initialState } from "../../src/tui/state/state.ts";

const id = fc.constantFrom("a", "b", "c", "d\x1b[2J", "語".repeat(30));
const path = fc.constantFrom("/", "/home/me", "/home/me/a-b", "/x/\n\x07", `/${"長い/".repeat(30)}e\u0301🙂`, "/y/n");
const requestId = fc.constantFrom("first", "second");
const pick = (...values) => fc.constantFrom(...values);

export const session = fc
  .record({
    id,
    host: pick(null, "pi"),
    parent: fc.option(id),
    isAlias: fc.constant(false),
    workspace: path,
    directory: path,
    previous: fc.option(path),
    relocation: fc.option(fc.record({ target: path, requestId, state: pick("awaiting-user", "queued", "failed") })),
    guard: pick(null, { write: ["/x/\n"], read: null, error: null }),
    title: pick(null, "Fix the 語 login \x1b[2J"),
    activity: pick("working", "idle", "asking", "ended"),
    isSubagent: fc.boolean(),
    waitingMove: fc.option(path),
    usedAt: pick(0, 9e8),
  })
  .map((fields) => ({ ...fields, owner: fields.id }));

export const sessions = fc.uniqueArray(session, { selector: (one) => one.id });

// biome-ignore format: a plain list
const action = pick("accept", "back", "quit", "up", "down", "page-up", "page-down", "first", "last", "erase", "erase-word",
  "erase-all", "switch-view", "relocate", "relocate", "review", "review", "complete", "guard", "remove", "left", "right",
  "right", "land", "undo", "resume");
const text = fc.record({
  text: pick("y", "y", "n", "-", "+", "s", "]", "f", "c", ">", "!", "?", ".", "a", " ", "/", "語", "🙂"),
  typed: pick(true, true, false),
});
const directories = pick(
  "slow",
  { exists: false, checkout: null, branch: null },
  { exists: true, checkout: "/x", branch: "\x1bfix/".repeat(9) },
);
const size = fc.record({ columns: fc.integer({ min: 20, max: 200 }), rows: fc.integer({ min: 5, max: 40 }) });

const checkouts = fc.uniqueArray(path).map((roots) =>
  roots.map((root, index) => ({
    root,
    commonDirectory: "/x/.git",
    isMain: index === 0,
    branch: index % 3 === 2 ? null : `\x1b語/${root}`,
    operation: index === 1 ? "rebasing" : null,
  })),
);
const holdings = pick(
  { changed: 12, ahead: 1, behind: 200, base: "\x1b語", unpushed: 2, mergedInto: "origin/\x1b", state: null },
  { changed: null, ahead: null, behind: null, base: null, unpushed: null, mergedInto: null, state: "missing" },
);
const changes = fc.uniqueArray(fc.nat(9)).map((ids) =>
  ids.map((number) => ({
    ...{ id: number, at: 0, session: "a", undoneBy: number % 2 ? 3 : null, directory: "/x" },
    ...{ command: `rm ${"語\x1b".repeat(number * 9)}`, files: ["a"], counts: { deleted: number } },
  })),
);
const hostileText = pick("a", "+\t\x1b[2J\r", "語".repeat(200));
const line = fc.record({ kind: pick("file", "added", "heading"), text: hostileText, labels: fc.array(hostileText) });
const part = fc.record({ part: pick("all", "uncommitted", { commit: "1" }), title: hostileText });
const diff = fc.record({ lines: fc.array(line, { maxLength: 50, size: "max" }), parts: fc.array(part) });

/** An event, or a function that makes one which fits the state. */
export const event = fc.oneof(
  { weight: 4, arbitrary: action.map((name) => ({ type: "key", key: { action: name } })) },
  { weight: 3, arbitrary: text.map((key) => ({ type: "key", key })) },
  sessions.map((all) => ({ type: "listing", listing: { sessions: all, faults: new Map(), unread: 0 } })),
  fc.array(path).map((paths) => ({ focus }) => ({
    type: "visits",
    session: focus,
    visits: paths.map((directory) => ({ directory, at: "1970-01-02T00:00:00Z" })),
  })),
  fc.array(fc.tuple(path, directories)).map((pairs) => ({ type: "directories", directories: new Map(pairs) })),
  fc.record({ checkouts, changes }).map((data) => ({ type: "work-data", data })),
  fc.array(fc.tuple(path, holdings)).map((pairs) => ({ type: "holdings", holdings: new Map(pairs) })),
  diff.map((read) => (state) => ({
    type: "work-data",
    data: { diff: { ...read, query: selectedDiffQuery(state) ?? {} } },
  })),
  {
    weight: 2,
    arbitrary: pick("asking", "asking", "done", "failed").map((phase) => ({ confirmation }) => {
      const action = ["planning", "running"].includes(confirmation?.phase) ? confirmation.action : null;
      return { type: "confirmation", event: { type: "report", action, phase, text: "- \x1b goes.\n".repeat(30) } };
    }),
  },
  size.map((to) => ({ type: "resize", size: to, dialogSize: to })),
  {
    weight: 3,
    arbitrary: pick(null, null, { kind: "busy", reason: "busy" }, { kind: "refused", reason: "no" }).map(
      (obstacle) =>
        ({ dialog }) => {
          const { session: mover, target = "/", requestId: answered } = dialog ?? {};
          const changes = ["Storage: \x1b moves. ".repeat(12), "Sandbox: moves."];
          const plan = { id: mover, from: "/", to: target, requestId: answered, changes, obstacle };
          return { type: "dialog", event: { type: "planned", plan } };
        },
    ),
  },
  fc.constant({ type: "dialog", event: { type: "progress", progress: { step: "copying", done: 1, total: 3 } } }),
);

export const events = fc.array(event, { maxLength: 60, size: "max" });

export const start = fc
  .tuple(fc.option(id, { freq: 2 }), sessions, checkouts, size)
  .map(([focus, all, listed, room]) => ({
    ...initialState(focus, {
      size: room,
      dialogSize: room,
      now: 9e8,
      home: "/home/me",
      repository: listed.length > 0 ? "/x/.git" : null,
    }),
    sessions: all,
    checkouts: listed,
  }));
