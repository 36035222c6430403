import { toText } from "../system/text.ts";
import type { GitAction, HistoryRewrite, Selection, Uncommitted } from "./effects.ts";
import {
  CHANGES_FILES,
  CHANGES_INDEX,
  CHANGES_REPOSITORY,
  discard,
  dropRef,
  fetching,
  MAY_SWITCH,
  pathspecsOf,
  type Rule,
  rewrite,
  SWITCHES_TO_UNKNOWN,
  staging,
  switchTo,
  TRACKED,
  textOf,
  unstaging,
  withDefaultPath,
  writeHistory,
} from "./git-actions.ts";
import { isPath, worktreeNamed } from "./git-names.ts";
import { REPOSITORY_RULES } from "./git-repository.ts";
import { deletes, namedPath, type Options, UNKNOWN, writes } from "./invocation.ts";
import type { Argument } from "./words.ts";

// The one table of what git's commands do. A command that is not listed may do anything.

const READ_ONLY = (
  "annotate blame cat-file check-attr check-ignore check-mailmap check-ref-format cherry count-objects describe diff " +
  "diff-files diff-index diff-tree for-each-ref grep help log ls-files ls-remote ls-tree merge-base name-rev patch-id " +
  "range-diff rev-list rev-parse shortlog show show-branch show-ref status var verify-commit verify-tag version " +
  "whatchanged"
).split(" ");
/** With these, `git branch` and `git tag` list, and an operand is a pattern or a commit. */
const LISTING_OPTIONS = "-l --list --contains --no-contains --merged --no-merged --points-at";
const PREVIEW_OPTIONS = "--dry-run --show-current-patch";
/** Commands that make new files, and change no checkout that exists. */
const MAKE_FILES = ["archive", "bundle", "clone", "format-patch", "init"];

