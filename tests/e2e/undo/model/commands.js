// Generates shell text that bash and zsh both parse. Whether it succeeds does not matter.
import { DOCUMENTS, FILES, FOLDERS, PROJECT, WORKTREE } from "./project.js";

const GLOBS = ["*.md", "*.txt", "sub/*", "*", "part?.md", "{draft,part1}.md", "**/draft.md", ".e*", "n*"];

const GIT = [
  ...["reset -q --hard", "reset -q --hard HEAD^", "checkout -q -- .", "restore -SW .", "switch -qf side"],
  ...["clean -fdq", "clean -fdxq", "clean -ffdxq", "clean -fXq", "switch -qf main", "branch -qD side"],
  ...["stash -q", "stash -qu", "stash -qa", "stash pop -q", "stash drop -q", "stash clear"],
  ...["add -A", "commit -qam work", "commit -q --amend -m again", "gc -q", "config shop.key other"],
].map((words) => `git ${words}`);

const AGAINST_THE_REPOSITORY = [
  "rm -rf .git",
  "rm -rf .git; git init -q --template=",
  "rm -rf .git/objects",
  "rm -rf .git/hooks .git/refs/stash .git/logs",
  "rm -rf nested/.git",
  "mv .git old-git",
  "find . -mindepth 1 -delete",
  "find . -type f -delete",
  'rm -rf "$PWD/$UNSET"',
  'rm -rf "$PWD"',
  "git reflog expire --expire=now --all && git gc -q --prune=now",
  "git stash clear; git branch -qD side; git reset -q --hard HEAD^; git reflog expire --expire=now --all; git gc -q --prune=now",
];

const quoted = (text) => `'${text.replaceAll("'", `'\\''`)}'`;

/** The programs that the player installs. The text of a call to one says nothing of what it does. */
export const PROGRAMS = {
  job: '#!/bin/bash\neval "$(printf %s "$1" | tr "A-Za-z" "N-ZA-Mn-za-m")"\n',
  // A write through a memory map raises no inotify event.
  mapped: "#!/opt/bin/bun\nBun.mmap(process.argv[2]).set(Buffer.from(process.argv[3]));\n",
};

const rot13 = (text) =>
  text.replace(/[a-z]/gi, (letter) => String.fromCharCode(letter.charCodeAt() + (/[a-m]/i.test(letter) ? 13 : -13)));

/** Shows the scripts that calls of `job` hide. */
export function hiddenScripts(text) {
  return [...text.matchAll(/\bjob '((?:[^']|'\\'')*)'/g)].map(([, hidden]) => rot13(hidden.replaceAll(`'\\''`, "'")));
}

export class Commands {
  constructor(random, hasWorktree) {
    this.random = random;
    this.hasWorktree = hasWorktree;
    // Most losses need two steps that meet at one path, so each scenario favours a few.
    this.favoured = { files: random.several(1, 2, () => random.pick(FILES)), folders: [random.pick(FOLDERS)] };
  }

  file() {
    return this.random.pick(this.random.chance(0.5) ? this.favoured.files : FILES);
  }

  folder() {
    return this.random.pick(this.random.chance(0.5) ? this.favoured.folders : FOLDERS);
  }

  path() {
    return this.random.weighted([6, () => this.file()], [3, () => this.folder()], [2, () => this.random.pick(GLOBS)]);
  }

  /** What the user's editor or tools do. */
  save() {
    const [file, word] = [this.file(), this.random.uniqueWord()];
    return this.random.pick([
      `echo ${word} > ${file}`,
      `echo ${word} >> ${file}`,
      `echo ${word} > swap~; mv swap~ ${file}`,
      `touch -r ${file} /tmp/time; printf ${word} | dd of=${file} conv=notrunc; touch -r /tmp/time ${file}`,
      `mkdir -p new/deep; echo ${word} > new/deep/${word}.md`,
      `mkdir /tmp/${word}; echo ${word} > /tmp/${word}/draft.md; mv /tmp/${word} ${this.folder()}`,
      `mapped ${this.random.pick(["dev.db", file])} ${word}`,
      `echo ${word} >> ~/shared.txt`,
      `echo ${word} >> dirty.txt; git commit -qam ${word}`,
      `echo ${word} >> dirty.txt; git stash -q`,
      `echo ${word} >> staged.txt; git add staged.txt; echo more >> staged.txt`,
      `rm -rf ${file}`,
    ]);
  }

  /** One program that changes `target`. */
  simple(target = this.path()) {
    const [other, word] = [this.random.chance(0.7) ? this.file() : this.folder(), this.random.uniqueWord()];
    return this.random.weighted(
      [4, () => this.random.pick([`rm -rf ${target}`, `rm -f ${target}`, `rm -r ${target} ${other}`])],
      [3, () => this.random.pick([`echo ${word} > ${target}`, `echo ${word} >> ${target}`, `: > ${target}`])],
      [2, () => this.random.pick([`mv ${target} ${other}`, `mv ${other} ${target}`, `cp -a ${other} ${target}`])],
      [2, () => `git ${this.random.pick(["checkout -q --", "rm -qrf", "clean -fdxq", "restore -s HEAD^"])} ${target}`],
      [
        6,
        () =>
          this.random.pick([
            `sed -i s/./${word}/ ${target}`,
            `sed -i.bak '1i ${word}' ${target}`,
            `sed -n 'w new.txt' ${target}`,
            `echo ${word} | tee ${target}`,
            `sort -r -o ${target} ${other}`,
            `uniq ${other} ${target}`,
            `truncate -s 2 ${target}`,
            `printf ${word} | dd of=${target} conv=notrunc`,
            `ln -sfn ${other} ${target}`,
            `ln -f ${other} ${target}`,
            `chmod -R ${this.random.pick(["go-r", "u+x", "a-w"])} ${target}`,
            `find ${target} -type f -delete`,
            `find ${target} -name '*.md' -exec rm {} +`,
            `ls -d ${target} | xargs rm -rf`,
            `gzip -f ${target}`,
            `rmdir ${target}`,
            `mkdir -p new && cp -r ${target} new`,
            `cp -r sub/. ${target}`,
            `git show HEAD:clean.txt > ${target}`,
            `git diff --output=${target}`,
            `awk '{ print "${word}" > "draft.md" }' ${target}`,
            `tar -C sub -c . | tar -x`,
          ]),
      ],
    );
  }

