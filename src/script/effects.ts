import type { ByteString } from "../system/text.ts";

// What a command would do, as far as its text shows. Null stands for what only the running shell can know.

/** An absolute path. Links in it have not been followed. */
export interface NamedPath {
  path: string;
  /** The path as bytes, which is exact even where the name is not UTF-8. */
  bytes: ByteString;
}

export type FileAction =
  /**
   * Makes or changes what is at the path, and for a folder what is in it. `replace` puts another file in its place,
   * `append` only adds to its end, and `make` leaves the content of what exists alone, as `mkdir` and `touch` do.
   */
  | ({ kind: "write"; how: "overwrite" | "replace" | "append" | "make" | "attributes" } & NamedPath)
  /**
   * Deletes the path and all that is in it. With `sparesChanges`, git refuses if uncommitted work would go too. With
   * `isFiltered`, the command may spare the path, as a loop with a test does.
   */
  | ({ kind: "delete"; movedTo?: string; sparesChanges: boolean; isFiltered: boolean } & NamedPath);

export type GitAction =
  /**
   * Changes the checkout's files, index or HEAD. Every git command that does so has this effect beside its others. With
   * `maySwitch`, HEAD may end up on another branch or on none, as after a rebase that stops halfway.
   */
  | { kind: "change-checkout"; changesFiles: boolean; maySwitch: boolean }
  | Discard
  | ({ kind: "stage" } & Selection)
  | ({ kind: "unstage" } & Selection)
  /**
   * `to` holds the branches that git may switch to, and is empty when they are not known. `goesBack` stands for the
   * previous branch, and `start` is where a branch starts that the command makes or resets.
   */
  | { kind: "switch"; to: string[]; goesBack?: boolean; start?: string | null }
  /**
   * Adds commits to the current branch, or moves it. `takes` is the uncommitted work that `git commit` commits, and
   * `sources` are the revisions that it merges or picks.
   */
  | {
      kind: "write-history";
      isCommit: boolean;
      takes?: Selection;
      rewrite?: HistoryRewrite;
      sources?: (string | null)[];
    }
  /**
   * Deletes or moves a reference, named in full, which may drop commits. Git refuses that for a branch that is checked
   * out, unless `evenIfUsed`.
   */
  | { kind: "drop-ref"; ref: string | null; evenIfUsed: boolean; target?: string | null }
  /** Applies or drops the stash at this position. */
  | { kind: "take-stash"; position: number | "all"; drops: boolean }
  | Push
  /** `key` has its section and last name in lower case. `value` is absent when the setting is removed or edited. */
  | { kind: "configure"; key: string | null; value?: string | null; scope: "repository" | "other" }
  /** Writes in the git directory in a way that no other effect describes, as `git gc` and `git fetch` do. */
  | { kind: "change-repository"; fetches?: Fetch };

export interface Fetch {
  /** Absent when the command leaves it to the configuration. Null when it is not known, or there are several. */
  remote?: string | null;
  refspecs: (string | null)[];
}

export interface Push {
  kind: "push";
  /** Absent when the command leaves it to the configuration. */
  remote?: string | null;
  /** As typed, so a leading `+` forces that one. `--delete NAME` is given as `:NAME`. */
  refspecs: (string | null)[];
  /** `lease` is `--force-with-lease`, and `checked-lease` the same with `--force-if-includes` or an expected commit. */
  force: "no" | "lease" | "checked-lease" | "yes";
  /** What `--all` or `--mirror` pushes in place of refspecs. */
  every?: "branch" | "ref";
}

/** A command of cdsh's own that changes something. A `--dry-run` has no effect. */
export interface OwnAction {
  kind: "cdsh";
  action:
    | "land"
    | "remove-worktree"
    | "undo"
    | "forget"
    | "open-session"
    | "close-session"
    | "move-session"
    | "set-guard"
    | "clear-guard"
    | "stop-processes"
    | "run";
  /** From `--session`, or a `CDSH_SESSION` that the script sets. Absent for the caller's own. */
  session?: string | null;
  /** Branches, a change's id, the path to forget, or the id of a fork or alias. */
  operands: (string | null)[];
  /** The options without a value that are given, by their long names, such as `--force`, `--merged` or `--since`. */
  flags: string[];
}

