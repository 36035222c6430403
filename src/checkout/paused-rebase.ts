import { CdshError } from "../system/errors.ts";
import { smallFile } from "./checkout.ts";
import { askGit, GitFailure, git, items, runGit, settingsOf } from "./git.ts";
import { LANDING_MARK, type Listed, operationIn } from "./listing.ts";

// Git moves a branch only at the very end of a rebase. So one that pauses just before that shows the result in the
// files, and leaves the branch as it was. After a kill, `git status` explains it and `git rebase --abort` ends it.

const AS_USER = { asUser: true };
const SHELTERED = { asUser: true, isSheltered: true };
/** The user's settings for these would move other branches, or change which commits are taken. */
const SETTINGS = ["updateRefs=false", "rebaseMerges=false", "missingCommitsCheck=ignore"];
const FLAGS = ["--quiet", "--interactive", "--no-autosquash", "--no-autostash", "--no-fork-point", "--empty=drop"];
const PAUSE = 'exec git rev-parse HEAD >"$CDSH_MARK"\nbreak';

export class RebaseConflict extends CdshError {
  /** As bytes. */
  readonly names: string[];

  constructor(names: string[]) {
    super("the rebase met a conflict");
    this.names = names;
  }
}

/** Returns the rebased commit. With `only`, that commit takes the place of all of the branch's. A failure leaves no trace. */
export async function rebaseAndPause(checkout: Listed, onto: string, only: string | null): Promise<string> {
  const { root, gitDirectory } = checkout;
  const variables = {
    GIT_SEQUENCE_EDITOR: `printf '%s\\n' "$CDSH_TODO" ${only ? ">" : ">>"}`,
    CDSH_TODO: only ? `pick ${only}\n${PAUSE}` : PAUSE,
    CDSH_MARK: `${gitDirectory}/${LANDING_MARK}`,
  };
  const settings = ["submodule.recurse=false", ...SETTINGS.map((each) => `rebase.${each}`)].flatMap((each) => [
    "-c",
    each,
  ]);
  // Committed anew, it is signed if the user's commits are. That may ask for a passphrase on the terminal.
  const args = [...settings, "rebase", ...FLAGS, ...(only ? ["--no-ff"] : []), onto];
  const isSheltered = settingsOf(root, "^commit\\.gpgsign$", ["--type=bool"]).get("commit.gpgsign") !== "true";
  try {
    await runGit(root, args, { ...AS_USER, variables, isSheltered });
    const rebased = pausedAt(checkout);
    if (rebased === null) throw new CdshError("git ended the rebase early");
    return rebased;
  } catch (error) {
    const names = items(askGit(root, ["diff-files", "-z", "--name-only", "--diff-filter=U"], { encoding: "latin1" }));
    if (operationIn(gitDirectory) !== null) await runGit(root, ["rebase", "--abort"], SHELTERED);
    if (names.length > 0) throw new RebaseConflict([...new Set(names)]);
    throw error instanceof GitFailure
      ? new CdshError(`git could not rebase it:\n${withoutHints(error.said) || error.message}`)
      : error;
  }
}

/** The commit that the rebase paused at. */
export function pausedAt({ gitDirectory }: Listed): string | null {
  return smallFile(`${gitDirectory}/${LANDING_MARK}`)?.trim() || null;
}

/** Whether somebody has committed during the pause, so that going back would drop that. */
export function hasGoneOn(checkout: Listed): boolean {
  const isDetached = askGit(checkout.root, ["symbolic-ref", "--quiet", "HEAD"]) === null;
  return isDetached && git(checkout.root, ["rev-parse", "HEAD"]).trim() !== pausedAt(checkout);
}

/** Back to the branch. Unlike `git rebase --abort`, it keeps edits that were made during the pause, or else fails. */
export async function leavePause({ root }: Listed, branch: string): Promise<void> {
  await runGit(root, ["checkout", "--quiet", "--no-recurse-submodules", branch, "--"], SHELTERED).catch((error) => {
    // Git also fails when the hook `post-checkout` does.
    if (askGit(root, ["symbolic-ref", "--quiet", "HEAD"]) === null) throw error;
  });
  await runGit(root, ["rebase", "--quit"], SHELTERED);
}

/** Moves the branch from `tip` to the rebased commit. */
export async function finishRebase(checkout: Listed, branch: string, tip: string, rebased: string): Promise<void> {
  try {
    await runGit(checkout.root, ["rebase", "--continue"], { ...SHELTERED, variables: { GIT_EDITOR: "false" } });
  } catch {
    // Git goes on only if no file has been edited.
    await runGit(checkout.root, ["update-ref", `refs/heads/${branch}`, rebased, tip], SHELTERED);
    await leavePause(checkout, branch);
  }
}

/** One commit on `base` with all that `tip` changes. It has the first commit's author, and by default every message. */
export function squashedCommit(root: string, base: string, onto: string, tip: string, message?: string): string {
  const log = [
    "log",
    "-z",
    "--reverse",
    "--no-merges",
    "--no-show-signature",
    "--encoding=UTF-8",
    "--format=%an%n%ae%n%B",
  ];
  const commits = items(git(root, [...log, `${onto}..${tip}`, "--"])).map((commit) => commit.split("\n"));
  const [name, email = ""] = commits[0] ?? [];
  const input = `${message ?? commits.map((lines) => lines.slice(2).join("\n").trim()).join("\n\n")}\n`;
  const variables: Record<string, string> = name ? { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email } : {};
  return git(root, ["commit-tree", "--no-gpg-sign", "-p", base, `${tip}^{tree}`], {
    ...AS_USER,
    input,
    variables,
  }).trim();
}

/** Git's advice is for a rebase that is still going on. */
export function withoutHints(said: string): string {
  return said
    .replace(/^hint:.*\n?/gm, "")
    .replaceAll("\t", "  ")
    .trim();
}
