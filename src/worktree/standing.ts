import { type Base, type Branches, HEADS, shortName } from "../checkout/bases.ts";
import { type Comparison, type Distance, distancesOf } from "../checkout/distances.ts";
import { branchIn, type Listed, tipOf } from "../checkout/listing.ts";
import { Reader } from "../checkout/reader.ts";
import { stateDirectory } from "../session/locations.ts";

/** How a branch stands to its base, or to the branch that it is to land on. */
export interface Standing extends Distance {
  base: Base;
  /** The revisions that it was compared with. */
  targets: string[];
  /** The targets have the work that the branch started from. */
  hasFooting: boolean;
}

export interface Subject {
  checkout: Listed;
  /** In place of its base. */
  into?: string;
  /** In place of its branch's last commit. */
  tip?: string;
}

export function readerOf(commonDirectory: string): Reader {
  return new Reader(commonDirectory, `${stateDirectory()}/scratch`);
}

/** One for each subject. Null where there is no commit to compare, or none to compare it with. */
export async function standingsOf(
  reader: Reader,
  branches: Branches,
  subjects: Subject[],
): Promise<(Standing | null)[]> {
  const standings = await compare(reader, branches, subjects);
  for (const [at, subject] of subjects.entries()) {
    const standing = standings[at];
    if (standing && subject.into === undefined && !subject.checkout.isMain)
      standing.mergedInto ??= await mergedWithStack(reader, branches, subject);
  }
  return standings;
}

/** A stack is often merged into its bottom's base, and then no branch in it gets the work of those above it. */
async function mergedWithStack(reader: Reader, branches: Branches, subject: Subject): Promise<string | null> {
  const { checkout } = subject;
  const lower: string[] = [];
  let into = branches.baseOf(checkout.branch).branch;
  while (into !== null && branches.records.has(into) && !lower.includes(into)) {
    lower.push(into);
    into = branches.baseOf(into).branch;
    if (into === null || into === checkout.branch) return null;
    const stack = [subject, ...lower.map((branch) => ({ checkout: { ...checkout, branch } }))];
    const standings = await compare(
      reader,
      branches,
      stack.map((each) => ({ ...each, into: into ?? undefined })),
    );
    if (standings.every((each) => each?.mergedInto)) return standings[0]?.mergedInto ?? null;
  }
  return null;
}

async function compare(reader: Reader, branches: Branches, subjects: Subject[]): Promise<(Standing | null)[]> {
  const bases = subjects.map(({ checkout }) => branches.baseOf(checkout.branch));
  const comparisons = subjects.map((subject, at) => comparisonOf(subject, bases[at] as Base, branches));
  const distances = await distancesOf(reader, comparisons);
  const standings: (Standing | null)[] = [];
  for (const [at, distance] of distances.entries()) {
    const [base, { checkout, into }] = [bases[at] as Base, subjects[at] as Subject];
    const lacking = distance ? await lackingStarts(reader, distance, base, comparisons[at]?.targets ?? []) : [];
    const standing = distance && {
      ...distance,
      base,
      targets: comparisons[at]?.targets ?? [],
      hasFooting: lacking.length === 0,
    };
    if (standing?.own.length === 0 && standing.hasFooting) standing.mergedInto ??= comparisons[at]?.targets[0] ?? null;
    // The user may have reset the base, and left these commits to the branch.
    for (const { tip } of standing?.mergedInto ? lacking : [])
      if (standing && !(await isOnAnotherRef(reader, tip, checkout.branch))) standing.mergedInto = null;
    // On a disk that ignores case, `Main` may be git's name for `main`.
    const isTarget = checkout.branch !== null && !branches.local.has(checkout.branch);
    if (standing && (isTarget || (into === undefined && isOwnBase(checkout, base)))) standing.mergedInto = null;
    standings.push(standing);
  }
  return standings;
}

/** The commits that the branch stands on and whose work the targets lack, each as a branch of its own. */
export async function lackingStarts(
  reader: Reader,
  { strayForks }: Distance,
  base: Base,
  targets: string[],
): Promise<Distance[]> {
  if (strayForks.length === 0) return [];
  const tips = [base.landedAs ?? "", ...strayForks];
  const [landed, ...strays] = await distancesOf(
    reader,
    tips.map((tip) => ({ tip, targets })),
  );
  return strays.flatMap((stray) =>
    !stray || stray.mergedInto || (landed?.mergedInto && stray.tip === base.start) ? [] : stray,
  );
}

/** As messages and lists name it. Null for the main checkout's own branch, and for a base that was deleted unmerged. */
export function baseName({ base, hasFooting }: Standing): string | null {
  return base.deleted !== null && !hasFooting ? null : (base.branch ?? (base.upstream && shortName(base.upstream)));
}

function isOwnBase({ isMain, branch }: Listed, base: Base): boolean {
  return isMain || (branch !== null && base.branch === null && base.upstream === null);
}

function comparisonOf({ checkout, into, tip }: Subject, base: Base, branches: Branches): Comparison {
  const present = (...revisions: (string | null | undefined)[]): string[] =>
    revisions.filter((each) => !!each) as string[];
  const ofBase = present(base.branch && HEADS + base.branch, base.upstream);
  const isOnBase = into === undefined || into === base.branch;
  const targets = isOnBase ? ofBase : present(HEADS + into, branches.local.get(into)?.upstream);
  return {
    tip: tip ?? tipOf(checkout),
    targets: targets.length > 0 ? targets : [fallbackOf(checkout, branches)],
    excluded: [...present(base.start), ...ofBase],
    pushed: branches.local.get(checkout.branch ?? "")?.upstream,
  };
}

/** The main checkout is on this very branch, or on none. */
function fallbackOf(checkout: Listed, { commonDirectory }: Branches): string {
  return tipOf({ ...checkout, isMain: true, branch: branchIn(commonDirectory) });
}

async function isOnAnotherRef(reader: Reader, commit: string, branch: string | null): Promise<boolean> {
  const holders = await reader.lines(["for-each-ref", "--count=2", "--format=%(refname)", "--contains", commit]);
  return holders.some((ref) => ref !== HEADS + branch);
}