const RULES: Record<string, Rule> = {
  ...REPOSITORY_RULES,
  add,
  stage: add,
  "update-index": () => [CHANGES_INDEX],
  apply: (options) => (options.has("--check --stat --numstat") && !options.has("--apply") ? [] : [CHANGES_FILES]),
  mv: unlessDryRun((options) => {
    if (!options.has("-f --force")) return [CHANGES_FILES];
    return [CHANGES_FILES, discard([...TRACKED, "untracked"], options.operands.slice(-1), { isExact: true })];
  }),
  am: addsCommits,
  "cherry-pick": mergesOrPicks,
  merge: mergesOrPicks,
  revert: addsCommits,
  commit,
  pull(options) {
    const [remote, branch] = options.operands;
    const rebases = options.has("-r --rebase") && options.value("--rebase") !== "false";
    const base = branch === undefined ? "@{upstream}" : remote && branch && `${remote}/${branch}`;
    const adds = historyActions(options, rebases ? rewrite("replay", base) : undefined);
    return [MAY_SWITCH, fetching(options), ...withSources(adds, [base])];
  },
  rebase(options) {
    const isFromRoot = options.has("--root");
    const [base = "@{upstream}", ...branch] = isFromRoot ? [null, ...options.operands] : options.operands;
    const isUnderWay = options.has("--abort --continue --skip --quit --edit-todo");
    const isForced = options.has("-i -f -x --interactive --force-rebase --no-ff --exec --onto --autosquash --signoff");
    const replay = isUnderWay ? undefined : rewrite(isForced ? "replay" : "rebase", base);
    const switched = branch.length > 0 ? [switchTo(branch)] : [];
    return [MAY_SWITCH, ...switched, ...historyActions(options, replay, TRACKED)];
  },
  "filter-branch": () => [CHANGES_FILES, writeHistory(rewrite("replay", null)), UNKNOWN],
  bisect({ operands, dashesAt }) {
    const [action, , good] = operands.slice(0, dashesAt ?? undefined);
    if (/^(log|view|visualize|terms|help|)$/.test(action ?? "")) return [];
    const checksOutCandidate = action !== "reset" && !(action === "start" && good === undefined);
    return checksOutCandidate ? [MAY_SWITCH, SWITCHES_TO_UNKNOWN] : [MAY_SWITCH];
  },
  checkout,
  switch: (options) => switches(options, "-c -C --create --orphan", "-C"),
  reset,
  restore(options) {
    const words = pathsIn(options);
    if (options.has("-S --staged") && !options.has("-W --worktree")) return [CHANGES_INDEX, unstaging(words)];
    const from = options.has("-s --source") ? { from: textOf(options.value("-s --source")) } : {};
    if (words.length === 0 && !options.has("-p --patch")) return [];
    return [CHANGES_FILES, discard(options.has("-S --staged") ? TRACKED : ["unstaged"], words, from)];
  },
  clean: unlessDryRun((options) => {
    const { operands } = options;
    const of: Uncommitted[] = options.has("-X") ? ["ignored"] : untracked(options, "-x");
    const spares = {
      folders: !options.has("-d") && operands.length === 0,
      repositories: options.values("-f --force").length < 2,
      patterns: options.has("-X") ? [] : options.values("-e --exclude").map((pattern) => toText(pattern ?? "")),
    };
    const isForced = options.has("-f -i --force --interactive");
    return [CHANGES_FILES, ...(isForced ? [discard(of, withDefaultPath(operands, "."), { spares })] : [])];
  }),
  rm: unlessDryRun((options) => {
    if (options.has("--cached")) return [CHANGES_INDEX];
    const words = withDefaultPath(pathsIn(options), ".");
    return [CHANGES_FILES, ...(options.has("-f --force") ? [discard(TRACKED, words)] : [])];
  }),
  "read-tree": unlessDryRun((options) => {
    if (!options.has("-u")) return [CHANGES_INDEX];
    if (options.has("--reset")) return [CHANGES_FILES, discard(TRACKED, [], { from: textOf(options.operands.at(-1)) })];
    return [CHANGES_FILES, ...(options.has("-m") && options.operands.length === 1 ? [discard(["staged"], [])] : [])];
  }),
  "checkout-index"(options) {
    if (options.has("--prefix --temp")) return [UNKNOWN];
    const words = options.has("-a --all") ? ["."] : options.operands;
    return [CHANGES_FILES, ...(options.has("-f --force") ? [discard(["unstaged"], words)] : [])];
  },
  stash,
  branch(options) {
    const { operands } = options;
    const [first = null, second] = operands;
    if (options.has("-m -M --move")) {
      const renamesCurrent = second === undefined;
      if (renamesCurrent) return [CHANGES_INDEX, SWITCHES_TO_UNKNOWN, dropRef("heads", first)];
      return [CHANGES_INDEX, dropRef("heads", first, { evenIfUsed: true }), dropRef("heads", second)];
    }
    const replaced = options.has("-C -c --copy") ? operands.slice(-1) : operands.slice(0, 1);
    const overwritten = options.has("-f -C --force") ? replaced : [];
    const dropped = options.has("-d -D --delete") ? operands : overwritten;
    const drops = dropped.map((name) => dropRef(options.has("-r --remotes") ? "remotes" : "heads", name));
    const configures = options.has("-u --set-upstream-to --unset-upstream --edit-description");
    if (drops.length > 0) return drops;
    return configures || (operands.length > 0 && !options.has(LISTING_OPTIONS)) ? [CHANGES_REPOSITORY] : [];
  },
  tag(options) {
    const { operands } = options;
    const overwritten = options.has("-f --force") ? operands.slice(0, 1) : [];
    const dropped = options.has("-d --delete") ? operands : overwritten;
    if (dropped.length > 0) return dropped.map((name) => dropRef("tags", name));
    return operands.length > 0 && !options.has(`${LISTING_OPTIONS} -n -v --verify`) ? [CHANGES_REPOSITORY] : [];
  },
  fetch(options) {
    const refspecs = options.has("-u --update-head-ok") ? options.operands.slice(1) : [];
    const names = refspecs.flatMap((word) => /:(?:refs\/heads\/)?(.+)/.exec(word ?? "")?.[1] ?? []);
    return [...names.map((name) => dropRef("heads", name, { evenIfUsed: true })), fetching(options)];
  },
  "update-ref"(options) {
    const [ref = null, value] = options.operands;
    const to = options.has("-d") ? null : textOf(value);
    if (ref !== "HEAD") return [{ kind: "drop-ref", ref: textOf(ref), evenIfUsed: true, target: to }];
    return [CHANGES_INDEX, options.has("--no-deref") ? SWITCHES_TO_UNKNOWN : writeHistory({ how: "reset", base: to })];
  },
  "symbolic-ref"(options) {
    const [ref, target] = options.operands;
    if (target === undefined) return options.has("-d --delete") ? [CHANGES_REPOSITORY] : [];
    if (ref !== "HEAD") return [CHANGES_REPOSITORY];
    return [CHANGES_INDEX, switchTo([target?.replace("refs/heads/", "") ?? null])];
  },
  submodule: ({ operands: [action = "status"] }) =>
    action === "status" || action === "summary" ? [] : [CHANGES_FILES, UNKNOWN],
  worktree(options, directory) {
    const [action, name = null, target] = options.operands;
    if (action === "list") return [];
    if (action === "add") return [CHANGES_REPOSITORY, UNKNOWN];
    if (action !== "remove" && action !== "move") return [CHANGES_REPOSITORY];
    const movedTo = action === "move" ? namedPath(directory, target)?.path : undefined;
    const removals = deletes({ directory }, [worktreeNamed(directory, name)], movedTo);
    const sparesChanges = action === "move" || !options.has("-f --force");
    return [CHANGES_INDEX, ...removals.map((each) => (each.kind === "delete" ? { ...each, sparesChanges } : each))];
  },
};

