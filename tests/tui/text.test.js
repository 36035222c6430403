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

test("the filter keeps exactly the rows that it can highlight", () => {
  const word = fc.string({ unit: fc.constantFrom("a", "b", "/", "語"), minLength: 1, maxLength: 3 });
  const holds = (texts, query) => {
    const rows = texts.map((raw) => span(raw));
    const kept = filterRows(rows, query);
    for (const row of rows) expect(matchPositions(row.text, query).size).toBe(kept.includes(row) ? query.length : 0);
  };
  fc.assert(fc.property(fc.array(text), word, holds));
});

test("a literal match comes first however old it is, and no match is lost", () => {
  const rows = [...Array.from({ length: 1000 }, (_, index) => ({ text: `/a/p/i/${index}` })), { text: "/shop/API" }];
  const kept = filterRows(rows, "api");
  expect([kept[0].text, kept.length]).toEqual(["/shop/API", 1001]);
});

test("~ stands for the home only as a whole name", () => {
  const shown = ["/home/me", "/home/me/x", "/home/mel"].map((path) => displayedPath(path, "/home/me"));
  expect(shown).toEqual(["~", "~/x", "/home/mel"]);
});

test("ages are short", () => {
  const ages = [-5, 59, 60, 7200, 86_400 * 6, 86_400 * 29].map((seconds) => age(0, seconds * 1000));
  expect(ages).toEqual(["now", "now", "1m", "2h", "6d", "4w"]);
});
