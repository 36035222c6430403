import { type Branches, HEADS, type LocalBranch, shortName } from "../../checkout/bases.ts";
import { type Distance, distancesOf } from "../../checkout/distances.ts";
import type { FilterlessGit } from "../../checkout/filterless.ts";
import { askGit } from "../../checkout/git.ts";
import type { ListedCheckout } from "../../checkout/listing.ts";
import { isMerge } from "../../checkout/merged.ts";
import { commitsNeverHad } from "../../checkout/pushes.ts";
import { isAncestor, reflogOf } from "../../checkout/refs.ts";
import { CdshError } from "../../system/errors.ts";
import { counted, printable, suggestedWord } from "../../system/text.ts";
import { branchStatusesOf, forksWithUnmergedWork, isOnAnotherRef } from "../review/branch-status.ts";
import { refuseDoubtfulTarget } from "./default-target.ts";

// Which commits a landing brings, and where it puts them.

/** A longer run of commits that the target has already is not searched for. */
const MAX_SKIPPED_COMMITS = 100;
const NOTHING_TO_DO = { skipped: 0, needsRebase: false, leftOut: 0, unpulled: 0 };

export interface LandingRoute {
  into: string;
  /** The target's commit. */
  from: string;
  /** What the commits go on top of: the target's commit, or the newest commit of its upstream that the branch holds. */
  onto: string;
  upstream: string | null;
  /** The target, or its upstream, when that has all the work already. */
  mergedInto: string | null;
  /** The branch's own commits, without the oldest ones if the target has their work already. */
  work: Distance;
  /** How many own commits `work` leaves out. */
  skipped: number;
  /** False when the branch is on top of `onto` as it is. */
  needsRebase: boolean;
  /** How many commits the branch started from whose work does not land. */
  leftOut: number;
  /** How many commits others have pushed to the branch that it has never had. */
  unpulled: number;
}

/** Works out what landing on `into` would bring, and throws where that is impossible or unsafe. */
export async function routeOf(
  filterless: FilterlessGit,
  branches: Branches,
  checkout: ListedCheckout,
  { into, isTargetNamed }: { into: string; isTargetNamed: boolean },
): Promise<LandingRoute> {
  const branch = checkout.branch ?? "";
  const shownBranch = printable(branch);
  const shownTarget = printable(into);
  const { tip: from, upstream } = branches.local.get(into) as LocalBranch;
  const [branchStatus] = await branchStatusesOf(filterless, branches, [{ checkout, into }]);
  if (!branchStatus?.fork) throw unrelatedError(branches, branch, into);
  const { base, own, forks, mergedInto, isStartMerged } = branchStatus;
  if (!isTargetNamed && base.deleted !== null && !isStartMerged)
    throw new CdshError(
      `the base of ${shownBranch}, ${printable(base.deleted)}, was deleted, and ${shownTarget} lacks its work.\nName the target with --into.`,
    );
  if (mergedInto !== null && (own.length > 0 || isStartMerged))
    return { into, from, onto: from, upstream, mergedInto, work: branchStatus, ...NOTHING_TO_DO };
  if (own.length === 0)
    throw new CdshError(
      `${shownBranch} has no commits of its own, and ${shownTarget} lacks some that it started from.\n` +
        "Take those with `git cherry-pick` or `git merge`.",
    );
  if (!isTargetNamed) await refuseDoubtfulTarget(filterless, branches, checkout, into, branchStatus);

  const onto = newBaseOf(branches, branch, branchStatus.tip, into);
  const unmergedStarts = await forksWithUnmergedWork(filterless, branchStatus, base, [onto]);
  if (unmergedStarts.length > 0 && isStartMerged)
    throw new CdshError(
      `${shownBranch} builds on work that ${printable(shortName(upstream ?? ""))} has and ${shownTarget} lacks.\n${pullAdvice(into)}`,
    );
  if (base.deleted === null)
    for (const start of unmergedStarts) await refuseOnlyCopy(filterless, branches, checkout, into, start);
  const work = await withoutMergedStart(filterless, branchStatus, onto);
  return {
    into,
    from,
    onto,
    upstream,
    mergedInto: null,
    work,
    unpulled: countUnpulled(branches, branch, [upstream, base.upstream]),
    skipped: own.length - work.own.length,
    needsRebase: forks.length > 1 || forks[0] !== onto,
    leftOut: new Set(unmergedStarts.flatMap((each) => each.own.map(({ id }) => id))).size,
  };
}

