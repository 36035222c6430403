import { expect, test } from "bun:test";
import fc from "fast-check";
import { asBash } from "../../src/script/as-bash.ts";
import { parseOtherCommand } from "../../src/script/other-shells.ts";
import { parseScript } from "../../src/script/parser.ts";
import { loneCdTarget } from "../../src/script/plain-cd.ts";

const { HOME } = process.env;

test.each([
  ["Set-Location sub", "sub"],
  [" sl -Path '..\\a' ;\n", null],
  ["SET-LOCATION -LiteralPath ..\\a ;\n", "../a"],
  ['cd "a b"', "a b"],
  ["cd ~/x", `${HOME}/x`],
  ['cd "$env:HOME/a b"', `${HOME}/a b`],
  ["cd -", "-"],
  ["cd", HOME],
  ["Set-Location;\n", HOME],
  ["pushd", null],
  ["cd sub; or exit 1", "sub"],
  ["cd $dir", null],
  ["cd (pwd)", null],
  ["cd a*", null],
  ["cd a b", null],
  ["cd a; ls", null],
  ["cd\nls", null],
  ["cd 'a'; rm 'b'", null],
  ["cd -P", null],
])("%j is a lone cd to %p", (text, expected) => expect(loneCdTarget(text)).toBe(expected));

test.each([
  ["ls", ["unknown"]],
  ["git reset --hard", ["change-checkout", "discard", "unknown"]],
  ["Remove-Item -Recurse -Force x", ["delete", "unknown"]],
  ["Set-Content ../x (Get-Date)", ["unknown", "write"]],
  ["echo (pwd); and git stash drop", ["change-checkout", "take-stash", "unknown"]],
  ["cdsh worktree w; and make (pwd)", ["unknown", "behind"]],
  ["Remove-Item . -Include *.tmp", ["delete-within", "unknown"]],
  ["Remove-Item x -WhatIf", ["unknown"]],
  ["for f (a) cat <<END\nrm -rf ~\nEND\n# rm x\necho 'a; rm b'", ["unknown"]],
])("%j is never proven, and keeps what bash's reading shows", (text, expected) => {
  const kinds = parseOtherCommand(text)
    .effectsFrom(HOME)
    .map(({ kind }) => kind);
  expect([...new Set(kinds)]).toEqual(expected);
});

test("in PowerShell, brackets make a pattern unless the path is called literal", () => {
  expect(["cd '[id]'", "cd -LiteralPath '[id]'"].map((text) => loneCdTarget(text, "powershell"))).toEqual([
    null,
    "[id]",
  ]);
});

test.each([
  ["fish", "cd 'it\\'s a'", "it's a"],
  ["fish", "cd it\\'s\\ a", "it's a"],
  ["fish", "cd 'a\\b'", "a\\b"],
  ["fish", "cd a\\tb", null],
  ["fish", "cd '~/a'", "~/a"],
  ["fish", "src/", "src/"],
  ["fish", "builtin cd sub", "sub"],
  ["powershell", "Set-Location sub -ErrorAction Stop", "sub"],
  ["powershell", "Set-Location -Path 'a b' -PassThru | Out-Null", "a b"],
  ["powershell", "Set-Location sub | Remove-Item", null],
  ["fish", "$dir/", null],
  ["fish", "ls src/", null],
  ["powershell", "cd 'it''s a'", "it's a"],
  ["powershell", "cd '..\\a'", "../a"],
  ["powershell", "cd..", ".."],
  ["powershell", "cd~", HOME],
])("in %s, %j is a lone cd to %p", (dialect, text, expected) => expect(loneCdTarget(text, dialect)).toBe(expected));

test("a text that is bash as a whole is read as that, loops included", () => {
  const effects = parseOtherCommand("for p in $(pgrep vite); do kill $p; done").effectsFrom("/");
  expect(effects.map(({ kind }) => kind)).toEqual(["kill", "unknown"]);
});

test.each(["unknown", "fish", "powershell"])("any text is rewritten into one that bash parses: %s", (dialect) => {
  const pieces = [
    ..."(){}'\"`\\;|&<$#*,\n ",
    "rm a",
    "if ",
    "&&",
    "<<E\n",
    "E\n",
    "set a ",
    "$a = ",
    "do ",
    "case ",
    "done",
    "for a ",
    "foreach ",
    "$a in ",
    "Join-Path ",
    "| %",
    "$a[1]",
    "Remove-Item -Force ",
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((chosen) => chosen.join(""));
  fc.assert(
    fc.property(text, (each) => void expect(parseScript(asBash(each, dialect))).not.toBeNull()),
    { seed: 7, numRuns: 2000 },
  );
});
