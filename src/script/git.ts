import { findCheckout } from "../checkout/checkout.ts";
import { checkoutOfGitDirectory, checkoutsOf } from "../checkout/repository.ts";
import { realPath, stat } from "../system/files.ts";
import { basename } from "../system/paths.ts";
import { toBytes, toText } from "../system/text.ts";
import type { Action, GitAction, Uncommitted } from "./effects.ts";
import { type Invocation, Options, pathFrom, UNKNOWN } from "./invocation.ts";
import { deletes, writes } from "./programs.ts";
import type { Argument } from "./words.ts";

// The one table of what git's commands do. One that is not listed, such as an alias, may do anything.

export interface GitRun {
  /** As a message names it. */
  program: string;
  /** After `-C`. */
  directory: string | null;
  actions: Action[];
}

type Rule = (options: Options, directory: string | null) => (Action | GitAction)[];

const CHANGES_FILES: GitAction = { kind: "change-checkout", changesFiles: true };
const CHANGES_INDEX: GitAction = { kind: "change-checkout", changesFiles: false };
const MAY_SWITCH: GitAction = { ...CHANGES_FILES, maySwitch: true };
const WRITES_HISTORY: GitAction = { kind: "write-history" };
const SWITCHES: GitAction = { kind: "switch", to: [] };
const TRACKED: Uncommitted[] = ["unstaged", "staged"];

/** They change no checkout and drop no commit. */
const HARMLESS =
  "annotate blame cat-file check-attr check-ignore check-mailmap check-ref-format cherry commit-tree config " +
  "count-objects describe diff diff-files diff-index diff-tree fetch for-each-ref fsck gc grep hash-object help log " +
  "ls-files ls-remote ls-tree merge-base merge-tree mktree name-rev notes patch-id push range-diff reflog remote " +
  "rev-list rev-parse shortlog show show-branch show-ref status var verify-commit verify-tag version whatchanged " +
  "write-tree";
/** They make new files, and change no checkout that exists. */
const MAKE_FILES = "archive bundle clone format-patch init";
const GROUPS = ["stash", "worktree", "submodule", "bisect"];

/** The options that take a value. */
const VALUED: Record<string, string> = {
  branch: "-u --format --sort --points-at",
  checkout: "-b -B --orphan --conflict --pathspec-from-file",
  clean: "-e --exclude",
  commit: "-m -F -C -c -t --message --file --author --date --fixup --squash --trailer",
  merge: "-m -F -s -X --strategy --strategy-option",
  rebase: "-s -X -x --onto --strategy --strategy-option --exec",
  restore: "-s --source --pathspec-from-file",
  stash: "-m --message --pathspec-from-file",
  switch: "-c -C --create --force-create --orphan",
  tag: "-m -F -u --message --file --format --sort",
  "update-ref": "-m",
};

const RULES: Record<string, Rule> = {
  add: (options) => (options.has("-n --dry-run") ? [] : [CHANGES_INDEX]),
  "update-index": () => [CHANGES_INDEX],
  apply: (options) => (options.has("--check --stat --numstat") && !options.has("--apply") ? [] : [CHANGES_FILES]),
  mv: (options) => (options.has("-n --dry-run") ? [] : [CHANGES_FILES]),
  am: writesHistory,
  "cherry-pick": writesHistory,
  // Its hooks may change files.
  commit: writesHistory,
  merge: writesHistory,
  revert: writesHistory,
  pull: (options) => [MAY_SWITCH, ...writesHistory(options).slice(1)],
  rebase(options) {
    const branch = options.operands.slice(options.has("--root") ? 0 : 1);
    return [MAY_SWITCH, ...(branch.length > 0 ? [switchTo(branch)] : []), ...writesHistory(options).slice(1)];
  },
  bisect: ({ operands: [action] }) =>
    /^(log|view|visualize|terms)$/.test(action ?? "") ? [] : [MAY_SWITCH, ...(action === "start" ? [SWITCHES] : [])],
  checkout,
  switch: (options) => switches(options, "-c -C --create --orphan", "-C"),
  reset,
  restore(options) {
    const of: Uncommitted[] = options.has("-S --staged")
      ? options.has("-W --worktree")
        ? TRACKED
        : ["staged"]
      : ["unstaged"];
    // Unstaging leaves every file as it is.
    return of.includes("unstaged") ? [CHANGES_FILES, discard(of, options.operands)] : [CHANGES_INDEX];
  },
  clean(options) {
    const of: Uncommitted[] = options.has("-X")
      ? ["ignored"]
      : options.has("-x")
        ? ["untracked", "ignored"]
        : ["untracked"];
    return options.has("-n --dry-run")
      ? []
      : [CHANGES_FILES, discard(of, options.operands.length > 0 ? options.operands : ["."])];
  },
  rm(options) {
    if (options.has("-n --dry-run")) return [];
    if (options.has("--cached")) return [CHANGES_INDEX];
    return [CHANGES_FILES, ...(options.has("-f --force") ? [discard(TRACKED, options.operands)] : [])];
  },
  "read-tree": (options) => (options.has("-u") ? [CHANGES_FILES, discard(TRACKED, [])] : [CHANGES_INDEX]),
  "checkout-index": (options) => [
    CHANGES_FILES,
    ...(options.has("-f --force") ? [discard(["unstaged"], options.operands)] : []),
  ],
  stash,
  branch(options) {
    const { operands } = options;
    if (options.has("-m -M --move"))
      return [
        CHANGES_INDEX,
        ...(operands.length < 2 ? [SWITCHES] : []),
        ...operands.map((name) => dropRef("heads", name)),
      ];
    const dropped = options.has("-d -D --delete") ? operands : options.has("-f --force") ? operands.slice(0, 1) : [];
    return dropped.map((name) => dropRef(options.has("-r --remotes") ? "remotes" : "heads", name));
  },
  tag: (options) =>
    (options.has("-d --delete") ? options.operands : options.has("-f --force") ? options.operands.slice(0, 1) : []).map(
      (name) => dropRef("tags", name),
    ),
  "update-ref": ({ operands: [ref = null] }) =>
    ref === "HEAD" ? [CHANGES_INDEX, WRITES_HISTORY] : [{ kind: "drop-ref", ref: ref && toText(ref) }],
  "symbolic-ref": ({ operands }) => (operands.length > 1 ? [CHANGES_INDEX, SWITCHES] : []),
  submodule: ({ operands: [action = "status"] }) =>
    action === "status" || action === "summary" ? [] : [CHANGES_FILES, UNKNOWN],
  worktree({ operands: [action, name] }, directory) {
    if (action === "remove" || action === "move")
      return [CHANGES_INDEX, ...deletes({ directory }, [worktreeNamed(directory, name ?? null)])];
    return action === "add" ? [UNKNOWN] : [];
  },
};