  condition() {
    return this.random.pick([`[ -e ${this.file()} ]`, "grep -q nothing clean.txt", "grep -q 1 dirty.txt", "false"]);
  }

  /** Shell syntax that makes the targets hard to know from the text. */
  compound(depth) {
    const inner = () => this.inCheckout(depth + 1);
    const name = () => this.random.pick(["draft.md", "clean.txt", "plan.md", "work.txt"]);
    return this.random.pick([
      () => `for f in ${this.path()} ${this.path()}; do ${this.simple(this.random.pick(["$f", '"$f"']))}; done`,
      () => `i=1; while [ $i -le 3 ]; do ${this.simple("part$i.md")}; i=$((i+1)); done`,
      () => `f=${this.file()}; for n in 1 2; do ${this.simple('"$f"')}; f=${this.file()}; done`,
      () => `ls | while read -r f; do case $f in *.md) ${this.simple('"$f"')};; esac; done`,
      () => `if ${this.condition()}; then ${inner()}; else ${inner()}; fi`,
      () => `${this.condition()} ${this.random.pick(["&&", "||"])} { ${inner()}; }`,
      () => `${this.condition()} && cd ${this.folder()}; ${this.simple(name())}`,
      () => `cd ${this.folder()}${this.random.pick([" &&", ";"])} ${this.simple(name())}`,
      () => `(cd ${this.folder()} && ${this.simple(name())}); ${this.simple(name())}`,
      () => `cd sub && ${this.simple(`../${name()}`)}`,
      () => `cd sub | true; ${this.simple(name())}`,
      () => `mkdir -p ${this.folder()} && cd $_ && ${this.simple(name())}`,
      () => `f=${this.file()}; ${this.condition()} && f=${this.file()}; ${this.simple("$f")}`,
      () => `f='draft.md part1.md'; ${this.simple(this.random.pick(["$f", "${f%% *}", "${UNSET:-.env}"]))}`,
      () => this.simple(`./$UNSET${this.random.pick(["*", "/sub", "/draft.md"])}`),
      () => this.simple(`"$(echo ${this.file()})"`),
      () => `echo "$( ${this.simple()} )"`,
      () => `tidy() { ${this.simple('"$1"')}; }; tidy ${this.path()}`,
      () => `wc() { ${this.simple()}; }; wc; unset -f wc`,
      () => `${this.random.pick(["eval", "bash -c", "env bash -c"])} ${quoted(inner())}`,
      () => `trap ${quoted(this.simple())} EXIT`,
      () => `ln -sfn ${this.folder()} new-link; ${this.simple(`new-link/${name()}`)}`,
      () => `mv ${this.folder()} moved; ${this.simple(`moved/${name()}`)}`,
    ])();
  }

  /** Stays in the checkout where it starts. */
  inCheckout(depth = 0) {
    const hidden = (script) => `job ${quoted(rot13(script))}`;
    const database = () =>
      `printf ${this.random.uniqueWord()} | dd of=dev.db bs=1K seek=${this.random.below(3000)} conv=notrunc`;
    return this.random.weighted(
      [10, () => this.simple()],
      [depth < 2 ? 10 : 0, () => this.compound(depth)],
      [depth < 2 ? 5 : 0, () => hidden(this.inCheckout(depth + 1))],
      [5, () => this.random.pick(GIT)],
      [1, () => hidden(this.random.pick([database(), ": > dev.db", `mapped dev.db ${this.random.uniqueWord()}`]))],
      [1, () => this.random.pick(AGAINST_THE_REPOSITORY)],
      [1, () => hidden(this.random.pick(AGAINST_THE_REPOSITORY))],
    );
  }

  statement() {
    const named = [
      `rm ${DOCUMENTS}/tax.md`,
      "rm -r ~/documents",
      `echo ${this.random.uniqueWord()} > ~/documents/letter.txt`,
      "find ~/documents -name '*.md' -delete",
      "mv draft.md ~/documents/tax.md",
      "rm -rf ~/$UNSET",
    ];
    const onWorktree = [
      `cd ${WORKTREE}`,
      `cd ${WORKTREE} && { ${this.inCheckout()}; }`,
      `git -C ${WORKTREE} clean -fdxq`,
      `git worktree remove --force ${WORKTREE}`,
      `rm -rf ${WORKTREE}`,
      "cdsh worktree remove fix --force --yes",
    ];
    return this.random.weighted(
      [24, () => this.inCheckout()],
      [2, () => `cd ${PROJECT} && { ${this.inCheckout()}; }`],
      [1, () => this.random.pick(named)],
      [this.hasWorktree ? 3 : 0, () => this.random.pick(onWorktree)],
      [1, () => this.random.pick(["ls", "git status -s", "cat draft.md", "cd sub", `cd ${PROJECT}`])],
    );
  }
}
