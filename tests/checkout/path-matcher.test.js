import { expect, test } from "bun:test";
import fc from "fast-check";
import { findCheckout } from "../../src/checkout/checkout.ts";
import { FilterlessGit } from "../../src/checkout/filterless.ts";
import { PathMatcher } from "../../src/checkout/path-matcher.ts";
import { Scratch } from "../support/scratch.js";

const NAMES = [".env", "a/.env", "a/b/c.json", "b/{x}", "c d"];
const part = fc.constantFrom(".env", "a", "b", "*", "**", "*.json", "?", "[ab]", "{x}", "c d", "none");
const pattern = (...starts) =>
  fc
    .tuple(fc.constantFrom(...starts), fc.array(part, { minLength: 1, maxLength: 2 }), fc.constantFrom("", "/"))
    .map(([start, parts, end]) => start + parts.join("/") + end);

test("a list of files matches what the same files on the disk do", async () => {
  const box = new Scratch();
  box.git("init", "-q");
  for (const name of NAMES) box.write(`ws/${name}`, "");
  const checkout = findCheckout(box.ws);
  using filterless = new FilterlessGit(checkout.commonDirectory, `${box.root}/scratch`);
  const files = NAMES.map((path) => ({ path }));
  const matcher = new PathMatcher(filterless, checkout, files);
  const onDisk = (...args) =>
    new Set(
      box
        .git("-C", ...args)
        .split("\n")
        .filter(Boolean),
    );
  const property = fc.asyncProperty(pattern("", "/"), pattern("", "../", ":/", ":!", ":(glob)"), async (line, spec) => {
    expect(await matcher.ignoredBy([line])).toEqual(onDisk(".", "ls-files", "-o", "-i", "-x", line));
    expect(await matcher.selectedBy([spec], `${box.ws}/a`)).toEqual(onDisk("a", "ls-files", "-o", "--full-name", spec));
  });
  await fc.assert(property, { numRuns: 60 });
});

test("a deleted file and the folder in its place are both found", async () => {
  const box = new Scratch();
  box.git("init", "-q");
  const checkout = findCheckout(box.ws);
  using filterless = new FilterlessGit(checkout.commonDirectory, `${box.root}/scratch`);
  const files = [{ path: "a", inHead: "1" }, { path: "a/b" }, { path: "clone/" }];
  const found = await new PathMatcher(filterless, checkout, files).selectedBy(["a", "clone/"], box.ws);
  expect([...found]).toEqual(["a", "a/b", "clone/"]);
});
