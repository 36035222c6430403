import { Options } from "./invocation.ts";
import type { Argument } from "./words.ts";

// Tells a git command's options from its operands.

const OF_PATHS = "--pathspec-from-file -U --unified --inter-hunk-context";
const OF_MERGES = "-X --strategy --strategy-option --cleanup";
const OF_FETCHES = "-o --server-option --upload-pack --depth --deepen --shallow-since --shallow-exclude --refmap";

/** The options that take the next word as their value, as `git COMMAND --help-all` lists them in git 2.56. */
const VALUED: Record<string, string> = {
  add: `--chmod ${OF_PATHS}`,
  branch: "-u --set-upstream-to --format --sort --points-at",
  checkout: `-b -B --orphan --conflict ${OF_PATHS}`,
  "checkout-index": "--prefix --stage",
  clean: "-e --exclude",
  clone: `-b -c -u -j --branch --config --origin --jobs --filter --reference --template ${OF_FETCHES}`,
  commit:
    "-m -F -C -c -t --message --file --reuse-message --reedit-message --template --author --date --fixup --squash " +
    `--trailer --cleanup ${OF_PATHS}`,
  config: "-f --file --blob -t --type --default --comment --value --url",
  fetch: `-j --jobs --filter ${OF_FETCHES}`,
  init: "-b --initial-branch --template --object-format --ref-format --separate-git-dir",
  merge: `-m -F -s --message --file --into-name ${OF_MERGES}`,
  pull: `-s ${OF_MERGES} ${OF_FETCHES}`,
  push: "-o --push-option --repo --receive-pack --exec --recurse-submodules",
  "read-tree": "--prefix --index-output",
  rebase: `-s -x -C --onto --exec --whitespace --empty --trailer ${OF_MERGES}`,
  reset: OF_PATHS,
  restore: `-s --source --conflict ${OF_PATHS}`,
  rm: OF_PATHS,
  stash: `-m --message ${OF_PATHS}`,
  switch: "-c -C --create --force-create --orphan --conflict",
  "symbolic-ref": "-m",
  tag: "-m -F -u --message --file --local-user --trailer --cleanup --format --sort",
  "update-ref": "-m",
  worktree: "-b -B --reason",
};

export function optionsOf(verb: Argument, args: Argument[]): Options {
  // The `-u` and `-S` of `git commit` take a value only when it is joined to them, as in `-uall`.
  const words =
    verb === "commit" ? args.map((word) => word?.replace(/^(-[a-z]*?[uS])\w+$/, withoutMessage) ?? null) : args;
  return new Options(words, verb !== null && Object.hasOwn(VALUED, verb) ? VALUED[verb] : "");
}

function withoutMessage(word: string, flags: string): string {
  return flags.includes("m") ? word : flags;
}
