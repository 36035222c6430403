import { stat } from "../system/files.ts";
import { type Checkout, isLinked, mainCheckout } from "./checkout.ts";
import { entriesOf } from "./entries.ts";
import { branchOf, interruptedBranch } from "./repository.ts";

// Only the repository's own files are read here, so a worktree on a dead mount holds up nothing.

/**
 * During a landing, this file in the git directory holds the commit that the rebase has paused at. Git deletes it
 * with the rebase.
 */
export const LANDING_MARK = "rebase-merge/cdsh-landing";

/** What git has left half done in a checkout, by the file that says so. */
const OPERATIONS = [
  [LANDING_MARK, "landing"],
  ["rebase-merge", "rebasing"],
  ["rebase-apply/applying", "applying"],
  ["rebase-apply", "rebasing"],
  ["MERGE_HEAD", "merging"],
  ["CHERRY_PICK_HEAD", "cherry-picking"],
  ["REVERT_HEAD", "reverting"],
  ["sequencer", "cherry-picking"],
  ["BISECT_START", "bisecting"],
] as const;

export type Operation = (typeof OPERATIONS)[number][1];

/** A checkout as the repository lists it. Its folder need not exist. */
export interface ListedCheckout {
  root: string;
  gitDirectory: string;
  commonDirectory: string;
  isMain: boolean;
  /** The branch, which is known in the middle of a rebase too. Null when HEAD is detached. */
  branch: string | null;
  operation: Operation | null;
  /** Whether `git worktree lock` has locked it. */
  isLocked: boolean;
}

/**
 * Lists the main checkout, then the worktrees by path. A separate git directory does not record its main checkout,
 * which is then looked for in `known`.
 */
export function listCheckouts(commonDirectory: string, known: Checkout[] = []): ListedCheckout[] {
  const isMainCheckout = (each: Checkout): boolean => each.commonDirectory === commonDirectory && !isLinked(each);
  const main = mainCheckout(commonDirectory) ?? known.find(isMainCheckout)?.root;
  const linked = entriesOf(commonDirectory).sort((a, b) => (a.root < b.root ? -1 : 1));
  return [...(main ? [{ root: main, gitDirectory: commonDirectory }] : []), ...linked].map((place) => ({
    ...place,
    commonDirectory,
    isMain: place.gitDirectory === commonDirectory,
    branch: branchIn(place.gitDirectory),
    operation: operationIn(place.gitDirectory),
    isLocked: stat(`${place.gitDirectory}/locked`) !== null,
  }));
}

/** A git directory's branch. For the common directory that is the main checkout's, or a bare repository's default one. */
export function branchIn(gitDirectory: string): string | null {
  return branchOf({ root: gitDirectory, gitDirectory }) ?? interruptedBranch(gitDirectory);
}

export function operationIn(gitDirectory: string): Operation | null {
  return OPERATIONS.find(([file]) => stat(`${gitDirectory}/${file}`))?.[1] ?? null;
}

/** Names the checkout's last commit from anywhere in the repository. */
export function revisionOf({ branch, isMain, gitDirectory, commonDirectory }: ListedCheckout): string {
  if (branch !== null) return `refs/heads/${branch}`;
  return `${isMain ? "main-worktree" : gitDirectory.slice(commonDirectory.length + 1)}/HEAD`;
}
