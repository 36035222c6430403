// The files that a scenario starts with, as the user's own commands.
import { SANDBOX_HOME } from "../../../support/sandbox.js";

export const PROJECT = `${SANDBOX_HOME}/shop`;
export const WORKTREE = `${SANDBOX_HOME}/fix`;
/** In no checkout, so a call is covered there only for what it names. */
export const DOCUMENTS = `${SANDBOX_HOME}/documents`;

/** Shell words. Some name nothing until a call makes it. */
export const FILES = [
  ..."clean.txt dirty.txt staged.txt draft.md .env run.sh dev.db part1.md part2.md part3.md new.txt".split(" "),
  ..."sub/clean.txt sub/draft.md sub/deep/draft.md notes/plan.md data/rows.csv nested/work.txt".split(" "),
  ..."link dangling folder-link/draft.md twin.txt shared.txt .gitignore".split(" "),
  ...["'my notes.md'", "./-rf", "$'odd/line\\nbreak'", "$'odd/caf\\xe9'", "'odd/[a]*'", "odd/naïve"],
];
export const FOLDERS = "sub sub/deep notes notes/empty data odd nested folder-link new".split(" ");

const COMMITTED = [
  `mkdir -p ${PROJECT}/sub/deep ${DOCUMENTS}; cd ${PROJECT}; git init -q -b main --template=`,
  "printf '%s\\n' .env '*.db' data/ node_modules/ > .gitignore",
  'for f in clean.txt dirty.txt staged.txt sub/clean.txt; do seq -f "$f %g" 9 > $f; done',
  "git add -A; git commit -qm first; echo second >> clean.txt; git commit -qam second",
].join("\n");

/** `[share of the scenarios that have it, command]` */
const PARTS = [
  // A small checkout is scanned whole, and only a larger one is watched.
  [
    0.3,
    "mkdir many; seq 600 | split -l1 - many/; git add many; git commit -qm many; git commit -q --allow-empty -m top",
  ],
  [0.5, "echo stashed >> dirty.txt; git stash -q; echo again >> dirty.txt; git stash -q"],
  [0.4, "git switch -qc side; echo side > side.txt; git add side.txt; git commit -qm side; git switch -q main"],
  [0.3, "git gc -q"],
  [0.3, "mkdir .git/hooks; echo '# hook' > .git/hooks/pre-push; chmod +x .git/hooks/*; git config shop.key value"],
  [0.1, "echo '*.txt text eol=crlf' > .gitattributes; rm clean.txt; git checkout -q clean.txt"],
  [0.1, "git update-index --assume-unchanged sub/clean.txt; echo hidden >> sub/clean.txt"],
  [0.9, "echo unsaved >> dirty.txt"],
  [0.6, "echo staged >> staged.txt; git add staged.txt; echo later >> staged.txt"],
  [0.9, "for f in draft.md sub/draft.md sub/deep/draft.md part{1,2,3}.md; do echo $f > $f; done"],
  [0.8, "mkdir -p notes/empty; printf 'plan\\r\\nno newline' > notes/plan.md; chmod 700 notes/empty"],
  [0.8, "echo KEY=dummy > .env; chmod 600 .env; mkdir data; echo 1,2 > data/rows.csv"],
  [0.4, "head -c 3M /dev/urandom > dev.db"],
  [0.2, "mkdir -p node_modules/left-pad; echo module > node_modules/left-pad/index.js"],
  [0.5, "echo 'echo run' > run.sh; chmod 755 run.sh"],
  [0.6, "ln -s draft.md link; ln -s nowhere dangling; ln -s sub folder-link"],
  [0.4, "ln dirty.txt twin.txt"],
  [0.3, `echo shared > shared.txt; ln shared.txt ${SANDBOX_HOME}/shared.txt`],
  [0.6, "echo spaced > 'my notes.md'; echo dash > ./-rf"],
  [0.5, `mkdir odd; for f in $'line\\nbreak' $'caf\\xe9' '[a]*' naïve; do echo "$f" > "odd/$f"; done`],
  [
    0.4,
    "git init -q --template= nested; cd nested; echo inner > work.txt; git add -A; git commit -qm inner; echo more >> work.txt",
  ],
  [0.5, `echo tax > ${DOCUMENTS}/tax.md; echo letter > ${DOCUMENTS}/letter.txt`],
];

export function projectSteps(random, hasWorktree) {
  const worktree = `git worktree add -q -b fix ${WORKTREE}; cd ${WORKTREE}; for f in dirty.txt draft.md sub/draft.md .env; do echo fix $f >> $f; done`;
  const parts = PARTS.filter(([share]) => random.chance(share)).map(([, command]) => command);
  return [COMMITTED, ...parts, ...(hasWorktree ? [worktree] : [])].map((command) => ({ do: "user", command }));
}
