import { Options } from "./invocation.ts";
import type { Argument } from "./words.ts";

// Tells a git command's options from its operands.

const PATH_OPTIONS = "--pathspec-from-file -U --unified --inter-hunk-context";
const MERGE_OPTIONS = "-X --strategy --strategy-option --cleanup";
const FETCH_OPTIONS = "-o --server-option --upload-pack --depth --deepen --shallow-since --shallow-exclude --refmap";

/** The options that take the next word as their value, as `git COMMAND --help-all` lists them in git 2.56. */
const VALUED: Record<string, string> = {
  add: `--chmod ${PATH_OPTIONS}`,
  branch: "-u --set-upstream-to --format --sort --points-at",
  checkout: `-b -B --orphan --conflict ${PATH_OPTIONS}`,
  "checkout-index": "--prefix --stage",
  clean: "-e --exclude",
  clone:
    "-b -c -u -j --branch --config --origin --jobs --filter --reference --reference-if-able --template " +
    `--separate-git-dir --bundle-uri --revision --ref-format ${FETCH_OPTIONS}`,
  commit:
    "-m -F -C -c -t --message --file --reuse-message --reedit-message --template --author --date --fixup --squash " +
    `--trailer --cleanup ${PATH_OPTIONS}`,
  config: "-f --file --blob -t --type --default --comment --value --url",
  fetch: `-j --jobs --filter ${FETCH_OPTIONS}`,
  init: "-b --initial-branch --template --object-format --ref-format --separate-git-dir",
  merge: `-m -F -s --message --file --into-name ${MERGE_OPTIONS}`,
  pull: `-s ${MERGE_OPTIONS} ${FETCH_OPTIONS}`,
  push: "-o --push-option --repo --receive-pack --exec --recurse-submodules",
  "read-tree": "--prefix --index-output",
  rebase: `-s -x -C --onto --exec --whitespace --empty --trailer ${MERGE_OPTIONS}`,
  reset: PATH_OPTIONS,
  restore: `-s --source --conflict ${PATH_OPTIONS}`,
  rm: PATH_OPTIONS,
  stash: `-m --message ${PATH_OPTIONS}`,
  switch: "-c -C --create --force-create --orphan --conflict",
  "symbolic-ref": "-m",
  tag: "-m -F -u --message --file --local-user --trailer --cleanup --format --sort",
  "update-ref": "-m",
  worktree: "-b -B --reason",
};

export function optionsOf(verb: Argument, args: Argument[]): Options {
  // The `-u` and `-S` of `git commit` take a value only when it is joined to them, as in `-uall`.
  const words =
    verb === "commit" ? args.map((word) => word?.replace(/^(-[a-z]*?[uS]).+$/s, withoutJoinedValue) ?? null) : args;
  return new Options(words, verb !== null && Object.hasOwn(VALUED, verb) ? VALUED[verb] : "");
}

/** Cuts `-uall` to `-u`. After an option with a value, as in `-mfixup`, the letters are that value, and stay. */
function withoutJoinedValue(word: string, flags: string): string {
  return /[mct]/.test(flags) ? word : flags;
}
