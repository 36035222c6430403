import { expect, test } from "bun:test";
import fc from "fast-check";
import { unmatchedLines } from "../../src/worktree/local-files.ts";
import { replacer } from "../../src/worktree/repoint.ts";
import { Scratch } from "../support/scratch.js";

test("a line of the list is idle exactly when git matches nothing with it", () => {
  const box = new Scratch();
  box.git("init", "-q");
  for (const name of [".env", "a/.env", "a/b/c.json", "b/{x}", "c d"]) box.write(`ws/${name}`, "");
  const part = fc.constantFrom(".env", "a", "b", "*", "**", "*.json", "?", "[ab]", "{x}", "c d", "none");
  const line = fc
    .tuple(fc.constantFrom("", "/"), fc.array(part, { minLength: 1, maxLength: 3 }), fc.constantFrom("", "/"))
    .map(([start, parts, end]) => start + parts.join("/") + end);
  const property = fc.property(line, (text) => {
    const names = box.git("ls-files", "-o", "-i", "-x", text).split("\n").filter(Boolean);
    expect(unmatchedLines(text, names)).toEqual(names.length > 0 ? [] : [text]);
  });
  fc.assert(property, { numRuns: 150 });
});

test("a root is replaced once, and only as a whole path", () => {
  const replace = replacer(["/my shop"], "/my shop/.worktrees/fix");
  const around = fc.tuple(fc.constantFrom("", "#!", '"', ":", "="), fc.constantFrom("", "/src", '"', ":", "\n"));
  fc.assert(
    fc.property(around, ([before, after]) => {
      expect(replace(`${before}/my shop${after}`)).toBe(`${before}/my shop/.worktrees/fix${after}`);
      for (const other of ["/my shop-2", "/my shops", "/srv/my shop"])
        expect(replace(before + other + after)).toBe(before + other + after);
    }),
  );
  expect(replace("file:///my%20shop")).toBe("file:///my%20shop/.worktrees/fix");
  expect(() => replacer(["/shop"], "/my trees/fix")("#!/shop/.venv/bin/python")).toThrow("cannot hold");
});
