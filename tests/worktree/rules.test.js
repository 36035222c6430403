import { expect, test } from "bun:test";
import fc from "fast-check";
import { replacer } from "../../src/worktree/dependencies/repoint.ts";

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
