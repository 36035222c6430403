import { expect, test } from "bun:test";
import {
  inputFilesOf,
  mayRedirectCdsh,
  mentionsCdsh,
  mentionsPreviousDirectory,
  mentionsVariable,
  tokensOf,
} from "../../src/script/tokens.ts";

test("tokens are cut at operators and `=`, also inside quotes", () => {
  expect(tokensOf(`sh -c 'cat "a";ls --to=b\\c'|wc`)).toEqual(["sh", "-c", "cat", "a", "ls", "--to", "bc", "wc"]);
  expect(inputFilesOf(`a < in; b <"x" <<END`)).toEqual(["in", "x"]);
});

test.each([
  ["cdsh cd x", ["cd"], true],
  [`bash -c '"/a b/cdsh" --session s worktree land'`, ["worktree", "land"], true],
  ["echo `cdsh pwd`", [], true],
  ["cd ~/cdsh-notes", [], false],
  ["worktree land; cdsh pwd", ["worktree", "land"], false],
])("%j calls cdsh with %j: %p", (text, words, expected) => expect(mentionsCdsh(text, ...words)).toBe(expected));

test("only what comes before a call of cdsh can redirect it", () => {
  const redirecting = ["HOME=/x cdsh cd a", "export XDG_STATE_HOME=x; cdsh pwd", ". ./env && cdsh pwd"];
  expect([...redirecting, "cdsh pwd; HOME=/x ls", "source x"].filter(mayRedirectCdsh)).toEqual(redirecting);
});

test("the previous directory and a variable are seen inside an eval", () => {
  const goingBack = ["eval 'cd -'", "chdir -P -", "ls ~-", "pushd $OLDPWD"];
  expect([...goingBack, "cd -P a", "sed -"].filter(mentionsPreviousDirectory)).toEqual(goingBack);
  const reading = ["eval 'echo $PORT'", "echo ${PORT:-1}"];
  expect([...reading, "echo $PORTS PORT"].filter((text) => mentionsVariable(text, "PORT"))).toEqual(reading);
});
