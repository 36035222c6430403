import { type BaseRecord, type Branches, branchOfKey, HEADS, writeRecord } from "../../checkout/bases.ts";
import { askGit, settingsOf } from "../../checkout/git.ts";
import type { ListedCheckout } from "../../checkout/listing.ts";
import { commitOf, isAncestor } from "../../checkout/refs.ts";

// Updates the base records (where a branch started, and from which branch) when a branch lands or is deleted.
// A branch's children are those stacked on it.

const DETACHED = { isDetached: true };

/**
 * Moves each child's start up to the last commit that it shares with `branch`, since those commits are not its own.
 * Call it before `branch` is rewritten or deleted, once `landedAs` has its work. Returns the updated children.
 */
export function updateChildRecords(branches: Branches, branch: string, landedAs: string, refs?: string[]): string[] {
  const { commonDirectory } = branches;
  const isInBranch = (commit?: string | null): boolean =>
    !!commit && isAncestor(commonDirectory, commit, HEADS + branch);
  return branches.childrenOf(branch).filter((child) => {
    const record = branches.records.get(child) as BaseRecord;
    const shared = askGit(commonDirectory, ["merge-base", HEADS + child, HEADS + branch]);
    const isLater = shared !== null && (record.start === null || !isAncestor(commonDirectory, shared, record.start));
    const start = isLater ? shared : record.start;
    const hasLanded = isInBranch(start) || isInBranch(record.landedAs);
    const advanced = { start, refs: refs ?? record.refs, landedAs: hasLanded ? landedAs : record.landedAs };
    return writeRecord(commonDirectory, child, advanced, DETACHED);
  });
}

/** Records that the branch has landed on `into`, and now starts at `onto`, which may be ahead of its base. */
export function recordLanding(branches: Branches, checkout: ListedCheckout, into: string, onto: string): void {
  const { branch, isMain } = checkout;
  if (branch === null) return;
  const record = branches.records.get(branch);
  if (record?.start || !(isMain || isLongLived(branches, branch))) {
    const { refs } = record ?? branches.recordFor(HEADS + into, null);
    writeRecord(branches.commonDirectory, branch, { start: onto, refs }, DETACHED);
  }
  const tip = branches.local.get(into)?.tip;
  askGit(branches.commonDirectory, ["config", `branch.${into}.cdshLanded`, `${tip} ${branch}`], DETACHED);
}

/** The branch on which this one has landed, if nothing has moved that since. */
export function lastLandedOn({ commonDirectory, local }: Branches, branch: string): string | null {
  const landings = [...settingsOf(commonDirectory, "^branch\\..*\\.cdshlanded$")];
  const found = landings.find(([key, value]) => value === `${local.get(branchOfKey(key))?.tip} ${branch}`);
  return found ? branchOfKey(found[0]) : null;
}

/**
 * Whether a branch is kept even when it is merged, as `develop` is after each release. The project's main branch is.
 * So is a branch that cdsh did not start, if its remote still has it or other branches are stacked on it.
 */
export function isLongLived(branches: Branches, branch: string | null): boolean {
  if (branch === null) return false;
  const { commonDirectory } = branches;
  const defaultBranch = askGit(commonDirectory, ["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]);
  if (branch === "main" || branch === "master" || defaultBranch === `refs/remotes/origin/${branch}`) return true;
  const record = branches.records.get(branch);
  if (record?.start) return false;
  // A branch that git made from `origin/main` tracks that, so only an upstream of the same name counts.
  const { upstream, remoteRef } = branches.local.get(branch) ?? {};
  if (upstream && remoteRef === HEADS + branch) return commitOf(commonDirectory, upstream) !== null;
  return record === undefined && branches.childrenOf(branch).length > 0;
}
