import { type Branches, HEADS, REMOTES, shortName } from "../../checkout/bases.ts";
import type { FilterlessGit } from "../../checkout/filterless.ts";
import { git } from "../../checkout/git.ts";
import { branchIn, type ListedCheckout } from "../../checkout/listing.ts";
import { isRequestBranch } from "../../checkout/pull-requests.ts";
import { reflogOf } from "../../checkout/refs.ts";
import { abridgedList } from "../../collision/others.ts";
import { CdshError } from "../../system/errors.ts";
import { counted, printable, suggestedWord } from "../../system/text.ts";
import { type BranchStatus, branchStatusesOf } from "../review/branch-status.ts";
import { MainLines } from "../review/main-lines.ts";

// The target of a landing that has no `--into`, and the cases in which that one may not be what the user means.

/** The branch to land on, when there is no `--into`. */
export function defaultTarget(branches: Branches, branch: string): string {
  const base = branches.baseOf(branch);
  if (base.branch !== null) return base.branch;
  if (base.upstream === null && branchIn(branches.commonDirectory) === branch) return branch;
  const cause = base.upstream
    ? `${printable(branch)} was made from ${printable(shortName(base.upstream))}, which no local branch tracks`
    : "the main checkout is on no branch";
  throw new CdshError(`${cause}.\nName the target with --into.`);
}

/** Throws if landing on the default target would bring it others' commits, or leave the work stranded there. */
export async function refuseDoubtfulTarget(
  filterless: FilterlessGit,
  branches: Branches,
  checkout: ListedCheckout,
  into: string,
  branchStatus: BranchStatus,
): Promise<void> {
  const { isAssumed, start } = branchStatus.base;
  // A remote's branch or a pull request has no recorded start, and its base is only a guess.
  if (isAssumed || start === null) refuseSharedCommits(branches, checkout.branch ?? "", into, branchStatus);
  refuseForeignCommits(branches, checkout, into, branchStatus);
  await refuseMergedTarget(filterless, branches, checkout, into);
}

/** Throws if another branch has some of the commits too. They may be that branch's, and not meant for this target. */
function refuseSharedCommits(branches: Branches, branch: string, into: string, { own }: BranchStatus): void {
  const ids = new Set(own.map(({ id }) => id));
  const oldest = own.filter(({ parents }) => !parents.some((parent) => ids.has(parent)));
  const oldestIds = oldest.map(({ id }) => id);
  const others = otherBranchesWith(branches, branch, oldestIds);
  if (others.length === 0) return;
  throw new CdshError(
    `${printable(branch)} has no recorded base. Landing it on ${printable(into)} would bring ${counted(own.length, "commit")}, ` +
      `and some are also on ${printable(abridgedList(others))}.\nName the target with --into.`,
  );
}

/** The local and remote branches that have one of the commits, except copies of `branch` and those stacked on it. */
function otherBranchesWith({ commonDirectory, records }: Branches, branch: string, commits: string[]): string[] {
  const search = ["--format=%(refname) %(objectname) %(symref)", ...commits.map((id) => `--contains=${id}`)];
  const lines = git(commonDirectory, ["for-each-ref", ...search, HEADS, REMOTES]).split("\n");
  // A pull request's branch has another name on the remote, so it is recognised by its commit.
  const pullRequestTips = isRequestBranch(branch) ? reflogOf(commonDirectory, HEADS + branch) : [];
  return lines.filter(Boolean).flatMap((line) => {
    const [ref = "", tip = "", symbolicTarget] = line.split(" ");
    const name = ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, "");
    const isCopy = name === branch || pullRequestTips.includes(tip);
    const isStacked = records.get(name)?.refs.includes(HEADS + branch);
    return symbolicTarget || isCopy || isStacked ? [] : shortName(ref);
  });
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

/** Throws if the target is itself merged into its base already, since work that lands on it would go no further. */
async function refuseMergedTarget(
  filterless: FilterlessGit,
  branches: Branches,
  checkout: ListedCheckout,
  into: string,
): Promise<void> {
  const record = branches.records.get(into);
  if (!record?.start || record.start === branches.local.get(into)?.tip) return;
  const [targetStatus] = await branchStatusesOf(filterless, branches, [
    { checkout: { ...checkout, isMain: false, branch: into } },
  ]);
  if (!targetStatus?.mergedInto) return;
  throw new CdshError(
    `its base, ${printable(into)}, is merged in ${printable(shortName(targetStatus.mergedInto))} already.\n` +
      `Remove that with \`cdsh worktree remove ${suggestedWord(into)}\`, so that this branch follows, or name the target with --into.`,
  );
}
