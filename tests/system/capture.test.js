import { expect, test } from "bun:test";
import fc from "fast-check";
import { fitMessage } from "../../src/system/capture.ts";

const pieces = fc.array(fc.constantFrom("a", "\0", '"', "\\", "\n", "é", "😀"), { maxLength: 300, size: "max" });

test("what is kept is a whole-character start of the text that fits, and is all of it when that fits", () => {
  const size = (text) => Buffer.byteLength(JSON.stringify(text) + JSON.stringify(JSON.stringify(text)));
  fc.assert(
    fc.property(pieces, fc.integer({ min: 20, max: 2000 }), (parts, budget) => {
      const whole = parts.join("");
      const { text, isCut } = fitMessage({ text: whole, isCut: false }, budget);
      expect(size(text)).toBeLessThanOrEqual(budget);
      expect([whole.startsWith(text), text.isWellFormed(), isCut]).toEqual([true, true, size(whole) > budget]);
    }),
  );
});
