import { type Branches, HEADS, shortName } from "../../checkout/bases.ts";
import { type Distance, distancesOf } from "../../checkout/distances.ts";
import { isAncestor } from "../../checkout/files.ts";
import type { FilterlessGit } from "../../checkout/filterless.ts";
import { askGit, git } from "../../checkout/git.ts";
import { branchIn, type ListedCheckout } from "../../checkout/listing.ts";
import { isMerge } from "../../checkout/merged.ts";
import { commitsNeverHad } from "../../checkout/pushes.ts";
import { reflogOf } from "../../checkout/refs.ts";
import { abridgedList } from "../../collision/others.ts";
import { CdshError } from "../../system/errors.ts";
import { counted, printable, suggestedWord } from "../../system/text.ts";
import { type BranchStatus, branchStatusesOf, isOnAnotherRef, unmergedStarts } from "../review/branch-status.ts";
import { MainLines } from "../review/main-lines.ts";

// Which commits a landing brings, and where it puts them.

/** A longer run of commits that the target has already is not searched for. */
const MAX_SKIPPED_COMMITS = 100;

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

/** The branch to land on, when the request names none. Whether that is safe is for `routeOf` to say. */
export function defaultTarget(branches: Branches, branch: string): string {
  const base = branches.baseOf(branch);
  if (base.branch !== null) return base.branch;
  if (base.upstream === null && branchIn(branches.commonDirectory) === branch) return branch;
  const cause = base.upstream
    ? `${printable(branch)} was made from ${printable(shortName(base.upstream))}, which no local branch tracks`
    : "the main checkout is on no branch";
  throw new CdshError(`${cause}.\nName the target with --into.`);
}

/** Works out what landing on `into` would bring, and throws where that is impossible or unsafe. */
export async function routeOf(
  filterless: FilterlessGit,
  branches: Branches,
  checkout: ListedCheckout,
  into: string,
  isTargetNamed: boolean,
): Promise<LandingRoute> {
  const { commonDirectory } = branches;
  const branch = printable(checkout.branch ?? "");
  const shown = printable(into);
  const { tip: from, upstream } = branches.local.get(into) as { tip: string; upstream: string | null };
  const [branchStatus] = await branchStatusesOf(filterless, branches, [{ checkout, into }]);
  if (!branchStatus?.fork && askGit(commonDirectory, ["rev-parse", "--is-shallow-repository"]) === "true")
    throw new CdshError(
      `this shallow clone has no commit that ${branch} and ${shown} share.\nRun \`git fetch --unshallow\`.`,
    );
  if (!branchStatus?.fork)
    throw new CdshError(`${branch} and ${shown} have no commit in common.\nMerge them with git.`);
  const { base, own, forks, mergedInto } = branchStatus;
  if (!isTargetNamed && base.deleted !== null && !branchStatus.isStartMerged)
    throw new CdshError(
      `the base of ${branch}, ${printable(base.deleted)}, was deleted, and ${shown} lacks its work.\nName the target with --into.`,
    );
  const route = {
    into,
    from,
    onto: from,
    upstream,
    mergedInto,
    work: branchStatus,
    skipped: 0,
    needsRebase: false,
    leftOut: 0,
    unpulled: 0,
  };
  if (mergedInto !== null && (own.length > 0 || branchStatus.isStartMerged)) return route;
  if (own.length === 0)
    throw new CdshError(
      `${branch} has no commits of its own, and ${shown} lacks some that it started from.\n` +
        "Take those with `git cherry-pick` or `git merge`.",
    );
  if (!isTargetNamed && base.isAssumed) refuseSharedCommits(branches, checkout.branch ?? "", into, branchStatus);
  if (!isTargetNamed) refuseForeignCommits(branches, checkout, into, branchStatus);
  if (!isTargetNamed) await refuseMergedTarget(filterless, branches, checkout, into);

  const newestUpstream = upstream && askGit(commonDirectory, ["merge-base", branchStatus.tip, upstream]);
  const onto = newestUpstream && !isAncestor(commonDirectory, newestUpstream, from) ? newestUpstream : from;
  const pull = `Run \`git pull\` on ${suggestedWord(into)}, and land again.`;
  const remote = printable(shortName(upstream ?? ""));
  if (onto !== from && !isAncestor(commonDirectory, from, onto))
    throw new CdshError(`${branch} holds commits of ${remote}, and ${shown} has diverged from those.\n${pull}`);
  const lacking = await unmergedStarts(filterless, branchStatus, base, [onto]);
  if (lacking.length > 0 && branchStatus.isStartMerged)
    throw new CdshError(`${branch} builds on work that ${remote} has and ${shown} lacks.\n${pull}`);
  if (base.deleted === null)
    for (const start of lacking) await refuseOnlyCopy(filterless, branches, checkout, into, start);
  const tracking = branches.local.get(checkout.branch ?? "")?.upstream;
  const isOwnUpstream = tracking && tracking !== upstream && tracking !== base.upstream;
  const work = await withoutMergedStart(filterless, branchStatus, onto);
  return {
    ...route,
    onto,
    mergedInto: null,
    work,
    unpulled: isOwnUpstream
      ? commitsNeverHad({ root: commonDirectory }, { source: HEADS + checkout.branch, tracking }).length
      : 0,
    skipped: own.length - work.own.length,
    needsRebase: forks.length > 1 || forks[0] !== onto,
    leftOut: new Set(lacking.flatMap((each) => each.own.map(({ id }) => id))).size,
  };
}

