import { expect, test } from "bun:test";
import fc from "fast-check";
import { changesDirectory, literalTarget } from "../../src/script/directory-commands.ts";
import { parseScript } from "../../src/script/parser.ts";
import { shellQuote, suggestedWord } from "../../src/system/text.ts";
import { Scratch } from "../support/scratch.js";
import { decoy, script } from "./bash-scripts.js";

const parseCommands = (text) => parseScript(text)?.commands ?? null;

const closingCds = (text) =>
  parseCommands(text)
    .filter((command) => command.isClosing && changesDirectory(command))
    .map(({ start, end }) => text.slice(start, end));

test.each([
  ["cd a", ["cd a"]],
  ["mkdir a && cd a # there\n", ["cd a"]],
  ["cd a || exit 1", ["cd a"]],
  ["cd a || cd b", ["cd a", "cd b"]],
  ["if x; then cd a; elif y; then cd b; else cd c; fi", ["cd a", "cd b", "cd c"]],
  ["cat <<E; cd a\ntext\nE", ["cd a"]],
  ["x; { y; popd; }", ["popd"]],
  ["x; noglob cd a", ["noglob cd a"]],
  ["x; builtin chdir a", ["builtin chdir a"]],
  ["cd a && make", []],
  ["cd a || exit; make", []],
  ["cd a &", []],
  ["x | cd a", []],
  ["(cd a)", []],
  ["f() { cd a; }", []],
  ["while x; do cd a; done", []],
  ["cat <<E\nx\\\nE\ncd a", []],
  ["cdx; x cd", []],
])("the closing cds of %j", (text, expected) => {
  expect(closingCds(text)).toEqual(expected);
});

test.each(["cd 'a", 'cd "a', "cd $(a", "if x; then cd a", "cd a )", "cd a &&", "cd a\\", "(".repeat(50_000)])(
  "an unfinished script is not understood (%#)",
  (text) => {
    expect(parseCommands(text)).toBeNull();
  },
);

test("a command knows whether `||` joins it to the one before", () => {
  const commands = parseCommands("a || # why\n b && c || { d; }; e || f");
  expect(commands.filter(({ followsOr }) => followsOr).map(({ words }) => words[0].raw)).toEqual(["b", "f"]);
});

test("any text gets an answer", () => {
  const pieces = fc.constantFrom(..."'\"`\\$(){}[]<>&|;# \n", "cd", "<<E", "E", "case", "in", "for", "[[", "if", "a=");
  fc.assert(
    fc.property(fc.array(pieces, { maxLength: 20 }), (parts) => {
      const commands = parseCommands(parts.join(""));
      expect((commands ?? []).every(({ start, end }) => start < end)).toBe(true);
    }),
    { numRuns: 3000 },
  );
});

test("a cd after any script closes it, and a decoy never does", () => {
  fc.assert(
    fc.property(script, decoy, (text, last) => {
      expect(closingCds(`${text}\ncd end`)).toEqual(["cd end"]);
      expect(closingCds(`${text}\n${last}`)).toEqual([]);
    }),
    { numRuns: 300 },
  );
});

test("when bash runs a closing cd successfully, it runs nothing afterwards", () => {
  const box = new Scratch();
  let witnessed = 0;
  fc.assert(
    fc.property(script, (text) => {
      let marked = text;
      for (const { start, end } of parseCommands(text)
        .filter((command) => command.isClosing && changesDirectory(command))
        .reverse()) {
        marked = `${marked.slice(0, start)}{ ${marked.slice(start, end)} && { echo CLOSED >&2; set -x; }; }${marked.slice(end)}`;
      }
      const { stderr } = box.call(["bash", "--norc", "-c", marked]);
      expect(stderr).not.toContain("syntax error");
      if (!stderr.includes("CLOSED")) return;
      witnessed++;
      expect(stderr).toEndWith("CLOSED\n");
    }),
    { numRuns: 200 },
  );
  expect(witnessed).toBeGreaterThan(10);
});

test("quoted text is the same word to bash and to the parser", () => {
  const box = new Scratch();
  const name = fc.string({ unit: fc.constantFrom(..."a '\"\\$`!*\n\x1b;é東") }).map((text) => `/${text}`);
  fc.assert(
    fc.property(name, (text) => {
      expect(box.call(["bash", "--norc", "-c", `printf %s ${shellQuote(text)} ${suggestedWord(text)}`]).stdout).toBe(
        text + text,
      );
      expect(literalTarget(parseCommands(Buffer.from(`cd -P -- ${shellQuote(text)}`).toString("latin1"))[0])).toBe(
        text,
      );
    }),
  );
});
