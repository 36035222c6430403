import { expect, test } from "bun:test";
import fc from "fast-check";
import { filterRows, matchPositions } from "../../src/tui/rows/filter.ts";
import { age, clipped, displayedPath, span, widthOf } from "../../src/tui/text.ts";

const text = fc.string({
  unit: fc.constantFrom("a", "B", "/", " ", "語", "🙂", "x\u0301", "\n", "👩‍👩‍👧"),
  size: "medium",
});

test("clipping fills the width, to within a wide character, and keeps the end that was asked for", () => {
  const holds = (raw, width, keep) => {
    const whole = span(raw);
    const kept = clipped([whole], width, keep);
    expect(Math.min(width, widthOf([whole])) - widthOf(kept)).toBeWithin(0, 2);
    const rest = kept
      .map((part) => part.text)
      .join("")
      .replace("…", "");
    expect(keep === "head" ? whole.text.startsWith(rest) : whole.text.endsWith(rest)).toBe(true);
  };
  fc.assert(fc.property(text, fc.nat(40), fc.constantFrom("head", "tail"), holds));
});

test("the filter keeps only rows that it can highlight, and keeps some if it can highlight any", () => {
  const word = fc.string({ unit: fc.constantFrom("a", "b", "/", "語"), minLength: 1, maxLength: 3 });
  const holds = (texts, query) => {
    const rows = texts.map((raw) => span(raw));
    const kept = filterRows(rows, query);
    for (const row of kept) expect(matchPositions(row.text, query).size).toBe(query.length);
    expect(kept.length > 0).toBe(rows.some((row) => matchPositions(row.text, query).size > 0));
  };
  fc.assert(fc.property(fc.array(text), word, holds));
});

test.each([
  ["tidy", ["Tidy up"]],
  ["up tid", ["Tidy up"]],
  ["fxlg", ["fix-login"]],
  ["tiup", []],
])("the filter %p takes letters in order only within a word, and only as a last resort", (query, expected) => {
  const rows = ["test/index/body.js", "Tidy up", "fix-login", "fix the log"].map((each) => ({ text: each }));
  expect(filterRows(rows, query).map((row) => row.text)).toEqual(expected);
});

test("no match is lost, however many there are", () => {
  const rows = Array.from({ length: 1000 }, (_, index) => ({ text: `/api/${index}` }));
  expect(filterRows(rows, "api")).toHaveLength(1000);
});

test("~ stands for the home only as a whole name", () => {
  const shown = ["/home/me", "/home/me/x", "/home/mel"].map((path) => displayedPath(path, "/home/me"));
  expect(shown).toEqual(["~", "~/x", "/home/mel"]);
});

test("ages are short", () => {
  const ages = [-5, 59, 60, 7200, 86_400 * 6, 86_400 * 29].map((seconds) => age(0, seconds * 1000));
  expect(ages).toEqual(["now", "now", "1m", "2h", "6d", "4w"]);
});
