import { beforeEach, expect, test } from "bun:test";
import {
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname } from "node:path";
import fc from "fast-check";
import { parseCommand } from "../../src/script/parsed-command.ts";
import { isWithin } from "../../src/system/paths.ts";
import { toBytes } from "../../src/system/text.ts";
import { Scratch } from "../support/scratch.js";

let box;
beforeEach(() => {
  box = new Scratch();
});

const FILES = [
  "a.md",
  "b.md",
  "my notes.md",
  "part1.md",
  "part2.md",
  "sub/a.md",
  "sub/deep/a.md",
  "sub/deep/b.md",
  "dir/a.md",
];
const LINKS = { link: "sub/deep", "alias.md": "sub/a.md", "dir/b.md": "../part1.md" };

function fill(folder) {
  for (const name of FILES) {
    mkdirSync(dirname(`${folder}/${name}`), { recursive: true });
    writeFileSync(`${folder}/${name}`, `x ${name}\n`);
  }
  for (const [name, target] of Object.entries(LINKS)) symlinkSync(target, `${folder}/${name}`);
}

const isProven = (effects) => effects.every(({ kind }) => kind !== "unknown" && kind !== "unproven");

test.each([
  "rm -f a.md 'my notes.md' && echo \"$X $(date)\" >> ~/log",
  "cd sub && sed -i 's/a/b/' a.md; rm a.md",
  "mkdir -p new && cd new && cat > f <<END\n$X\nEND",
  "set -euo pipefail; if [ -e a.md ]; then cp a.md c.md; fi; (cd sub && rm a.md); mv b.md dir",
  "sed -i '3a\\\n  w = 1' a.md; sed -i '/x/i new; w x' a.md; sed -i -e '1c\\' -e text a.md; sed -i '1{s/[/]/b/2;y/a/b/}' a.md",
  'for f in *.md sub/*; do echo $f; sed -n 1,5p "$f"; git log -1 -- $f; done',
  "i=0; while [ $i -lt 3 ]; do cat part$i.md; i=$((i+1)); done",
  "cd \"$X\" && ls; grep -q x a.md && cd sub; cat a.md | awk 'NR>1 || $2>3 {print $1}'",
  "gh pr view 1 --json title | jq .; gh api repos/a/b; gh run list; PAGER=cat git log",
  "find . -name '*.md' -exec grep -l x {} + | xargs wc -l; bash -c 'ls; pwd'",
])("proven: %j", (text) => {
  fill(box.ws);
  expect(
    parseCommand(toBytes(text))
      .effectsFrom(box.ws)
      .filter((each) => !isProven([each])),
  ).toEqual([]);
});

test.each([
  "for f in a.md; do rm $f; done",
  "rm *.md",
  "grep -q x a.md && cd sub; rm a.md",
  "rm -r sub; cd sub; rm a.md",
  "! cd nowhere && rm a.md",
  "X=; false && X=; rm $X",
  "false && rm() { :; }; rm a.md",
  "ln -s a.md l; echo > l",
  "cp -r sub/deep/. dir",
  "rmdir -p sub/deep",
  "PATH=.:$PATH ls",
  "GIT_EXTERNAL_DIFF=./x git diff",
  "git -c diff.external=./x diff",
  "for f in a.md; do while :; do sed -n 1d $f a.md; f=-i; done; done",
  "sed -n 1p $(cat options) a.md",
  "sed 's/[/]/x/w out' a.md",
  "sed -e '1a x' -e 'w out' a.md",
  "awk '{print > \"out\"}' a.md",
  "echo x >! a.md",
  "ls *(e:'rm a.md':)",
  "cat < a.md > /dev/stdin",
  "time -o out ls; command time -o out ls",
  "curl --etag-save out localhost",
  "gh run download 1",
  "/opt/tools/cat a.md",
])("not proven: %j", (text) => {
  fill(box.ws);
  expect(isProven(parseCommand(toBytes(text)).effectsFrom(box.ws))).toBe(false);
});

const pick = (...choices) => fc.constantFrom(...choices);
const often = (common, rare) => fc.oneof({ arbitrary: common, weight: 12 }, { arbitrary: rare, weight: 1 });
const template = (templates, ...holes) =>
  fc.tuple(pick(...templates), ...holes).map(([text, ...words]) => text.replace(/%(\d)/g, (_, at) => words[at]));

