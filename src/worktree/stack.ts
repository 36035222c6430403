import { type BaseRecord, type Branches, HEADS, recording } from "../checkout/bases.ts";
import { askGit } from "../checkout/git.ts";
import type { Listed } from "../checkout/listing.ts";
import { isAncestor } from "./branches.ts";

// What becomes of the records of a branch, and of those stacked on it, when it lands or is deleted.

/** False in a sandbox, which keeps git's configuration read-only. */
export function writeRecord(commonDirectory: string, branch: string, record: BaseRecord): boolean {
  return askGit(commonDirectory, recording(branch, record), { isSheltered: true }) !== null;
}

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
    return writeRecord(commonDirectory, child, {
      start,
      refs: refs ?? record.refs,
      landedAs: hasLanded ? landedAs : record.landedAs,
    });
  });
}

/** The branch now stands on `onto`, which may hold commits that its base lacks. */
export function noteLanded(branches: Branches, checkout: Listed, into: string, onto: string): void {
  const { branch, isMain } = checkout;
  if (branch === null) return;
  const refs = branches.records.get(branch)?.refs;
  if (refs || !(isMain || isLongLived(checkout)))
    writeRecord(branches.commonDirectory, branch, {
      start: onto,
      refs: refs ?? branches.recordFor(HEADS + into, null).refs,
    });
}

/** While the main checkout is on a feature branch, the project's own counts as merged. */
export function isLongLived({ commonDirectory, branch }: Pick<Listed, "commonDirectory" | "branch">): boolean {
  const usual = askGit(commonDirectory, ["symbolic-ref", "--quiet", "refs/remotes/origin/HEAD"]);
  return branch === "main" || branch === "master" || usual === `refs/remotes/origin/${branch}`;
}
