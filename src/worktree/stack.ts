import { type BaseRecord, type Branches, branchOfKey, HEADS, writeRecord } from "../checkout/bases.ts";
import { isAncestor } from "../checkout/files.ts";
import { askGit, settingsOf } from "../checkout/git.ts";
import type { Listed } from "../checkout/listing.ts";

// What becomes of the records of a branch, and of those stacked on it, when it lands or is deleted.

const DETACHED = { isDetached: true };

/**
 * Before a branch is rewritten or deleted, once `landedAs` has its work. What its children have taken from it since their
 * start is not theirs. Returns the children.
 */
export function advanceChildren(branches: Branches, branch: string, landedAs: string, refs?: string[]): string[] {
  const { commonDirectory } = branches;
  const isInBranch = (commit?: string | null): boolean =>
    !!commit && isAncestor(commonDirectory, commit, HEADS + branch);
  return branches.childrenOf(branch).filter((child) => {
    const record = branches.records.get(child) as BaseRecord;
    const shared = askGit(commonDirectory, ["merge-base", HEADS + child, HEADS + branch]);
    const isLater = shared !== null && (record.start === null || !isAncestor(commonDirectory, shared, record.start));
    const start = isLater ? shared : record.start;
    const hasLanded = isInBranch(start) || isInBranch(record.landedAs);
    return writeRecord(
      commonDirectory,
      child,
      {
        start,
        refs: refs ?? record.refs,
        landedAs: hasLanded ? landedAs : record.landedAs,
      },
      DETACHED,
    );
  });
}

/** The branch now stands on `onto`, which may hold commits that its base lacks. */
export function noteLanded(branches: Branches, checkout: Listed, into: string, onto: string): void {
  const { branch, isMain } = checkout;
  if (branch === null) return;
  const refs = branches.records.get(branch)?.refs;
  if (refs || !(isMain || isLongLived(checkout)))
    writeRecord(
      branches.commonDirectory,
      branch,
      {
        start: onto,
        refs: refs ?? branches.recordFor(HEADS + into, null).refs,
      },
      DETACHED,
    );
  const tip = branches.local.get(into)?.tip;
  askGit(branches.commonDirectory, ["config", `branch.${into}.cdshLanded`, `${tip} ${branch}`], DETACHED);
}

/** The branch on which this one has landed, if nothing has moved that since. */
export function lastLandedOn({ commonDirectory, local }: Branches, branch: string): string | null {
  const landings = [...settingsOf(commonDirectory, "^branch\\..*\\.cdshlanded$")];
  const found = landings.find(([key, value]) => value === `${local.get(branchOfKey(key))?.tip} ${branch}`);
  return found ? branchOfKey(found[0]) : null;
}

/** While the main checkout is on a feature branch, the project's own counts as merged. */
export function isLongLived({ commonDirectory, branch }: Pick<Listed, "commonDirectory" | "branch">): boolean {
  const usual = askGit(commonDirectory, ["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]);
  return branch === "main" || branch === "master" || usual === `refs/remotes/origin/${branch}`;
}
