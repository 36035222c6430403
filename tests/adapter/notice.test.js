import { expect, test } from "bun:test";
import fc from "fast-check";
import { noticeText, noticeUpdate } from "../../src/adapter/notice/notice.ts";
import { noticeOf } from "../../src/adapter/notice/text.ts";

const QUIET = {
  workspace: "/ws",
  directory: "/ws",
  broken: null,
  guard: null,
  fence: null,
  others: [],
  relocation: null,
};
const notice = (fields) => noticeOf({ ...QUIET, ...fields }, { collisions: "stop" });
const update = (told, next) =>
  noticeUpdate(
    notice(next),
    notice(told).facts.map(({ id }) => id),
  );
const guard = { write: ["/ws/a"], read: null, worktree: null, error: null };

test("there is no notice in the workspace, until there is something to say", () => {
  expect(noticeText(notice({}))).toBe("");
  expect(noticeText(notice({ guard }))).toStartWith('The working directory is the workspace, "/ws".\nA guard');
});

test("a second move within the workspace needs one sentence", () => {
  expect(update({ directory: "/ws/a" }, { directory: "/ws/b" })).toBe('The working directory is "/ws/b".');
});

test("the tools are named at the first move, also after a notice from the workspace", () => {
  const text = update({ guard }, { guard, directory: "/ws/a" });
  expect(text).toStartWith('The working directory is "/ws/a". Relative paths in');
  expect(text).not.toContain("guard");
});

test("the whole notice is needed when a fact no longer holds", () => {
  expect(update({ directory: "/ws/a" }, { directory: "/other" })).toBeNull();
  expect(update({ guard, directory: "/ws/a" }, { directory: "/ws/a" })).toBeNull();
});

test("a model that has read a notice and an update holds every line of the new notice, and no stale one", () => {
  const status = fc.record({
    directory: fc.constantFrom("/ws", "/ws/a", '/ws/So link "notes.md" as', "/x Relative paths in y", "/other\nline"),
    guard: fc.constantFrom(null, guard),
    broken: fc.constantFrom(null, "it is gone"),
    relocation: fc.constantFrom(null, { target: "/new", state: "queued" }, { target: "/new", state: "awaiting-user" }),
  });
  const linesOf = (text) =>
    text
      .split("\n")
      .slice(1)
      .map((line) => (line.startsWith("So link") ? "an example" : line));
  fc.assert(
    fc.property(status, status, (told, next) => {
      const text = update(told, next);
      fc.pre(text !== null);
      const held = [...linesOf(noticeText(notice(told))), ...linesOf(text)];
      expect(held.sort()).toEqual(linesOf(noticeText(notice(next))).sort());
      expect(text).toStartWith(notice(next).opening);
    }),
  );
});
