import { type Base, type Branches, HEADS, shortName } from "../../checkout/bases.ts";
import { type Comparison, type Distance, distancesOf } from "../../checkout/distances.ts";
import type { FilterlessGit } from "../../checkout/filterless.ts";
import { branchIn, type ListedCheckout, revisionOf } from "../../checkout/listing.ts";

// Compares branches with their bases: which commits are a branch's own, and whether their work is merged.

/** How a branch stands to its base, or to the branch that it is to land on. */
export interface BranchStatus extends Distance {
  base: Base;
  /** The revisions that it was compared with. */
  targets: string[];
  /** The targets have the work that the branch started from. */
  isStartMerged: boolean;
}

export interface ComparedBranch {
  checkout: ListedCheckout;
  /** A branch to compare with, in place of its base. */
  into?: string;
  /** A revision to compare, in place of the branch's last commit. */
  tip?: string;
}

/** Returns a status for each branch, or null where there is no commit to compare, or none to compare it with. */
export async function branchStatusesOf(
  filterless: FilterlessGit,
  branches: Branches,
  subjects: ComparedBranch[],
): Promise<(BranchStatus | null)[]> {
  const statuses = await compare(filterless, branches, subjects);
  for (const [at, subject] of subjects.entries()) {
    const branchStatus = statuses[at];
    if (branchStatus && subject.into === undefined && !subject.checkout.isMain)
      branchStatus.mergedInto ??= await mergedWithStack(filterless, branches, subject);
  }
  return statuses;
}

/**
 * Returns the ref that has the work of this branch and of those that it is stacked on, or null. In the stack
 * main ← A ← B, both may be merged straight into main. A then never gets the work of B, although it is B's base.
 */
async function mergedWithStack(
  filterless: FilterlessGit,
  branches: Branches,
  subject: ComparedBranch,
): Promise<string | null> {
  const { checkout } = subject;
  const basesBelow: string[] = [];
  let into = branches.baseOf(checkout.branch).branch;
  while (into !== null && branches.records.has(into) && !basesBelow.includes(into)) {
    basesBelow.push(into);
    into = branches.baseOf(into).branch;
    if (into === null || into === checkout.branch) return null;
    const stack = [subject, ...basesBelow.map((branch) => ({ checkout: { ...checkout, branch } }))];
    const statuses = await compare(
      filterless,
      branches,
      stack.map((each) => ({ ...each, into: into ?? undefined })),
    );
    if (statuses.every((each) => each?.mergedInto)) return statuses[0]?.mergedInto ?? null;
  }
  return null;
}

async function compare(
  filterless: FilterlessGit,
  branches: Branches,
  subjects: ComparedBranch[],
): Promise<(BranchStatus | null)[]> {
  const bases = subjects.map(({ checkout }) => branches.baseOf(checkout.branch));
  const comparisons = subjects.map((subject, at) => comparisonOf(subject, bases[at] as Base, branches));
  const distances = await distancesOf(filterless, comparisons);
  const statuses: (BranchStatus | null)[] = [];
  for (const [at, distance] of distances.entries()) {
    if (!distance) {
      statuses.push(null);
      continue;
    }
    const subject = subjects[at] as ComparedBranch;
    const base = bases[at] as Base;
    const { targets } = comparisons[at] as Comparison;
    const missingForks = await forksWithUnmergedWork(filterless, distance, base, targets);
    const status = { ...distance, base, targets, isStartMerged: missingForks.length === 0 };
    statuses.push({
      ...status,
      mergedInto: await confirmedTarget(filterless, branches, subject, status, missingForks),
    });
  }
  return statuses;
}

/** The target that the branch is merged into, or null if deleting the branch could lose anything. */
async function confirmedTarget(
  filterless: FilterlessGit,
  branches: Branches,
  { checkout, into }: ComparedBranch,
  { base, own, targets, mergedInto, isStartMerged }: BranchStatus,
  missingForks: Distance[],
): Promise<string | null> {
  // On a disk that ignores case, `Main` may be git's name for `main`, and so be the target itself.
  if (checkout.branch !== null && !branches.local.has(checkout.branch)) return null;
  if (into === undefined && hasNoBase(checkout, base)) return null;
  if (own.length === 0 && isStartMerged) return mergedInto ?? targets[0] ?? null;
  if (mergedInto === null) return null;
  // The user may have reset the base, so that only this branch still has these commits.
  for (const { tip } of missingForks) if (!(await isOnAnotherRef(filterless, tip, checkout.branch))) return null;
  return mergedInto;
}

/**
 * Compares each fork point that the targets do not reach as if it were a branch. Returns those whose work the targets
 * lack too, since it was neither rebased nor squashed into them.
 */
export async function forksWithUnmergedWork(
  filterless: FilterlessGit,
  { unmergedForks }: Distance,
  { start, landedAs }: Base,
  targets: string[],
): Promise<Distance[]> {
  if (unmergedForks.length === 0) return [];
  const tips = landedAs === undefined ? unmergedForks : [...unmergedForks, landedAs];
  const distances = await distancesOf(
    filterless,
    tips.map((tip) => ({ tip, targets })),
  );
  // `landedAs` was compared last, and is not a fork point.
  const hasStartLanded = landedAs !== undefined && Boolean(distances.pop()?.mergedInto);
  return distances
    .filter((fork) => fork !== null)
    .filter(({ tip, mergedInto }) => mergedInto === null && !(hasStartLanded && tip === start));
}

/**
 * The base as messages and lists name it. Null for the main checkout's own branch, and for a base that was deleted
 * unmerged.
 */
export function baseName({ base, isStartMerged }: BranchStatus): string | null {
  if (base.deleted !== null && !isStartMerged) return null;
  return base.branch ?? (base.upstream && shortName(base.upstream));
}

function hasNoBase({ isMain, branch }: ListedCheckout, base: Base): boolean {
  return isMain || (branch !== null && base.branch === null && base.upstream === null);
}

function comparisonOf({ checkout, into, tip }: ComparedBranch, base: Base, branches: Branches): Comparison {
  const nonEmpty = (...revisions: (string | null | undefined)[]): string[] =>
    revisions.filter((each) => !!each) as string[];
  const baseRefs = nonEmpty(base.branch && HEADS + base.branch, base.upstream);
  const isOnBase = into === undefined || into === base.branch;
  const targets = isOnBase ? baseRefs : nonEmpty(HEADS + into, branches.local.get(into)?.upstream);
  return {
    tip: tip ?? revisionOf(checkout),
    targets: targets.length > 0 ? targets : [mainCheckoutRevision(checkout, branches)],
    excluded: [...nonEmpty(base.start), ...baseRefs],
    pushed: branches.local.get(checkout.branch ?? "")?.upstream,
  };
}

/** What to compare with when there is no base: the main checkout is on this very branch, or on none. */
function mainCheckoutRevision(checkout: ListedCheckout, { commonDirectory }: Branches): string {
  return revisionOf({ ...checkout, isMain: true, branch: branchIn(commonDirectory) });
}

export async function isOnAnotherRef(
  filterless: FilterlessGit,
  commit: string,
  branch: string | null,
): Promise<boolean> {
  const holders = await filterless.lines(["for-each-ref", "--count=2", "--format=%(refname)", "--contains", commit]);
  return holders.some((ref) => ref !== HEADS + branch);
}
