import { rmSync, writeFileSync } from "node:fs";
import { CdshError, swallow } from "../system/errors.ts";
import { readText, stat } from "../system/files.ts";
import { readSmallFile } from "./checkout.ts";
import { askGit, GitFailure, git, runGit, settingsOf, splitNul } from "./git.ts";
import { LANDING_MARK, type ListedCheckout } from "./listing.ts";

// Git moves a branch only at the very end of a rebase. So one that pauses just before that shows the result in the
// files, and leaves the branch as it was. After a kill, `git status` explains it and `git rebase --abort` ends it.

const AS_USER = { asUser: true };
const DETACHED = { asUser: true, isDetached: true };
/** Git puts this mark before each entry that the landing's rebase adds to the reflog, which tells them from a person's. */
const REFLOG_ACTION = "cdsh land";
const LOGGED = { ...DETACHED, variables: { GIT_REFLOG_ACTION: REFLOG_ACTION, GIT_EDITOR: "false" } };
/** The user's settings for these would move submodules or other branches, or change the commits or their messages. */
const SETTINGS = [
  "commit.cleanup=verbatim",
  "submodule.recurse=false",
  "rebase.updateRefs=false",
  "rebase.rebaseMerges=false",
  "rebase.missingCommitsCheck=ignore",
];
const FLAGS = ["--quiet", "--interactive", "--no-autosquash", "--no-autostash", "--no-fork-point", "--empty=drop"];
/**
 * The last steps of the rebase: write the commit to `LANDING_MARK`, then pause. If a person continues the rebase, the
 * variable is not set, and nothing is written.
 */
const PAUSE_STEPS = 'exec test -z "$CDSH_MARK" || git rev-parse HEAD >"$CDSH_MARK"\nbreak';
const TODO_SIZE_LIMIT = 64 << 20;

export interface Rebase {
  onto: string;
  /** The commit that the branch's commits are based on now. */
  fork: string;
  /** The commits that take the place of all of the branch's, oldest first. */
  picks: string[];
  /** Recreates even the commits that need no rebase, so that they are signed if the user's commits are. */
  isForced: boolean;
}

export class RebaseConflict extends CdshError {
  /** The files with conflicts, as bytes. */
  readonly names: string[];

  constructor(names: string[]) {
    super("the rebase met a conflict");
    this.names = names;
  }
}

/** Returns the rebased commit. A conflict leaves no trace. After another failure the rebase may be open. */
export async function rebaseAndPause(
  checkout: ListedCheckout,
  { onto, fork, picks, isForced }: Rebase,
): Promise<string> {
  const { root, gitDirectory } = checkout;
  const todo = `${gitDirectory}/cdsh-todo`;
  const variables = {
    GIT_SEQUENCE_EDITOR: 'cat "$CDSH_TODO" >',
    GIT_REFLOG_ACTION: REFLOG_ACTION,
    CDSH_TODO: todo,
    CDSH_MARK: `${gitDirectory}/${LANDING_MARK}`,
  };
  const settings = SETTINGS.flatMap((each) => ["-c", each]);
  const flags = [...FLAGS, "--reapply-cherry-picks", ...(isForced ? ["--no-ff"] : [])];
  const args = [...settings, "rebase", ...flags, "--onto", onto, fork];
  // Signing may ask for a passphrase on the terminal.
  const isDetached = settingsOf(root, "^commit\\.gpgsign$", ["--type=bool"]).get("commit.gpgsign") !== "true";
  try {
    writeFileSync(todo, `${picks.map((id) => `pick ${id}\n`).join("")}${PAUSE_STEPS}\n`);
    await runGit(root, args, { ...AS_USER, variables, isDetached });
    const rebased = pausedAt(checkout);
    if (rebased === null) throw new CdshError("git ended the rebase early");
    return rebased;
  } catch (error) {
    const names = splitNul(
      askGit(root, ["diff-files", "-z", "--name-only", "--diff-filter=U"], { encoding: "latin1" }),
    );
    if (names.length > 0) {
      await runGit(root, ["rebase", "--abort"], LOGGED);
      throw new RebaseConflict([...new Set(names)]);
    }
    throw error instanceof GitFailure
      ? new CdshError(`git could not rebase it:\n${withoutHints(error.said) || error.message}`)
      : error;
  } finally {
    rmSync(todo, { force: true });
  }
}

