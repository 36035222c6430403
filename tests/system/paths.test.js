import { expect, test } from "bun:test";
import path, { basename, dirname, resolve } from "node:path";
import fc from "fast-check";

const paths = fc.string({ unit: fc.constantFrom("/", "/", ".", "..", "a", "b.c", " ") });

test("they agree with node:path", () => {
  fc.assert(
    fc.property(paths, paths, (first, second) => {
      expect(basename(first)).toBe(path.basename(first));
      expect(path.normalize(dirname(first))).toBe(path.normalize(path.dirname(first)));
      expect(resolve(first, second)).toBe(path.resolve(first, second));
    }),
    { numRuns: 2000 },
  );
});