function unrelatedError({ commonDirectory }: Branches, branch: string, into: string): CdshError {
  const both = `${printable(branch)} and ${printable(into)}`;
  return askGit(commonDirectory, ["rev-parse", "--is-shallow-repository"]) === "true"
    ? new CdshError(`this shallow clone has no commit that ${both} share.\nRun \`git fetch --unshallow\`.`)
    : new CdshError(`${both} have no commit in common.\nMerge them with git.`);
}

/** The commit to rebase on: the target's, or a later one of the target's upstream that the branch holds. */
function newBaseOf({ commonDirectory, local }: Branches, branch: string, tip: string, into: string): string {
  const { tip: from, upstream } = local.get(into) as LocalBranch;
  const sharedWithUpstream = upstream && askGit(commonDirectory, ["merge-base", tip, upstream]);
  if (!sharedWithUpstream || isAncestor(commonDirectory, sharedWithUpstream, from)) return from;
  if (isAncestor(commonDirectory, from, sharedWithUpstream)) return sharedWithUpstream;
  throw new CdshError(
    `${printable(branch)} holds commits of ${printable(shortName(upstream))}, and ${printable(into)} has diverged from those.\n${pullAdvice(into)}`,
  );
}

function pullAdvice(into: string): string {
  return `Run \`git pull\` on ${suggestedWord(into)}, and land again.`;
}

/** How many commits others have pushed to the branch. Zero if it tracks the upstream of its base or of its target. */
function countUnpulled(
  { commonDirectory, local }: Branches,
  branch: string,
  otherUpstreams: (string | null)[],
): number {
  const tracking = local.get(branch)?.upstream;
  if (!tracking || otherUpstreams.includes(tracking)) return 0;
  return commitsNeverHad({ root: commonDirectory }, { source: HEADS + branch, tracking }).length;
}

/**
 * Throws if the landing would drop the only copy of commits that the branch started from, as after a reset of the base.
 * Leaving them out is right where the base has rewritten them, or its remote has dropped them.
 */
async function refuseOnlyCopy(
  filterless: FilterlessGit,
  branches: Branches,
  { root, branch }: ListedCheckout,
  into: string,
  { tip, own }: Distance,
): Promise<void> {
  if (await isOnAnotherRef(filterless, tip, branch)) return;
  const base = branches.baseOf(branch);
  const formerTips = base.upstream === null ? [] : reflogOf(root, base.upstream);
  if (formerTips.length > 0 && (await filterless.lines(["rev-list", "-1", tip, "--not", ...formerTips])).length === 0)
    return;
  // A rebase and an amendment leave a commit's author and its date as they were.
  const authorships = (...revisions: string[]): Promise<string[]> =>
    filterless.lines(["log", "--format=%ae %at", ...revisions, "--"]);
  const [startAuthorships, baseAuthorships] = await Promise.all([
    authorships(`--max-count=${own.length}`, tip),
    authorships(HEADS + (base.branch ?? into), `^${tip}`),
  ]);
  if (startAuthorships.some((each) => baseAuthorships.includes(each))) return;
  throw new CdshError(
    `${printable(branch ?? "")} started from ${counted(own.length, "commit")} that no other branch has any more, and a landing would drop.\n` +
      `To land those too, run \`git config --unset ${suggestedWord(`branch.${branch}.cdshBase`)}\`. ` +
      `To drop them, run \`git -C ${suggestedWord(root)} rebase --onto ${suggestedWord(into)} ${tip.slice(0, 12)}\`.`,
  );
}

/** Leaves out the first commits if the target has their work. After a squash merge, they would conflict with it. */
async function withoutMergedStart(filterless: FilterlessGit, distance: Distance, onto: string): Promise<Distance> {
  const { tip, own, forks } = distance;
  if (forks.includes(onto) && !own.some(isMerge)) return distance;
  const parents = new Map(own.map(({ id, parents: [first] }) => [id, first]));
  const firstParentChain: string[] = [];
  for (let id = parents.get(tip); id !== undefined && parents.has(id); id = parents.get(id)) firstParentChain.push(id);
  if (firstParentChain.length === 0) return distance;
  const comparison = { targets: [onto], excluded: forks };
  const starts = await distancesOf(
    filterless,
    firstParentChain.slice(-MAX_SKIPPED_COMMITS).map((id) => ({ ...comparison, tip: id })),
  );
  const merged = starts.find((each) => each?.mergedInto);
  if (!merged) return distance;
  const [rest] = await distancesOf(filterless, [{ ...comparison, tip, excluded: [...forks, merged.tip] }]);
  return rest ? { ...rest, unmergedForks: distance.unmergedForks } : distance;
}
