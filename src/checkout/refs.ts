import { stat } from "../system/files.ts";
import { type Checkout, readSmallFile } from "./checkout.ts";
import { askGit } from "./git.ts";
import { branchOf } from "./repository.ts";

// Questions about a checkout's commits and references.

const COMMIT_ID = /^[0-9a-f]{40,64}$/;
const PICK_HEADS = ["CHERRY_PICK_HEAD", "REVERT_HEAD"];
const OPERATION_FILES = ["rebase-merge", "rebase-apply", "sequencer", "MERGE_HEAD", ...PICK_HEADS];
const LOG_LIMIT = 200;

/** The id of the commit that a revision names. Null when git does not know that revision. */
export function commitOf(directory: string, revision: string): string | null {
  if (revision.startsWith("-") || revision.includes("\0")) return null;
  return askGit(directory, ["rev-parse", "--verify", "--quiet", `${revision}^{commit}`]);
}

/** The full name of the reference that a revision names. Null for a commit's id, and when git does not know it. */
export function refNamed(directory: string, revision: string): string | null {
  if (revision.startsWith("-") || revision.includes("\0")) return null;
  return askGit(directory, ["rev-parse", "--verify", "--quiet", "--symbolic-full-name", revision]) || null;
}

export function isAncestor(root: string, commit: string, of: string): boolean {
  return askGit(root, ["merge-base", "--is-ancestor", commit, of]) !== null;
}

/** A local branch's commit, or null. A branch that was written lately has a file of its own, which saves starting git. */
export function tipOf(checkout: Checkout, branch: string): string | null {
  const ref = `refs/heads/${branch}`;
  const loose = branch.includes("..") ? "" : (readSmallFile(`${checkout.commonDirectory}/${ref}`)?.trim() ?? "");
  return COMMIT_ID.test(loose) ? loose : commitOf(checkout.root, ref);
}

/** The commit that is checked out. Null before the first commit. */
export function headCommit(checkout: Checkout): string | null {
  const branch = branchOf(checkout);
  return branch === null ? commitOf(checkout.root, "HEAD") : tipOf(checkout, branch);
}

/**
 * Whether a merge, rebase or the like has stopped halfway. With a reftable, CHERRY_PICK_HEAD and REVERT_HEAD are not
 * files, so git is asked for them.
 */
export function isMidOperation(checkout: Checkout): boolean {
  const has = (name: string): boolean => stat(`${checkout.gitDirectory}/${name}`) !== null;
  if (OPERATION_FILES.some(has)) return true;
  return has("reftable") && PICK_HEADS.some((name) => commitOf(checkout.root, name));
}

/** The commits that only HEAD has, and how many only `other` has. Null when git does not know that name. */
export function divergence({ root }: Checkout, other: string): { ahead: string[]; behind: number } | null {
  const lines = askGit(root, ["rev-list", "--left-right", `--max-count=${LOG_LIMIT}`, `HEAD...${other}`, "--"]);
  if (lines === null) return null;
  const marked = (mark: string): string[] => lines.split("\n").filter((line) => line.startsWith(mark));
  return { ahead: marked("<").map((line) => line.slice(1)), behind: marked(">").length };
}

/** The commits that a reference was last at, newest first. */
export function reflogOf(directory: string, ref: string, count: number = LOG_LIMIT): string[] {
  const lines = askGit(directory, ["rev-list", "--walk-reflogs", `--max-count=${count}`, ref, "--"]) ?? "";
  return lines.split("\n").filter(Boolean);
}

export function recentHeads({ root }: Checkout, count: number): string[] {
  return reflogOf(root, "HEAD", count);
}
