import { expect, test } from "bun:test";
import fc from "fast-check";
import { linesWith } from "../../src/system/lines.ts";
import { Scratch } from "../support/scratch.js";

test("every matching line is found once, however lines fall across reads, and a torn one is skipped", () => {
  const scratch = new Scratch();
  const line = fc.record({ wanted: fc.boolean(), size: fc.constantFrom(0, 400_000, 524_270, 1_300_000) });
  fc.assert(
    fc.property(fc.array(line, { maxLength: 6 }), fc.constantFrom("", "\n", '\n{"mark":'), (lines, ending) => {
      const text = lines.map(({ wanted, size }, index) =>
        JSON.stringify({ pad: "é".repeat(size), [wanted ? "mark" : "other"]: index }),
      );
      const found = [...linesWith(scratch.write("log", text.join("\n") + ending), '"mark"')];
      expect(found.map(({ mark }) => mark)).toEqual(lines.flatMap(({ wanted }, index) => (wanted ? [index] : [])));
    }),
    { numRuns: 25 },
  );
});