export function isKnownCommand(verb: string): boolean {
  return Object.hasOwn(RULES, verb) || READ_ONLY.includes(verb) || MAKE_FILES.includes(verb);
}

export function actionsOf(verb: Argument, options: Options, directory: string | null): ReturnType<Rule> {
  if (verb !== null && Object.hasOwn(RULES, verb)) return RULES[verb]?.(options, directory) ?? [];
  if (verb === "grep" && options.has("-O --open-files-in-pager")) return [UNKNOWN];
  if (READ_ONLY.includes(verb ?? "")) return writes({ directory }, options.values("--output"), "overwrite");
  return MAKE_FILES.includes(verb ?? "") ? [UNKNOWN] : [CHANGES_FILES, UNKNOWN];
}

/** `git show REV:FILE > FILE` does what `git restore` does. */
export function restoresByRedirection(options: Options, outputs: string[]): GitAction[] {
  const shown = options.operands.flatMap((word) => /:(?:\d:)?(?:\.\.?\/)*(.+)/s.exec(word ?? "")?.[1] ?? []);
  const files = outputs.filter((output) => shown.some((name) => output.endsWith(`/${name}`)));
  return files.length > 0 ? [CHANGES_FILES, discard(["unstaged", "untracked"], files, { isExact: true })] : [];
}

function unlessDryRun(rule: Rule): Rule {
  return (options, directory) => (options.has("-n --dry-run") ? [] : rule(options, directory));
}

function add(options: Options): GitAction[] {
  if (options.has("-n --dry-run")) return [];
  const words = pathsIn(options);
  const selectsNothing = words.length === 0 && !options.has("-A -u -p --all --update --patch");
  if (selectsNothing || options.has("--refresh -N --intent-to-add")) return [CHANGES_INDEX];
  const more = options.has("-u -p --update --patch") ? [] : untracked(options, "-f --force");
  return [CHANGES_INDEX, staging(["unstaged", ...more], words)];
}

/** A commit counts as changing files, since its hooks may. */
function commit(options: Options): GitAction[] {
  if (options.has("--dry-run --short --porcelain --long")) return [];
  // A word that is not known is far more often `-m"$TEXT"` than a path.
  const words = options.dashesAt === null ? options.operands.filter((word) => word !== null) : pathsIn(options);
  const stages = options.has("-a --all -i --include");
  const takesNothing =
    options.value("--fixup")?.startsWith("reword:") || (options.has("-o --only") && words.length === 0);
  const takes: Selection =
    stages || words.length === 0 ? { of: ["staged"], pathspecs: null } : { of: TRACKED, pathspecs: pathspecsOf(words) };
  return [
    CHANGES_FILES,
    ...(stages ? [staging(["unstaged"], words)] : []),
    {
      kind: "write-history",
      takes: takesNothing ? undefined : takes,
      rewrite: options.has("--amend") ? { how: "amend", base: null } : undefined,
      isCommit: true,
    },
  ];
}

function mergesOrPicks(options: Options): GitAction[] {
  return withSources(addsCommits(options), options.operands.length > 0 ? options.operands : ["@{upstream}"]);
}

function withSources(actions: GitAction[], words: (Argument | undefined)[]): GitAction[] {
  return actions.map((each) => (each.kind === "write-history" ? { ...each, sources: words.map(textOf) } : each));
}

function addsCommits(options: Options): GitAction[] {
  return options.has(PREVIEW_OPTIONS) ? [] : [CHANGES_FILES, ...historyActions(options)];
}

/**
 * What a merge, a rebase or the like does besides changing the checkout. By default `--abort` discards only what is
 * staged, as `reset --merge` does.
 */
function historyActions(
  options: Options,
  replay?: HistoryRewrite,
  abortDiscards: Uncommitted[] = ["staged"],
): GitAction[] {
  if (options.has(PREVIEW_OPTIONS)) return [];
  const resets = options.has("--abort --skip") ? [discard(abortDiscards, [], { needsOperation: true })] : [];
  const stashes = options.has("--autostash") ? [discard(TRACKED, [], { isStashed: true, isRestored: true })] : [];
  const history: GitAction[] = options.has("--abort --quit") ? [] : [writeHistory(replay)];
  return [...resets, ...stashes, ...history];
}

