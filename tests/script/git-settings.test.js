import { expect, test } from "bun:test";
import { parseCommand } from "../../src/script/parsed-command.ts";
import { Scratch } from "../support/scratch.js";

test.each([
  ["rebase.autoStash true", "rebase fix", "rebase --autostash fix"],
  ["rebase.autoStash true", "rebase --no-autostash fix", "rebase fix"],
  ["rebase.autoStash true", "-c rebase.autostash=off rebase fix", "rebase fix"],
  ["rebase.autoStash true", "rebase --continue", "rebase --continue"],
  ["rebase.autoStash true", "pull", "pull"],
  ["rebase.autoStash true", "pull -r", "pull -r --autostash"],
  ["merge.autoStash yes", "pull", "pull --autostash"],
  ["branch.main.mergeOptions --autostash", "merge fix", "merge --autostash fix"],
  ["pull.autoStash 1", "pull", "pull --autostash"],
  ["pull.rebase merges", "pull", "pull --rebase"],
  ["pull.rebase true", "pull --no-rebase", "pull"],
  ["branch.main.rebase true", "pull", "pull --rebase"],
  ["branch.fix.rebase true", "pull", "pull"],
  ["clean.requireForce false", "clean -d", "clean -fd"],
  ["clean.requireForce false", "clean -n", "clean -n"],
  ["remote.origin.mirror true", "push", "push --mirror"],
  ["help.autocorrect immediate", "stsh", "stash"],
  ["help.autocorrect 10", "chekout -f fix", "checkout -f fix"],
  ["help.autocorrect immediate", "-c alias.wipe='reset --hard' wpie", "reset --hard"],
  ["help.autocorrect immediate", "rese --hard", "rese --hard"],
  ["help.autocorrect immediate", "sparse-checkout list", "sparse-checkout list"],
  ["help.autocorrect immediate", "-c help.autocorrect=0 stsh", "stsh"],
  ["help.autocorrect prompt", "stsh", "stsh"],
  ["user.name x", "-c help.autocorrect=-1 stsh", "stash"],
  ["alias.st stash", "-c alias.s=st S -u", "stash -u"],
])("with %s, `git %s` is `git %s`", (setting, typed, meant) => {
  const box = new Scratch();
  box.worktree();
  const effectsOf = (words) => parseCommand(`git ${words}`).effectsFrom(box.ws);
  const expected = effectsOf(meant);
  box.git("config", "--", ...setting.split(" "));
  expect(effectsOf(typed)).toEqual(expected);
});

test.each([
  ["!git reset --hard && git clean -fd", "", [null, ["."]], "ws"],
  ['!f() { git restore -- "$1"; }; f', "a.txt", [["a.txt"]], "ws"],
  ["stash push -m 'put aside'", "a.txt", [["a.txt"]], "ws/sub"],
  ["!git wipe", "", [], "ws"],
])("the alias %j, with %j, discards what its commands do", (alias, args, pathspecs, directory) => {
  const box = new Scratch();
  box.worktree();
  box.git("config", "alias.wipe", alias);
  const effects = parseCommand(`git wipe ${args}`).effectsFrom(box.sub);
  expect(effects.filter(({ kind }) => kind === "discard")).toMatchObject(
    pathspecs.map((each) => ({ pathspecs: each, directory: `${box.root}/${directory}`, checkouts: [box.ws] })),
  );
  expect(effects.map(({ kind }) => kind)).toContain("unknown");
});

test.each(["clean.requireForce false && git clean", "--global alias.wipe 'reset --hard'; git wipe"])(
  "a setting counts from the same script's `git config %s`",
  (rest) => {
    const effects = parseCommand(`git config ${rest}`).effectsFrom(new Scratch().ws);
    expect(effects.map(({ kind }) => kind)).toContain("discard");
  },
);

test("a setting given in variables counts too", () => {
  const variables = "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=clean.requireForce GIT_CONFIG_VALUE_0=0";
  const effects = parseCommand(`${variables} git clean -d`).effectsFrom(new Scratch().ws);
  expect(effects.map(({ kind }) => kind)).toContain("discard");
});
