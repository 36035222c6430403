import { expect, test } from "bun:test";
import path from "node:path";
import fc from "fast-check";
import { basename, dirname, resolve } from "../../src/system/paths.ts";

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
