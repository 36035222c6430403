import { Branches, HEADS, REMOTES, shortName } from "../../checkout/bases.ts";
import type { FilterlessGit } from "../../checkout/filterless.ts";
import { askGit } from "../../checkout/git.ts";
import { type ListedCheckout, revisionOf } from "../../checkout/listing.ts";
import { baseName, branchStatusesOf } from "./branch-status.ts";
import { MainLines } from "./main-lines.ts";

/** What a list shows of a branch's commits. A number is null while it is not known. */
export interface BranchSummary {
  base: string | null;
  /** The number of the branch's own commits. */
  ahead: number | null;
  /** The number of commits of the base, and of the base's upstream, that the branch lacks. */
  behind: number | null;
  hasUpstream: boolean;
  /** The number of commits that the branch's upstream lacks, or with no upstream, of own commits that no remote has. */
  unpushed: number | null;
  /** Whether the branch is merged only because nobody has committed on it. */
  isUnused: boolean;
  /** The base, or that one's upstream, when it has all of the branch's work. */
  mergedInto: string | null;
}

/** Matches the reflog entries that add work to a branch, and not those that only catch up with another. */
const COMMITTING_ACTIONS = "^(commit|cherry-pick|am|revert|land)[ :]";

/** A checkout with nothing to compare is left out. */
export async function branchSummariesOf(
  filterless: FilterlessGit,
  checkouts: ListedCheckout[],
): Promise<[ListedCheckout, BranchSummary][]> {
  const branches = new Branches(filterless.commonDirectory);
  const statuses = await branchStatusesOf(
    filterless,
    branches,
    checkouts.map((checkout) => ({ checkout })),
  );
  const mainLines = new MainLines(branches);
  const compared = checkouts.flatMap((checkout, at) => {
    const status = statuses[at];
    return status ? { checkout, status, own: mainLines.ownCommits(checkout, status) } : [];
  });
  const withoutOwn = compared.filter(({ own }) => own.length === 0).map(({ checkout }) => checkout);
  const unused = unusedAmong(branches, withoutOwn);
  const withoutUpstream = compared.filter(({ status }) => status.unpushed === null);
  const localOnly = await commitsOnNoRemote(
    filterless,
    withoutUpstream.map(({ status }) => status.tip),
  );
  return compared.map(({ checkout, status, own }) => {
    const { behind, unpushed, mergedInto } = status;
    const hasWorkToPush = localOnly !== null && own.length > 0 && mergedInto === null;
    const summary = {
      base: baseName(status),
      ahead: own.length,
      behind,
      hasUpstream: unpushed !== null,
      unpushed: unpushed ?? (hasWorkToPush ? own.filter(({ id }) => localOnly.has(id)).length : null),
      isUnused: unused.includes(checkout),
      mergedInto: mergedInto && shortName(mergedInto),
    };
    return [checkout, summary];
  });
}

/** The commits below `tips` that no remote-tracking branch has. Null if the repository has no such branch. */
async function commitsOnNoRemote(filterless: FilterlessGit, tips: string[]): Promise<Set<string> | null> {
  if (tips.length === 0 || (await filterless.lines(["for-each-ref", "--count=1", REMOTES])).length === 0) return null;
  return new Set(await filterless.lines(["rev-list", "--stdin", "--not", "--remotes"], tips));
}

/** The checkouts whose branch was started in this repository, and has no commit in its reflog that was made on it. */
function unusedAmong({ commonDirectory, local, records }: Branches, checkouts: ListedCheckout[]): ListedCheckout[] {
  const isFromRemote = (branch: string): boolean =>
    records.has(branch) ? records.get(branch)?.start === null : local.get(branch)?.remoteRef === HEADS + branch;
  const candidates = checkouts.filter(({ branch, isMain }) => !isMain && !isFromRemote(branch ?? ""));
  if (candidates.length === 0) return [];
  const search = ["--walk-reflogs", "--extended-regexp", `--grep-reflog=${COMMITTING_ACTIONS}`];
  const format = ["--no-show-signature", "--format=%gD"];
  const entries = askGit(commonDirectory, ["log", ...search, ...format, ...candidates.map(revisionOf), "--"]) ?? "";
  const used = new Set(entries.split("\n").map((entry) => entry.split("@{")[0]));
  return candidates.filter((checkout) => !used.has(revisionOf(checkout)));
}