/** The commit that the rebase paused at. */
export function pausedAt({ gitDirectory }: ListedCheckout): string | null {
  return readSmallFile(`${gitDirectory}/${LANDING_MARK}`)?.trim() || null;
}

/**
 * Whether the open rebase is a landing's: its steps name `$CDSH_MARK`, or none is done yet. A person's rebase has done
 * a step, unless it is still being edited.
 */
export function isLandingsRebase(checkout: ListedCheckout): boolean {
  if (stat(`${checkout.gitDirectory}/rebase-merge`) === null) return false;
  const [done, todo] = ["done", "git-rebase-todo"].map((name) => stepsIn(checkout, name));
  return done === "" || `${done}${todo}`.includes("$CDSH_MARK");
}

/** The commit that the rebase was at when it stopped. */
export function pickInProgress(checkout: ListedCheckout): string | null {
  return /^pick (\w+).*\n?$(?![\s\S])/m.exec(stepsIn(checkout, "done"))?.[1] ?? null;
}

function stepsIn({ gitDirectory }: ListedCheckout, name: string): string {
  return readText(`${gitDirectory}/rebase-merge/${name}`, TODO_SIZE_LIMIT) ?? "";
}

/** Whether somebody has committed in the open rebase, so that going back would drop that. */
export function hasNewCommits(checkout: ListedCheckout): boolean {
  const { root } = checkout;
  if (askGit(root, ["symbolic-ref", "--quiet", "HEAD"]) !== null) return false;
  const paused = pausedAt(checkout);
  if (paused !== null) return git(root, ["rev-parse", "HEAD"]).trim() !== paused;
  const last = askGit(root, ["log", "-g", "-1", "--no-show-signature", "--format=%gs", "HEAD", "--"]);
  return !!last && !last.startsWith(REFLOG_ACTION);
}

/**
 * Ends the rebase and returns to the branch. Unlike `git rebase --abort`, it keeps edits that were made during the
 * pause, or else fails.
 */
export async function leavePause({ root }: ListedCheckout, branch: string): Promise<void> {
  await runGit(root, ["checkout", "--quiet", "--no-recurse-submodules", branch, "--"], LOGGED).catch((error) => {
    // Git also fails when the hook `post-checkout` does.
    if (askGit(root, ["symbolic-ref", "--quiet", "HEAD"]) === null) throw error;
  });
  await runGit(root, ["rebase", "--quit"], DETACHED);
}

/** Moves the branch from `tip` to the rebased commit. */
export async function finishRebase(
  checkout: ListedCheckout,
  branch: string,
  tip: string,
  rebased: string,
): Promise<void> {
  try {
    await runGit(checkout.root, ["rebase", "--continue"], LOGGED);
  } catch (error) {
    // Git goes on only if no file has been edited.
    swallow(error);
    await runGit(checkout.root, ["update-ref", `refs/heads/${branch}`, rebased, tip], DETACHED);
    await leavePause(checkout, branch);
  }
}

/**
 * Makes one commit on `base` with the files of the range's tip, the first commit's author and, by default, every
 * message.
 */
export function squashedCommit(root: string, base: string, range: string[], message?: string): string {
  const format = ["--no-show-signature", "--encoding=UTF-8", "--format=%an%n%ae%n%B"];
  const log = git(root, ["log", "-z", "--reverse", "--no-merges", ...format, ...range]);
  const commits = splitNul(log).map((commit) => commit.split("\n"));
  const [name, email = ""] = commits[0] ?? [];
  const input = `${message ?? commits.map((lines) => lines.slice(2).join("\n").trim()).join("\n\n")}\n`;
  const variables: Record<string, string> = name ? { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email } : {};
  return git(root, ["commit-tree", "--no-gpg-sign", "-p", base, `${range[0]}^{tree}`], {
    ...AS_USER,
    input,
    variables,
  }).trim();
}

/** Removes git's hints, which are meant for a rebase that is still going on. */
export function withoutHints(said: string): string {
  return said
    .replace(/^hint:.*\n?/gm, "")
    .replaceAll("\t", "  ")
    .trim();
}
