import { expect, test } from "bun:test";
import fc from "fast-check";
import { Attribution, sharersOf } from "../../src/undo/timeline/attribution.ts";
import { Authors, movesIn, verdictsOn } from "../../src/undo/timeline/authors.ts";
import { changesIn } from "../../src/undo/timeline/changes.ts";
import { decodeRecord, differencesOf, encodeRecord } from "../../src/undo/timeline/record.ts";
import { evictionTiers, versionsIn } from "../../src/undo/upkeep/eviction.ts";

// The rules of a timeline, with no disk.

const file = (content) =>
  content === null
    ? null
    : { kind: "file", mode: 0o644, size: 1, identity: `1:1:0:${content.charCodeAt(0)}:0`, content };
const step = (path, before, after) => ({ path: `/w/${path}`, before: file(before), after: file(after) });
const origin = (session, name = session) => ({
  name,
  session,
  owners: [],
  at: 1,
  command: name,
  directory: "/w",
  checkout: "/w",
  repository: "/w/.git",
});
const call = (session, more) => ({
  origin: origin(session),
  ends: "report",
  reach: "anything",
  targets: [],
  mentions: [],
  writable: null,
  traits: [],
  isEnding: false,
  ...more,
});
const log = (...records) =>
  records.map((record, index) => ({
    id: index + 1,
    at: index,
    root: "/w",
    repository: "/w/.git",
    call: null,
    ...record,
  }));
const by = (session, differences, more) => ({
  call: origin(session, `${session}-${Math.random()}`),
  differences,
  ...more,
});
const owners = (calls, path = "a", after = "x") =>
  new Attribution(calls).ownersOf(step(path, "o", after)).calls.map(({ origin }) => origin.session);

test("a difference is the call's that names it, else that mentions it, else of all that run unknown code", () => {
  const [naming, mentioning] = [
    call("n", { reach: "targets", targets: ["/w/d"] }),
    call("m", { mentions: ["/w/d/a", "/w/b"] }),
  ];
  const calls = [
    naming,
    mentioning,
    call("u"),
    call("bg", { reach: "background" }),
    call("guarded", { writable: ["/w/sub"] }),
  ];
  expect(owners(calls, "d/a")).toEqual(["n"]);
  expect(owners(calls, "b")).toEqual(["m"]);
  expect(owners(calls, "c")).toEqual(["m", "u"]);
  expect(owners([naming], "c")).toEqual([]);
});

test("a call that only deletes has written nothing, and one that was declined gives way to the next", () => {
  const removal = call("r", { reach: "targets", targets: ["/w"], traits: ["only-deletes"] });
  expect([owners([removal]), owners([removal], "a", null)]).toEqual([[], ["r"]]);
  const declined = call("s", { reach: "targets", targets: ["/w/a"] });
  const next = call("s", { isEnding: true, origin: { ...origin("s", "next"), at: 2 } });
  expect(new Attribution([declined, next]).ownersOf(step("a", "o", "x")).calls).toEqual([next]);
});

test("what changed long after a call was last seen is shared with the user", () => {
  const missed = call("s", { lastSeen: 1000 });
  const sharers = (at) => sharersOf(missed, { calls: [missed] }, () => at);
  expect([sharers(3000), sharers(60_000)]).toEqual([[], [null]]);
});

test("changes follow their ids, and an undo that was undone no longer counts", () => {
  const undo = (ids, differences) => ({
    call: { ...origin("s", `undo ${ids}`), undoes: ids },
    differences,
    isComplete: true,
  });
  const [made, undone] = [by("s", [step("a", "o", "x")]), undo([1], [step("a", "x", "o")])];
  const undoneBy = (...records) => changesIn(log(...records)).at(-1).undoneBy;
  expect([undoneBy(made), undoneBy(made, undone), undoneBy(made, undone, undo([2], [step("a", "o", "x")]))]).toEqual([
    null,
    2,
    null,
  ]);
  expect(undoneBy(made, { ...undone, isComplete: false })).toBe(null);
  expect(undoneBy(made, undo([], [step("a", "x", "o")]))).toBe(2);
});

