import { expect, test } from "bun:test";
import fc from "fast-check";
import { covers, ignoredBy, patternAt, rulePatternAt, sandboxDenials } from "../../src/adapter/denials/patterns.ts";
import { optionValues, toolRules } from "../../src/adapter/settings.ts";
import { Scratch } from "../support/scratch.js";

const NAMES = ["a", "b.key", ".env", "{a}", "!a"];
const FILES = NAMES.flatMap((a) => [a, ...NAMES.flatMap((b) => [`${a}/${b}`, `${a}/${b}/a`])]);

test("ignore files are read as git reads them", () => {
  const box = new Scratch();
  box.git("init", "-q");
  const part = fc.constantFrom("a", "b.key", ".env", "{a}", "\\!a", "*", "**", "*.key", "?", "[ab]*");
  const line = fc
    .tuple(
      fc.constantFrom("", "", "/", "!", "!/", "#"),
      fc.array(part, { minLength: 1, maxLength: 3 }),
      fc.constantFrom("", "", "/", " ", "\r"),
    )
    .map(([start, parts, end]) => start + parts.join("/") + end);
  const property = fc.property(fc.array(line, { minLength: 1, maxLength: 4 }), (lines) => {
    box.write("ws/.gitignore", `${lines.join("\n")}\n`);
    const { stdout } = box.call(["git", "check-ignore", "--stdin"], { stdin: FILES.join("\n") });
    const isIgnored = ignoredBy("/shop", lines);
    expect(FILES.filter((file) => isIgnored(`/shop/${file}`))).toEqual(stdout.split("\n").slice(0, -1));
  });
  fc.assert(property);
});

test.each([
  ["./vault/**", "/sh[o]p/vault/deep/key", true],
  ["/vault", "/sh[o]p/vault/key", true],
  ["vault", "/sh[o]p/vaults", false],
  ["**/*.pem", "/sh[o]p/a/.b/c.pem", true],
  ["*.pem", "/sh[o]p/a/c.pem", false],
  ["//other/{a,b}", "/other/b/c", true],
  ["//other/*", "/sh[o]p/other/b", false],
])("the rule %s, for %s: %p", (text, path, expected) => {
  expect(covers(rulePatternAt("/sh[o]p", text), path)).toBe(expected);
});

test("in a sandbox's lists the longest pattern decides, and a denial around the project is left out", () => {
  const patterns = (...texts) => texts.map((text) => patternAt("/shop", text));
  const rule = { source: "sandbox", access: "read", project: "/shop" };
  const [{ matches }] = sandboxDenials(rule, patterns("/", "vault", "**/*.pem"), patterns(".", "vault/open"));
  const files = ["vault/key", "vault/open/a", "a/b.pem", "a"];
  expect(files.filter((file) => matches(`/shop/${file}`))).toEqual(["vault/key", "a/b.pem"]);
  expect(sandboxDenials(rule, patterns("/**"))).toEqual([]);
});

test("rules are found on a command line", () => {
  const words = ["host", "--deny", "Read(a (1))", "Bash,Edit(b) Read(c, d)", "-p", "Read(no)", "--deny=Edit(e)", "no"];
  expect(toolRules(optionValues(words, "--deny")).map(({ path }) => path)).toEqual(["a (1)", "b", "c, d", "e"]);
});
