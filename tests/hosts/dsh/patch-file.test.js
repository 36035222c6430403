import { expect, test } from "bun:test";
import fc from "fast-check";
import { parse } from "yaml";
import { withoutPlugin, withPlugin } from "../../../src/hosts/dsh/install.ts";

const URL = "file:///h/cdsh-plugin.mjs";
const ours = { insert: [{ id: "cdsh", name: URL }] };
const read = (text) => parse(text, { logLevel: "silent" });

const PIECES = [
  "# a comment\n",
  "\n",
  "- id: a # why\n  disabled: true\n",
  "- insert:\n    - id: b\n      name: !!js process.env.X\n",
  "- id: c\n  config:\n    text: |\n      - insert:\n      kept\n",
  "- { id: d }\n",
  "- id: e\n  config:\n",
];

test("the user's patches come back byte for byte, and ours is there once", () => {
  const pieces = fc.array(fc.constantFrom(...PIECES));
  fc.assert(
    fc.property(
      pieces,
      pieces,
      fc.constantFrom("\n", "\r\n"),
      fc.constantFrom("", "  "),
      (head, tail, newline, indent) => {
        const text = [...head, "- id: first\n", ...tail]
          .join("")
          .replace(/^(?=.)/gm, indent)
          .replaceAll("\n", newline);
        const wired = withPlugin(text, URL);
        expect(read(wired)).toEqual([...read(text), ours]);
        expect(withPlugin(wired, URL)).toBe(wired);
        expect(withPlugin(withPlugin(text, "file:///old"), URL)).toBe(wired);
        expect(withoutPlugin(wired)).toBe(text);
      },
    ),
  );
});

test.each([
  [null, null],
  ["", null],
  ["[]\n", null],
  ["# mine\n[]\n", "# mine\n[]\n"],
  ["# mine", "# mine\n[]\n"],
  ["---\n[]\n", "---\n[]\n"],
  ["[{ id: a }] # mine\n", "[{ id: a }] # mine\n"],
  ["- id: a", "- id: a\n"],
])("%p is left as a file that dsh can start with", (text, removed) => {
  const wired = withPlugin(text, URL);
  expect(read(wired)).toContainEqual(ours);
  expect(withoutPlugin(wired)).toBe(removed);
});

test("what the user adds after ours stays", () => {
  expect(withoutPlugin(`${withPlugin(null, URL)}# mine\n- id: a\n`)).toBe("# mine\n- id: a\n");
});

test.each([
  ["- a: [", "not valid YAML"],
  ["# mine\r- id: a\r", "carriage returns"],
  ["id: a", "list of patches"],
  ["- insert: [{ id: cdsh }, { id: mine }]", "shares"],
])("%p is refused", (text, reason) => expect(() => withPlugin(text, URL)).toThrow(reason));