test("what a host never confirmed is shared with the user", () => {
  const first = by("s", [step("a", "o", "x")], { isProvisional: true });
  const sharedWith = (...more) => changesIn(log(first, ...more))[0].differences[0].sharedWith;
  expect([sharedWith(), sharedWith({ id: 1, call: first.call, differences: [], isComplete: true })]).toEqual([
    [null],
    undefined,
  ]);
});

function verdicts(records, path, content, hasToItself = () => false) {
  const trail = new Authors(log(...records)).of(`/w/${path}`, file(content), (_, entry) => entry.content === "o");
  return verdictsOn(trail, hasToItself).map(({ call, mayBeUsers }) =>
    call ? call.session + (mayBeUsers ? "?" : "") : "user",
  );
}

test("an edit is a session's own if it named the path, follows its own, or has the checkout to itself", () => {
  const [named, unnamed] = [by("s", [step("a", "o", "x")], { isNamed: true }), by("s", [step("a", "o", "x")])];
  expect(verdicts([named], "a", "x")).toEqual(["s"]);
  expect(verdicts([unnamed], "a", "x")).toEqual(["s?"]);
  expect(verdicts([unnamed], "a", "x", () => true)).toEqual(["s"]);
  expect(verdicts([named, by("s", [step("a", "x", "y")])], "a", "y")).toEqual(["s", "s"]);
  expect(verdicts([by("s", [step("a", "u", "x")], { isNamed: true })], "a", "x")).toEqual(["s", "user"]);
});

test("however an agent stashes, restores and moves the user's edit, it stays the user's", () => {
  const property = fc.property(fc.array(fc.constantFrom("a", "b", "c", "stash"), { maxLength: 8 }), (places) => {
    const records = [{ differences: [step("a", "o", "u")] }];
    let at = "a";
    for (const place of places.filter((each) => each !== at || each === "stash")) {
      const gone = at === "a" ? "o" : null;
      if (place === "stash")
        records.push(...[[step(at, "u", gone)], [step(at, gone, "u")]].map((each) => by("s", each, { isNamed: true })));
      else if (place !== at) records.push(by("s", [step(at, "u", null), step(place, null, "u")], { isNamed: true }));
      if (place !== "stash") at = place;
    }
    expect(verdicts(records, at, "u")).toContain("user");
  });
  fc.assert(property);
});

test("a branch's move is a session's only if no other's call could have made it", () => {
  const moves = [{ ref: "HEAD", from: "refs/heads/a", to: "refs/heads/b", checkout: "/w", isLossy: false }];
  const records = log(by("s", [], { moves }), by("s", [], { moves, sharedWith: ["t"] }), { moves });
  expect(movesIn(records, "/w").map(({ sessions }) => sessions)).toEqual([["s"], [], []]);
  expect(movesIn(records, "/other")).toEqual([]);
});

test("any name survives the log, and a line that was cut short is dropped", () => {
  const name = fc.string({
    unit: fc
      .integer({ min: 1, max: 255 })
      .map(String.fromCharCode.bind(String))
      .map((each) => each[0]),
    minLength: 1,
  });
  const property = fc.property(name, fc.nat(), (path, cut) => {
    const [record] = log(by("s", [step(path, "o", null)]));
    const line = Buffer.from(encodeRecord({ ...record, call: origin(path) }).slice(1));
    expect(differencesOf(decodeRecord(line))).toEqual(record.differences);
    const part = decodeRecord(line.subarray(0, cut % line.length));
    expect(part === null ? [] : differencesOf(part)).toEqual([]);
  });
  fc.assert(property);
});

test("copies of what git has go first, then rewritten ignored files, and the only copy of work last", () => {
  const steps = [
    step("thesis", "t", null),
    step("clean", "g", null),
    step("app", "0", "1"),
    step("app", "1", "2"),
    step("app", "2", "3"),
  ];
  const versions = [...versionsIn(steps.map((each, at) => ({ ...each, at }))).values()];
  const facts = { isInGit: ({ id }) => id === "g", isIgnored: ({ path }) => path === "/w/app" };
  expect(evictionTiers(versions, facts, 10).map((tier) => tier.map(({ id }) => id))).toEqual([
    ["g"],
    ["1", "2", "3"],
    [],
    ["t", "0"],
  ]);
});