/**
 * Throws if another branch has some of the commits too. With no recorded base, they may be that branch's, and not meant
 * for this target.
 */
function refuseSharedCommits(branches: Branches, branch: string, into: string, { own }: BranchStatus): void {
  const ids = new Set(own.map(({ id }) => id));
  const oldest = own.filter(({ parents }) => !parents.some((parent) => ids.has(parent)));
  const search = ["for-each-ref", "--format=%(refname:lstrip=2)", ...oldest.map(({ id }) => `--contains=${id}`), HEADS];
  const others = git(branches.commonDirectory, search)
    .split("\n")
    .filter((name) => name !== "" && name !== branch && !branches.records.get(name)?.refs.includes(HEADS + branch));
  if (others.length === 0) return;
  throw new CdshError(
    `${printable(branch)} has no recorded base. Landing it on ${printable(into)} would bring ${counted(own.length, "commit")}, ` +
      `and some are also on ${printable(abridgedList(others))}.\nName the target with --into.`,
  );
}

function refuseForeignCommits(
  branches: Branches,
  checkout: ListedCheckout,
  into: string,
  branchStatus: BranchStatus,
): void {
  const foreign = new MainLines(branches).foreignCommits(checkout, branchStatus);
  if (foreign === null) return;
  const target = suggestedWord(into);
  const newest = foreign.commits[0]?.id ?? "";
  const wayOut =
    newest === branchStatus.tip
      ? "It has no others. Bring them"
      : `Run \`git -C ${suggestedWord(checkout.root)} rebase --onto ${target} ${newest.slice(0, 12)}\` to leave them out, or bring them`;
  throw new CdshError(
    `${printable(checkout.branch ?? "")} holds commits of ${printable(foreign.line)} that ${printable(into)} lacks.\n` +
      `${wayOut} with \`--into ${target}\`.`,
  );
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

/** Throws if the target is itself merged into its base already, since work that lands on it would go no further. */
async function refuseMergedTarget(
  filterless: FilterlessGit,
  branches: Branches,
  checkout: ListedCheckout,
  into: string,
): Promise<void> {
  const record = branches.records.get(into);
  if (!record?.start || record.start === branches.local.get(into)?.tip) return;
  const [lower] = await branchStatusesOf(filterless, branches, [
    { checkout: { ...checkout, isMain: false, branch: into } },
  ]);
  if (!lower?.mergedInto) return;
  throw new CdshError(
    `its base, ${printable(into)}, is merged in ${printable(shortName(lower.mergedInto))} already.\n` +
      `Remove that with \`cdsh worktree remove ${suggestedWord(into)}\`, so that this branch follows, or name the target with --into.`,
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
  const [rest] = merged
    ? await distancesOf(filterless, [{ ...comparison, tip, excluded: [...forks, merged.tip] }])
    : [];
  return rest ? { ...rest, unmergedForks: distance.unmergedForks } : distance;
}
