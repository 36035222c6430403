import { beforeEach, describe, expect, test } from "bun:test";
import { symlinkSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import fc from "fast-check";
import { isLoneReadOnlyProgram } from "../../src/script/command.ts";
import { READ_ONLY_PROGRAMS } from "../../src/script/effects.ts";
import { parseCommand } from "../../src/script/parsed-command.ts";
import { toBytes } from "../../src/system/text.ts";
import { Scratch } from "../support/scratch.js";

let box;
beforeEach(() => {
  box = new Scratch();
  for (const name of ["a.txt", "b.txt", ".hidden.txt", "c d.log", "sub/e.txt"]) box.write(`ws/${name}`, "");
});

const effectsOf = (text) => parseCommand(toBytes(text)).effectsFrom(box.ws);

/** One short line for each effect, with paths from the workspace. */
function shown(text) {
  const short = (path) => path?.replace(`${box.ws}/`, "").replace(box.ws, ".").replace(box.root, "..") ?? "?";
  const lines = effectsOf(text).map((effect) => {
    const { kind, how, path, of, pathspecs, to, ref, position, directory } = effect;
    if (kind === "unproven" || kind === "delete-unsettled") return null;
    if (path) return `${how ?? kind} ${short(path)}`;
    if (kind === "unknown") return `unknown in ${short(directory)}`;
    const details = of ? [of.join("+"), ...(pathspecs ?? [])] : (to ?? [ref ?? position]);
    return kind === "change-checkout" ? null : [kind, ...details].join(" ").trim();
  });
  return lines.filter(Boolean).join(", ");
}

describe("files", () => {
  test.each([
    ["ls -la; cat a.txt | grep x | wc -l 2>&1 >/dev/null", ""],
    ["sed -n '1,5p;/x/d' a.txt; find . -name '*.ts'; sort a.txt; rg x; awk '{print $1}' a.txt", ""],
    ["sed 'w out' a.txt", "unknown in ."],
    ["find . -delete", "delete-within ., unknown in ."],
    ["./ls", "unknown in ."],
    ["file -b a.txt; ss -tlnp; find . -exec file {} +", ""],
    ["file -bC -m a; file --compile; ss -D out; ss --kill", "unknown in ., unknown in ., unknown in ., unknown in ."],
    ["find . -exec file -C -m {} +", "unknown in ."],
    ["noglob rm a.txt; nocorrect rm b.txt", "delete a.txt, delete b.txt"],
    ["rm -rf -- a.txt -x", "delete a.txt, delete -x"],
    ["echo > a; echo >> b; echo &> c; { :; } >| d; : >&2", "overwrite a, append b, overwrite c, overwrite d"],
    ["mv a.txt sub", "delete a.txt, replace sub/a.txt"],
    ["mkdir -p new/x; cp a.txt new; cp -t sub b.txt", "make new/x, overwrite new/a.txt, overwrite sub/b.txt"],
    ["cp -r sub/. ../other", "overwrite ../other"],
    ["sed -i.bak -e s/a/b/ a.txt; sed -i '' s/a/b/ b.txt", "replace a.txt, replace a.txt.bak, replace b.txt"],
    ["perl -pi -e 's/a/b/' a.txt", "replace a.txt, unknown in ."],
    ["chmod -x a.txt; chmod -R 600 sub", "attributes a.txt, attributes sub"],
    ["dd if=a of=b; sort -o c a; tee -a d; curl -so e localhost", "overwrite b, overwrite c, append d, overwrite e"],
    ["sudo -u x env -u A B=1 timeout -k 1 5 /bin/rm a.txt", "delete a.txt"],
    ["command -v rm", ""],
    ["ls | xargs rm", "unknown in ."],
    ["bash -ec 'rm \"$1\"' _ a.txt; eval rm b.txt; sh <<END\nrm c\nEND", "delete a.txt, delete b.txt, delete c"],
    ['cat <<END\n$(rm a.txt)\nEND\ncat <<"END"\n$(rm b.txt)\nEND', "delete a.txt"],
    ['f() { rm "$1"; }', ""],
    ['f() { rm "$1"; }; f a.txt', "delete a.txt"],
    ["f() { f; }; f", "unknown in ."],
    ['for f in *.txt; do rm "$f"; done', "delete a.txt, delete b.txt"],
    ['D=sub; export E=$D/e.txt; rm "$E" $NOT_SET_ANYWHERE/x', "delete sub/e.txt, unknown in ."],
    ['D=a; if x; then D=b; fi; rm "$D"; read E; rm "$E"', "unknown in ., unknown in ., unknown in ."],
    ["kill -0 1; pkill -f x", "kill"],
    ["rm a )", "unknown in ."],
  ])("%j", (text, expected) => expect(shown(text)).toBe(expected));

  test("a link before a slash is followed, as the kernel does", () => {
    symlinkSync(box.deep, `${box.ws}/link`);
    expect(shown("rm -r link link/ link/../e.txt")).toBe("delete link, delete sub/deep, delete sub/e.txt");
  });

  test("a name that is not UTF-8 keeps its bytes", () => {
    writeFileSync(Buffer.from(`${box.ws}/caf\xe9`, "latin1"), "");
    const paths = effectsOf("rm caf* $'caf\\xe9'").map(({ bytes }) => bytes);
    expect(paths).toEqual([`${box.ws}/caf\xe9`, `${box.ws}/caf\xe9`]);
  });
});

describe("where each program runs", () => {
  test.each([
    ["cd sub && rm x; (cd deep; rm y); rm z", "delete sub/x, delete sub/deep/y, delete sub/z"],
    ["chdir sub && rm x; noglob cd deep && rm y", "delete sub/x, delete sub/deep/y"],
    ["cd sub | :; cd sub & rm x", "delete x"],
    ["pushd sub; pushd deep; popd; rm x; cd -; rm y", "delete sub/x, delete sub/deep/y"],
    ["cd nowhere; rm x", "delete x"],
    ["cd nowhere && rm x", ""],
    ["make; cd out && rm x", "unknown in ., delete out/x"],
    ["make; cd out || exit; rm x", "unknown in ., delete out/x"],
    ["make; cd out; rm x", "unknown in ., unknown in ?"],
    ['cd "$(x)" && rm y', "unknown in ., unknown in ?"],
    ["if [ -e a ]; then cd sub; rm x; fi; rm y", "delete sub/x, unknown in ?"],
    ["env -C sub rm x; rm $PWD/y", "delete sub/x, delete y"],
  ])("%j", (text, expected) => expect(shown(text)).toBe(expected));
});

describe("git", () => {
  test.each([
    ["git status; git log -p; git clean -dXn; git stash list; git branch -a; git notes list; git reset -h", ""],
    ["git reset --har", "discard unstaged+staged"],
    ["git reset HEAD~1", "unstage staged, write-history"],
    ["git reset a.txt", "unstage staged a.txt"],
    ["git checkout -- a.txt", "discard unstaged a.txt"],
    ["git checkout main a.txt", "discard unstaged+staged a.txt"],
    ["git checkout -f main", "switch main, discard unstaged+staged"],
    ["git checkout -qBfix main", "switch fix, drop-ref refs/heads/fix"],
    ["git switch --force dev", "switch dev, discard unstaged+staged"],
    ["git switch -", "switch"],
    ["git restore --staged .", "unstage staged ."],
    ["git clean -fdx -e keep sub", "discard untracked+ignored sub"],
    ["git stash -u", "discard unstaged+staged+untracked"],
    ["git stash pop stash@{2}", "take-stash 2"],
    ["git pull --autostash", "change-repository, discard unstaged+staged, write-history"],
    ["git branch -D old; git tag -d v1", "drop-ref refs/heads/old, drop-ref refs/tags/v1"],
    ["git -c a=b -C sub some-alias", "unknown in sub"],
    ["git diff --output=patch", "overwrite patch"],
  ])("%j", (text, expected) => expect(shown(text)).toBe(expected));

  test("every way to aim it at a checkout", () => {
    const tree = box.worktree();
    const ways = [
      `git -C ${tree} commit`,
      `cd ${tree} && "/usr/bin/git" commit`,
      `T=${tree}; git -C "$T" commit`,
      `GIT_DIR=${box.ws}/.git/worktrees/tree git commit`,
      `export GIT_DIR=${tree}/.git; git commit`,
      `env --chdir=${tree} git commit`,
    ];
    expect(ways.map((text) => effectsOf(text)[0].checkouts)).toEqual(ways.map(() => [tree]));
    expect(shown("git worktree remove tree")).toBe("delete ../tree");
  });
});

test("words expand to what bash makes of them", () => {
  // biome-ignore format: one line reads better
  const pieces = ["a", "b", ".txt", "*", "?", "[ab]", "[!a]", "sub/", ".h", "'*'", '"c d"', "\\*", "{a,b}", "{1..3}", "$V", '"$W"', "${V}", "$G", "!"];
  const word = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 4 }).map((parts) => parts.join(""));
  const opening = "V=a; W='c d'; G='*.txt';";
  const touched = (each) => effectsOf(`${opening} touch -- ${each}`).filter(({ kind }) => kind !== "unproven");
  const known = fc.sample(word, 400).filter((each) => touched(each).every(({ path }) => path));
  const script = known.map((each) => `printf '%s\\n' ${each}; echo`).join("\n");
  const answers = box.call(["bash", "-c", `${opening} ${script}`]).stdout.split("\n\n");
  expect(known.length).toBeGreaterThan(200);
  for (const [index, each] of known.entries()) {
    const expected = answers[index].split("\n").map((name) => `${box.ws}/${name}`.replace(/\/$/, ""));
    const found = touched(each).map(({ path }) => path);
    expect(found.sort(), each).toEqual(expected.sort());
  }
});