export function gitRun(run: Invocation): GitRun {
  const globals = new Options(run.args, "-C -c --git-dir --work-tree --namespace --config-env --attr-source", true);
  const directory = globals.values("-C").reduce<string | null>(pathFrom, run.directory);
  const [verb = "version", ...args] = globals.operands;
  const options = new Options(args, verb !== null && Object.hasOwn(VALUED, verb) ? VALUED[verb] : "");
  const action = GROUPS.includes(verb ?? "") && /^[a-z]+$/.test(args[0] ?? "") ? ` ${args[0]}` : "";
  const actions = args[0] === "--help" || args[0] === "-h" ? [] : actionsOf(verb, options, directory);
  const checkouts = actions.length > 0 ? checkoutsWorkedOn(run, globals, directory) : [];
  return {
    program: verb === null ? "git" : `git ${toText(verb)}${action}`,
    directory,
    actions: actions.map((each) => ("bytes" in each || each === UNKNOWN ? each : { ...each, checkouts }) as Action),
  };
}

function actionsOf(verb: Argument, options: Options, directory: string | null): ReturnType<Rule> {
  if (verb !== null && Object.hasOwn(RULES, verb)) return RULES[verb]?.(options, directory) ?? [];
  if (HARMLESS.split(" ").includes(verb ?? "")) return writes({ directory }, options.values("--output"), "overwrite");
  return MAKE_FILES.split(" ").includes(verb ?? "") ? [UNKNOWN] : [CHANGES_FILES, UNKNOWN];
}

/** Its HEAD and index may be one checkout's, and its files another's. */
function checkoutsWorkedOn({ variable }: Invocation, globals: Options, directory: string | null): string[] {
  const named = (option: string, name: string): Argument | undefined =>
    globals.has(option) ? globals.value(option) : variable(name);
  const real = (path: Argument | undefined): string | null => realPath(toText(pathFrom(directory, path) ?? ""));
  const around = (path: string | null): string | null => (path && findCheckout(path)?.root) ?? null;
  const store = named("--git-dir", "GIT_DIR");
  const storePath = real(store);
  const roots = [
    store === undefined ? around(real(".")) : storePath && checkoutOfGitDirectory(storePath),
    around(real(named("--work-tree", "GIT_WORK_TREE"))),
  ];
  return [...new Set(roots)].filter((root) => root !== null);
}

function writesHistory(options: Options): GitAction[] {
  if (options.has("--dry-run --show-current-patch")) return [];
  if (options.has("--abort")) return [CHANGES_FILES, discard(TRACKED, [])];
  const stashes = options.has("--autostash") ? [discard(TRACKED, [], true)] : [];
  return [CHANGES_FILES, ...stashes, ...(options.has("--quit") ? [] : [WRITES_HISTORY])];
}

