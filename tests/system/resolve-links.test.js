import { expect, test } from "bun:test";
import { realpathSync, rmSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { resolveLinks, resolveLinksBy } from "../../src/system/resolve-links.ts";
import { Scratch } from "../support/scratch.js";

test("a path lands where the kernel puts a file written to it", () => {
  const box = new Scratch();
  const top = box.mkdir("1/2/3/4/5/6");
  box.mkdir(`${top}/a/b`);
  for (const [link, target] of [
    ["down", "a/b"],
    ["a/up", ".."],
    ["a/b/absolute", `${top}/a`],
    ["a/dangling", "b/made"],
  ])
    symlinkSync(target, `${top}/${link}`);
  let written = 0;
  fc.assert(
    fc.property(
      fc.array(fc.constantFrom("a", "down", "up", "absolute", "..", "."), { maxLength: 4 }),
      fc.constantFrom("new", "dangling"),
      (parts, name) => {
        const path = [top, ...parts, name].join("/");
        const predicted = resolveLinks(path);
        if (box.call(["sh", "-c", ': > "$0"', path]).code !== 0) return;
        written++;
        expect(predicted).toBe(realpathSync(predicted));
        rmSync(predicted);
      },
    ),
    { numRuns: 200 },
  );
  expect(written).toBeGreaterThan(30);
});

test("a loop of links is refused", () => {
  const box = new Scratch();
  symlinkSync("loop", `${box.ws}/loop`);
  expect(() => resolveLinks(`${box.ws}/loop/file`)).toThrow("too many levels");
});

test("on a disk that ignores letter case, a new file's folders get their stored spelling", () => {
  const stored = (path) => ["/Users", "/Users/Shop"].find((name) => name.toLowerCase() === path.toLowerCase()) ?? null;
  expect(resolveLinksBy(stored, "/users/SHOP/New/file")).toBe("/Users/Shop/New/file");
});