export type Uncommitted = "unstaged" | "staged" | "untracked" | "ignored";

export interface Selection {
  of: Uncommitted[];
  /** Null means every path. */
  pathspecs: string[] | null;
}

/** Throws uncommitted work away, or puts it in a stash. */
export interface Discard extends Selection {
  kind: "discard";
  isStashed?: boolean;
  /** Whether the same script applies that stash again, whether or not what runs in between succeeds. */
  isRestored?: boolean;
  /** The commit whose files it writes, also over untracked ones. */
  from?: string | null;
  /** Whether git leaves a staged file that the commit does not have. */
  sparesNew?: boolean;
  /** A pathspec means that one file, and nothing in a folder of that name. */
  isExact?: boolean;
  /** Whether git fails unless a merge, a rebase or the like has stopped halfway. */
  needsOperation?: boolean;
  /** What `git clean` leaves: untracked folders, other repositories, and what these ignore patterns match. */
  spares?: { folders: boolean; repositories: boolean; patterns: string[] };
}

/** Takes the commits since `base` off the branch. `amend` takes the last, and `rebase` none unless `base` is ahead. */
export interface HistoryRewrite {
  how: "amend" | "reset" | "rebase" | "replay";
  base: string | null;
}

export type Action =
  | FileAction
  /** `checkouts` has the roots of the checkouts that git works on, and is empty when that cannot be told. */
  | (GitAction & { checkouts: string[] })
  /** Ends these processes, and those whose ids the pipeline `search` prints. The pipeline's programs only read. */
  | { kind: "kill"; pids: number[]; search: string[][]; asRoot: boolean }
  /** Connects to a TCP port of this machine, or listens on it. */
  | { kind: "port"; port: number }
  /** Loads or installs Node's packages, in `node_modules`. */
  | { kind: "packages"; how: "load" | "install" }
  /** Runs in the old directory, after `by`, such as `cdsh cd`, has moved a session: the one named, or the caller's. */
  | { kind: "behind"; by: string; session?: string | null }
  /** Deletes part of a folder, as `find -delete` does. With `isEverything`, no filter could spare a `.git`. */
  | ({ kind: "delete-within"; isEverything: boolean } & NamedPath)
  /**
   * Deletes what the text does not settle. `ifUnset` is the path if `variable`, which neither the script nor cdsh's
   * environment sets, is empty. A pattern gives one effect for each match.
   */
  | { kind: "delete-unsettled"; ifUnset: string | null; variable: string | null }
  /** `git init` or `git clone`, where no checkout has its root yet. */
  | { kind: "create-repository"; path: string }
  | OwnAction
  /** Runs code, or writes paths, that the text does not show. */
  | { kind: "unknown" }
  /** The paths that the other effects name may be wrong or incomplete, as in a loop. */
  | { kind: "unproven" };

export type Effect = Action & {
  /** As a message names it, such as `rm` or `git reset`. For a file tool, the tool. */
  program: string;
  /** Where it runs, also after an option such as `make -C`. */
  directory: string | null;
  /** Whether the program sends its errors elsewhere, and so expects them. */
  hidesErrors?: boolean;
};

/** Programs that write nothing and run nothing, whatever their arguments. */
export const READ_ONLY_PROGRAMS: readonly string[] = (
  ": [ basename cat cmp column comm cut date df diff dirname du echo egrep expr false fgrep fold free grep head " +
  "hexdump id join jq ls lsof md5sum nl nproc od paste pgrep printenv printf ps pwd readlink realpath rev seq " +
  "sha1sum sha256sum shasum sleep stat tac tail test tr true type uname uptime wait wc which whoami"
).split(" ");

export function effectsOfKind<Kind extends Effect["kind"]>(
  effects: Effect[],
  ...kinds: Kind[]
): (Effect & { kind: Kind })[] {
  return effects.filter((effect): effect is Effect & { kind: Kind } => kinds.includes(effect.kind as Kind));
}