function checkout(options: Options, directory: string | null): GitAction[] {
  const { operands, dashesAt } = options;
  const isFile = (word: Argument): boolean =>
    /[*?]|^:/.test(word ?? "") || stat(toText(pathFrom(directory, word) ?? "")) !== null;
  const isForFiles =
    options.has("-p --patch --ours --theirs --pathspec-from-file") ||
    (dashesAt === null ? operands.length > 1 || operands.some(isFile) : operands.length > dashesAt);
  if (options.has("-b -B --orphan") || !isForFiles) return switches(options, "-b -B --orphan", "-B");
  // Without `--`, git takes the first word for a commit if there is one of that name.
  const first = dashesAt ?? (isFile(operands[0] ?? ".") ? 0 : 1);
  const maySwitch = dashesAt === null && operands.length === 1 && operands[0] !== ".";
  return [maySwitch ? MAY_SWITCH : CHANGES_FILES, discard(first > 0 ? TRACKED : ["unstaged"], operands.slice(first))];
}

/** `makes` are the options that name a new branch, and `resets` those that may replace one. */
function switches(options: Options, makes: string, resets: string): GitAction[] {
  // `--force` is also how `--force-create` begins, but has no value.
  const reset = [...options.values(resets), ...options.values("--force-create")].filter((name) => name !== undefined);
  const made = [...options.values(makes).map((name) => name ?? null), ...reset];
  const to = made.length > 0 ? made.slice(-1) : options.operands.filter((name) => name !== "HEAD");
  return [
    CHANGES_FILES,
    ...(to.length > 0 || options.has("--detach") ? [switchTo(to)] : []),
    ...(options.has("-f --force --discard-changes") ? [discard(TRACKED, [])] : []),
    ...reset.map((name) => dropRef("heads", name)),
  ];
}

function reset(options: Options, directory: string | null): GitAction[] {
  const [target = "HEAD", more] = options.operands;
  const isMode = options.has("--hard --merge --keep --soft");
  const isFile = (): boolean => stat(toText(pathFrom(directory, target) ?? "")) !== null;
  const movesBranch = target !== "HEAD" && more === undefined && options.dashesAt !== 0 && (isMode || !isFile());
  return [
    options.has("--hard --merge --keep") ? CHANGES_FILES : CHANGES_INDEX,
    ...(options.has("--hard --merge") ? [discard(TRACKED, [])] : []),
    ...(movesBranch ? [WRITES_HISTORY] : []),
  ];
}

function stash(options: Options): GitAction[] {
  const [action = "push", ...rest] = options.dashesAt === 0 ? ["push", ...options.operands] : options.operands;
  if (action === "push" || action === "save") {
    const more: Uncommitted[] = options.has("-a --all")
      ? ["untracked", "ignored"]
      : options.has("-u --include-untracked")
        ? ["untracked"]
        : [];
    return [CHANGES_FILES, discard([...TRACKED, ...more], action === "push" ? rest : [], true)];
  }
  if (action === "clear") return [CHANGES_INDEX, { kind: "take-stash", position: "all", drops: true }];
  if (action === "branch") return [CHANGES_FILES, switchTo(rest.slice(0, 1))];
  if (action !== "pop" && action !== "apply" && action !== "drop") return action === null ? [CHANGES_FILES] : [];
  const position = rest.length === 0 ? "0" : /^(?:stash@\{)?(\d+)\}?$/.exec(rest[0] ?? "")?.[1];
  const takes: GitAction[] = position
    ? [{ kind: "take-stash", position: Number(position), drops: action !== "apply" }]
    : [];
  return [action === "drop" ? CHANGES_INDEX : CHANGES_FILES, ...takes];
}

/** Git also takes a worktree by its last name. */
function worktreeNamed(directory: string | null, name: Argument): Argument {
  const path = pathFrom(directory, name);
  const common = path && directory && stat(toText(path)) === null && findCheckout(toText(directory))?.commonDirectory;
  const root = common && checkoutsOf(common).find((each) => basename(each) === toText(name ?? ""));
  return root ? toBytes(root) : name && `${name}/`;
}

function discard(of: Uncommitted[], words: Argument[], isStashed?: true): GitAction {
  const isExact = words.length > 0 && words.every((word) => word !== null && toBytes(toText(word)) === word);
  return { kind: "discard", of, pathspecs: isExact ? words.map((word) => toText(word ?? "")) : null, isStashed };
}

/** `-` and `@{-1}` stand for a branch that the text does not name. */
function switchTo(names: Argument[]): GitAction {
  return names.some((name) => name === null || /^[-@]/.test(name))
    ? SWITCHES
    : { kind: "switch", to: names.map((name) => toText(name ?? "")) };
}

function dropRef(folder: string, name: Argument): GitAction {
  return { kind: "drop-ref", ref: name && `refs/${folder}/${toText(name)}` };
}
