import { expect, test } from "bun:test";
import { loneCdTarget, parseOtherCommand } from "../../src/script/other-shells.ts";

const { HOME } = process.env;

test.each([
  ["Set-Location sub", "sub"],
  [" sl -Path '..\\a' ;\n", null],
  ["SET-LOCATION -LiteralPath ..\\a ;\n", "../a"],
  ['cd "a b"', "a b"],
  ["cd ~/x", `${HOME}/x`],
  ['cd "$env:HOME/a b"', `${HOME}/a b`],
  ["cd -", "-"],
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
  ["Remove-Item . -Include *.tmp", ["unknown"]],
  ["set name x; rm -rf ~/$name", ["unknown"]],
])("%j is never proven, and keeps what bash's reading shows", (text, expected) => {
  const kinds = parseOtherCommand(text)
    .effectsFrom(HOME)
    .map(({ kind }) => kind);
  expect([...new Set(kinds)]).toEqual(expected);
});