function checkout(options: Options, directory: string | null): GitAction[] {
  const { operands, dashesAt } = options;
  const [word] = operands;
  // Without `--`, git takes the first word for a commit if there is one of that name.
  const revisionCount =
    dashesAt ?? (word === undefined || options.has("-b -B --orphan") || !isPath(word, directory) ? 1 : 0);
  const words = options.has("--pathspec-from-file") ? [null] : operands.slice(revisionCount);
  if (words.length === 0 && !options.has("-p --patch")) return switches(options, "-b -B --orphan", "-B");
  const restoresFromIndex = revisionCount === 0 || word === undefined;
  if (restoresFromIndex) return [CHANGES_FILES, discard(["unstaged"], words)];
  return [CHANGES_FILES, discard(TRACKED, words, { from: textOf(word), sparesNew: !options.has("--no-overlay") })];
}

/** `creating` are the options that name a new branch, and `resetting` those that may replace one. */
function switches(options: Options, creating: string, resetting: string): GitAction[] {
  // `--force` also matches as an abbreviation of `--force-create`. It has no value, and is filtered out.
  const resetBranches = [...options.values(resetting), ...options.values("--force-create")].filter(
    (name) => name !== undefined,
  );
  const newBranches = [...options.values(creating).map((name) => name ?? null), ...resetBranches];
  const [start = "HEAD"] = options.operands;
  const named = options.operands.filter((name) => name !== "HEAD" && name !== "@");
  const toNamed = named.length > 0 ? [switchTo(named)] : [];
  const toBranch = newBranches.length > 0 ? [switchTo(newBranches.slice(-1), textOf(start))] : toNamed;
  return [
    CHANGES_FILES,
    ...(options.has("-d --detach") ? [SWITCHES_TO_UNKNOWN] : toBranch),
    ...(options.has("-f --force --discard-changes") ? [discard(TRACKED, [], { from: textOf(start) })] : []),
    ...resetBranches.map((name) => dropRef("heads", name, { evenIfUsed: true, target: textOf(start) })),
  ];
}

function reset(options: Options, directory: string | null): GitAction[] {
  const { operands, dashesAt } = options;
  const hasMode = options.has("--hard --merge --keep --soft");
  const revisionCount = dashesAt ?? (hasMode || !isPath(operands[0] ?? null, directory) ? 1 : 0);
  const [target = "HEAD"] = operands.slice(0, revisionCount);
  const words = options.has("--pathspec-from-file") ? [null] : operands.slice(revisionCount);
  const movesBranch = target !== "HEAD" && target !== "@" && words.length === 0 && !options.has("-p --patch");
  return [
    options.has("--hard --merge --keep") ? CHANGES_FILES : CHANGES_INDEX,
    ...(options.has("--hard") ? [discard(TRACKED, [], { from: textOf(target) })] : []),
    ...(options.has("--merge") ? [discard(["staged"], [])] : []),
    ...(hasMode ? [] : [unstaging(words)]),
    ...(movesBranch ? [writeHistory(rewrite("reset", target))] : []),
  ];
}

function stash(options: Options): GitAction[] {
  const [action = "push", ...rest] = options.dashesAt === 0 ? ["push", ...options.operands] : options.operands;
  if (action === "push" || action === "save") {
    const unlessStaged: Uncommitted[] = options.has("-k --keep-index") ? ["unstaged"] : TRACKED;
    const tracked: Uncommitted[] = options.has("-S --staged") ? ["staged"] : unlessStaged;
    const more = options.has("-a --all -u --include-untracked") ? untracked(options, "-a --all") : [];
    return [CHANGES_FILES, discard([...tracked, ...more], action === "push" ? rest : [], { isStashed: true })];
  }
  if (action === "clear") return [CHANGES_INDEX, { kind: "take-stash", position: "all", drops: true }];
  if (action === null) return [CHANGES_FILES];
  if (action === "list" || action === "show") return [];
  if (!["pop", "apply", "drop", "branch"].includes(action)) return [CHANGES_REPOSITORY];
  const switched = action === "branch" ? [switchTo(rest.splice(0, 1))] : [];
  const position = rest.length === 0 ? "0" : /^(?:stash@\{)?(\d+)\}?$/.exec(rest[0] ?? "")?.[1];
  const takes: GitAction[] = position
    ? [{ kind: "take-stash", position: Number(position), drops: action !== "apply" }]
    : [];
  return [action === "drop" ? CHANGES_INDEX : CHANGES_FILES, ...switched, ...takes];
}

/** `addsIgnored` are the options with which the command also takes ignored files. */
function untracked(options: Options, addsIgnored: string): Uncommitted[] {
  return options.has(addsIgnored) ? ["untracked", "ignored"] : ["untracked"];
}

function pathsIn(options: Options): Argument[] {
  return options.has("--pathspec-from-file") ? [null] : options.operands;
}