// biome-ignore format: one line for each kind of word
const word = often(
  pick("a.md", "b.md", "'my notes.md'", "sub", "sub/", "dir", "dir/", "deep", "link", "link/", "link/a.md", "link/../a.md", "alias.md", "dir/b.md", "new", "new/a.md", "../a.md", "sub/.", "~/a.md"),
  pick("$f", '"$f"', "$_", "part$i.md", "*.md", "sub/*", "$V", "${V:-b.md}", "{a,b}.md", "$(echo a.md)", "$PWD/a.md", "part<1-2>.md", "**/a.md", "$1"),
);
// biome-ignore format: grouped by what they do
const simple = template(
  [
    "rm %0", "rm -rf %0", "rmdir %0", "echo y > %0", "echo y >> %0", "echo y >| %0", "echo y >! %0", "echo y | tee %0", "mkdir %0", "mkdir -p %0", "touch %0",
    "cp %0 %1", "cp -r %0 %1", "mv %0 %1", "ln -s %0 %1", "ln -sf %0 %1", "chmod 700 %0", "truncate -s0 %0", "sort -o %0 %1", "uniq %0 %1", "dd if=%0 of=%1",
    "sed -i s/x/y/ %0", "sed -i.bak '1a new' %0", "sed -n $o 1d %0", "cat %0", "grep -q x %0", "true", "false", "set -e", "exit",
    "cd %0", "cd %0", "cd sub", "cd sub", "cd ..", "cd -", "command cd %0", "pushd %0", "popd",
    "f=%0", "V=%0", "o=-i", "i=$((i+1))", "HOME=sub", "read f", "set -- %0",
  ],
  word,
  word,
);
// biome-ignore format: grouped by what they do
const { script } = fc.letrec((tie) => ({
  script: fc.oneof({ maxDepth: 2 }, simple, tie("list"), tie("list"), tie("compound")),
  list: template(["%0; %1", "%0; %1", "%0 && %1", "%0 && %1", "%0 || %1", "%0 && %1; %2", "%0; %1; %2"], tie("script"), tie("script"), simple),
  compound: template(
    [
      "(%0); %1", "{ %0; }; %1", "if %2; then %0; else %1; fi", "! %2 && %0", "true | %2; %0", "echo $( %0 ); %1", "case x in x) %0;; esac; %1",
      "for f in *.md; do %0; done", "for f in a.md sub; do %0; done", "i=1; for n in 1 2; do %0; i=2; done", "n=0; while [ $n -lt 2 ]; do %0; n=$((n+1)); done",
      "g() { %0; }; %1; g",
    ],
    tie("script"),
    tie("script"),
    simple,
  ),
}));

function contents(folder, found = new Map()) {
  for (const name of readdirSync(folder)) {
    const path = `${folder}/${name}`;
    const status = lstatSync(path);
    found.set(
      path,
      `${status.mode} ${status.isSymbolicLink() ? readlinkSync(path) : status.isFile() ? readFileSync(path) : ""}`,
    );
    if (status.isDirectory()) contents(path, found);
  }
  return found;
}

/** With the links of the folders that exist followed. */
function inRealFolder(path) {
  return `${real(dirname(path))}/${basename(path)}`;
}

function real(path) {
  try {
    return realpathSync(path);
  } catch {
    return inRealFolder(path);
  }
}

const SHELLS = ["bash", "zsh"].filter((name) => Bun.which(name));
const SCRIPTS = Number(process.env.CDSH_TEST_SCRIPTS ?? 600);

test.skipIf(!Bun.which("bwrap")).each(SHELLS)(
  "in %s, a proven script changes only what it names [slow]",
  (shell) => {
    const seed = Number(process.env.CDSH_TEST_SEED ?? 1);
    const home = process.env.HOME;
    const runs = [];
    // Deep enough that no `..` of a script leaves its own folder.
    const place = (root) => `${root}/${"up/".repeat(6)}ws`;
    for (const text of fc.sample(script, { numRuns: SCRIPTS, seed })) {
      const root = `${box.root}/runs/${runs.length}`;
      const ws = place(root);
      if (!lstatSync(root, { throwIfNoEntry: false })) fill(ws);
      process.env.HOME = `${ws}/dir`;
      const effects = parseCommand(toBytes(text)).effectsFrom(ws);
      process.env.HOME = home;
      if (!isProven(effects)) continue;
      const named = effects.flatMap(({ kind, path }) =>
        kind === "write" ? [inRealFolder(path), real(path)] : inRealFolder(path),
      );
      writeFileSync(`${root}.sh`, text);
      runs.push({ text, root, named, before: contents(root) });
    }
    const each = `for f in ${box.root}/runs/*.sh; do cd ${place("${f%.sh}")} && HOME=$PWD/dir ${shell} -c "$(cat $f)"; done`;
    const jail = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--bind", box.root, box.root, "--unshare-all"];
    box.call([...jail, "sh", "-c", `${each} >/dev/null 2>&1`]);

    let changing = 0;
    for (const { text, root, named, before } of runs) {
      const after = contents(root);
      const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
        (path) => before.get(path) !== after.get(path),
      );
      // `mkdir -p` also makes the missing folders above what it names.
      const isNamed = (path) =>
        named.some((name) => isWithin(path, name) || (!before.has(path) && isWithin(name, path)));
      expect(
        changed.filter((path) => !isNamed(path)),
        `seed ${seed}: ${text}`,
      ).toEqual([]);
      changing += Number(changed.length > 0);
      rmSync(root, { recursive: true });
    }
    expect(changing).toBeGreaterThan(SCRIPTS / 30);
  },
  120_000,
);