test("the paths that bash makes of an array or an extended pattern are all among the effects", () => {
  const element = fc.constantFrom(
    "a.txt",
    "'c d.log'",
    "*.txt",
    "sub/*",
    "{a,b}.txt",
    '"$V"',
    "$V",
    "!(a*)",
    "@(sub|b.*)",
  );
  const list = fc.array(element, { maxLength: 3 }).map((elements) => elements.join(" "));
  const use = fc.constantFrom('"${A[@]}"', '"${A[0]}"', '"${A[$I]}"', '"$A"', '"./${A[2]}"');
  const scripts = fc
    .sample(fc.tuple(list, list, use), 200)
    .map(([first, more, word]) => [`V='x y'; I=1; A=(${first}); A+=(${more});`, word]);
  const printing = scripts.map(([opening, word]) => `${opening} printf '%s\\0' ${word}; echo`).join("\n");
  const answers = box.call(["bash", "-O", "extglob", "-c", printing]).stdout.split("\n");
  expect(answers).toHaveLength(scripts.length + 1);
  for (const [index, [opening, word]] of scripts.entries()) {
    const names = answers[index].split("\0").filter((name) => name !== "" && name !== "./");
    const found = effectsOf(`${opening} touch -- ${word}`).map(({ path }) => path);
    expect(found, opening + word).toEqual(expect.arrayContaining(names.map((name) => resolve(box.ws, name))));
  }
});

