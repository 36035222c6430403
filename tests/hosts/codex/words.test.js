import { expect, test } from "bun:test";
import fc from "fast-check";
import { plainCommand } from "../../../src/adapter/rewrite/wording.ts";

const word = fc.string({ unit: fc.constantFrom(..."a/-. '\"\\$`\n;&|#~*=é(){}!") });

test("any words reach the shell as they are", () => {
  fc.assert(
    fc.property(fc.array(word, { minLength: 1 }), (words) => {
      const { stdout } = Bun.spawnSync(["bash", "-c", plainCommand("printf", "%s\\0", ...words)]);
      expect(stdout.toString().split("\0").slice(0, -1)).toEqual(words);
    }),
    { numRuns: 40 },
  );
});

test("nothing outside quotes is more than a plain word, which would turn Codex's rules off", () => {
  fc.assert(
    fc.property(fc.array(word), (words) => {
      expect(plainCommand(...words).replace(/'[^']*'|"'"/g, "")).toMatch(/^[\w/. -]*$/);
    }),
  );
});
