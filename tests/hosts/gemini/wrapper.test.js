import { expect, test } from "bun:test";
import fc from "fast-check";
import { splitWrapper } from "../../../src/hosts/gemini/shell-call.ts";
import { literalWords } from "../../../src/script/parser.ts";
import { OPTIONS_OFF, wrapped } from "../../support/gemini.js";

const command = fc.string({
  unit: fc.constantFrom("cd x", "\n", ")", "(", " EXIT\n", "\n)\n__code=$?\nexit $__code", "'"),
});

test("any command comes out of the wrapper whole", () => {
  fc.assert(
    fc.property(command, (text) => {
      const { head, command: found, tail } = splitWrapper(wrapped(text, "/tmp/jobs"));
      expect(found).toBe(text);
      expect(head + found + tail).toBe(wrapped(text, "/tmp/jobs"));
    }),
  );
});

test.each([
  ["'/my tmp/jobs'", "/my tmp/jobs"],
  ['"/it\'s \\$a/jobs"', "/it's $a/jobs"],
  ["/a\\@b/jobs", "/a@b/jobs"],
])("the jobs file %s is unquoted", (word, path) => {
  expect(literalWords(splitWrapper(wrapped("true", word)).jobsFile)).toEqual([[path]]);
});

test("the user's own command is left alone, and an unknown wrapper is taken for the agent's", () => {
  expect(splitWrapper(`${OPTIONS_OFF} {\ncd x\n}\n__code=$?; pwd > /tmp/pwd.tmp; exit $__code`)).toBeNull();
  expect(splitWrapper(`${OPTIONS_OFF} touch a`).command).toBe(`${OPTIONS_OFF} touch a`);
});
