import { expect, test } from "bun:test";
import fc from "fast-check";
import { rebasePatch } from "../../src/script/patch.ts";

const under = (path) => `/base/${path}`;
const name = fc.stringMatching(/^[a-z$'"][a-z $&'"]{0,8}[a-z]$/);
const text = fc.oneof(fc.string(), fc.constant("*** Update File: decoy"), fc.constant("*** Move to: decoy"));
const lines = (...marks) => fc.array(fc.tuple(fc.constantFrom(...marks), text).map((parts) => parts.join("")));
const hunk = fc.oneof(
  fc.tuple(name, lines("+")).map(([path, body]) => (at) => [`*** Add File: ${at(path)}`, ...body]),
  name.map((path) => (at) => [`*** Delete File: ${at(path)}`]),
  fc.tuple(name, name, lines(" ", "+", "-")).map(([from, to, body]) => (at) => [
    `*** Update File: ${at(from)}`,
    `*** Move to: ${at(to)}`,
    "@@",
    ...body,
  ]),
);

test("only the paths of a patch change, with either line ending", () => {
  fc.assert(
    fc.property(fc.array(hunk), fc.constantFrom("\n", "\r\n"), (hunks, newline) => {
      const render = (at) => ["*** Begin Patch", ...hunks.flatMap((make) => make(at)), "*** End Patch"].join(newline);
      expect(rebasePatch(render(String), under)).toBe(render(under));
    }),
  );
});

test("a directory whose name would add lines to the patch is refused", () => {
  expect(() => rebasePatch("*** Add File: a", (path) => `/x\n*** Delete File: /y/${path}`)).toThrow("cannot name");
});