test("the shortcut past the parser never hides an effect or a cd", () => {
  // biome-ignore format: one line reads better
  const pieces = [" ", " ", "rm a", "cd sub", "git stash", ";", "&", "|", "\n", "\r", "\t", ">", "<", "$", "(", ")", "`", "'", '"', "\\", "{", "}", "#", "=", "-v", "!", "*"];
  const text = fc.tuple(fc.constantFrom(...READ_ONLY_PROGRAMS), fc.array(fc.constantFrom(...pieces), { maxLength: 5 }));
  let skipped = 0;
  fc.assert(
    fc.property(text, ([name, rest]) => {
      const command = parseCommand(`${name} ${rest.join("")}`);
      // The shell runs nothing of one line that it cannot parse.
      if (!isLoneReadOnlyProgram(command.text) || command.script === null) return;
      skipped++;
      expect(command.effectsFrom(box.ws)).toEqual([]);
      expect(command.script.commands.length).toBe(1);
    }),
    { numRuns: 3000 },
  );
  expect(skipped).toBeGreaterThan(300);
});

test.each([
  ["a value that doubles", `A=x; ${"A=$A$A; ".repeat(60)}rm $A`],
  ["braces", `rm ${"{a,b}".repeat(60)}`],
  ["an array that doubles", `a=(x); ${'a+=("${a[@]}"); '.repeat(60)}rm "\${a[@]}"`],
  ["an array in a loop", "a=({1..9999}); for i in {1..9999}; do rm $a; done"],
  ["loops", `${"for i in {1..999}; do ".repeat(6)}rm $x;${" done;".repeat(6)}`],
  ["substitutions", `rm ${"$(".repeat(2000)}${")".repeat(2000)}`],
  ["a path that grows", `make; ${"cd a && ".repeat(5000)}rm x`],
])("what multiplies past a limit is unknown: %s", (_, text) => {
  expect(effectsOf(text).map(({ kind }) => kind)).toContain("unknown");
});
