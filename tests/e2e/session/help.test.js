import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { Scratch } from "../../support/scratch.js";

const ROOT = `${import.meta.dir}/../../..`;
const MANUAL = [...new Bun.Glob("docs/*.md").scanSync(ROOT)].map((page) => readFileSync(`${ROOT}/${page}`, "utf8"));

/** Each command below this one as `[words, description]`, with its own help text. */
function commandsIn(box, above = []) {
  const listed = box.ok(...above, "--help").split(/^(?:Options|Positionals):/m)[0];
  const lines = [
    ...listed.matchAll(new RegExp(`^ {2}${["cdsh", ...above].join(" ")} ([a-z]+).*? {2}(\\S+ \\S+)`, "gm")),
  ];
  return lines.flatMap(([, name, description]) => {
    const words = [...above, name];
    return [{ words, description, help: box.ok(...words, "--help") }, ...commandsIn(box, words)];
  });
}

test("every command describes itself, and the manual has each command and flag", () => {
  const commands = commandsIn(new Scratch());
  expect(commands.length).toBeGreaterThan(35);
  for (const { words, description, help } of commands) {
    expect(help).toStartWith(`cdsh ${words.join(" ")}`);
    expect(help).toContain(description);
    const pages = MANUAL.filter((page) => page.includes(words.at(-1)));
    const flags = (help.match(/(?<=^ {2}(?:-\w,| {3}) )--[\w-]+/gm) ?? []).filter((flag) => !/help|version/.test(flag));
    const missing = flags.filter((flag) => !pages.some((page) => page.includes(flag)));
    expect({ words, missing }).toEqual({ words, missing: [] });
  }
});

test("the top help names the options of -c", () => {
  expect(new Scratch().ok("--help")).toMatch(/--workdir DIR.*--env NAME=VALUE.* -c COMMAND/);
});
