import { Branches } from "../../checkout/bases.ts";
import { trustedCheckoutAt } from "../../checkout/checkout.ts";
import { forksOf, joinedCommit } from "../../checkout/distances.ts";
import type { FilterlessGit } from "../../checkout/filterless.ts";
import { GitFailure, git, splitNul } from "../../checkout/git.ts";
import { type ListedCheckout, type Operation, revisionOf } from "../../checkout/listing.ts";
import { diffSince, uncommittedIn } from "../../checkout/uncommitted.ts";
import { CdshError } from "../../system/errors.ts";
import { printable } from "../../system/text.ts";
import { openFilterlessGit } from "../scratch-git.ts";
import { branchStatusesOf } from "./branch-status.ts";
import { type BranchSummary, branchSummariesOf } from "./branch-summary.ts";
import { MainLines } from "./main-lines.ts";

// What `list` and `diff` show of each checkout.

export interface CheckoutSummary extends BranchSummary {
  /** The number of uncommitted files. Null while it is not known. */
  changed: number | null;
  /** `unreachable`: its folder does not answer. `unreadable`: git fails there. */
  state: Operation | "missing" | "unreachable" | "unreadable" | "locked" | null;
}

export interface Review {
  /** The newest of its own commits, newest first. */
  commits: { id: string; author: string; message: string }[];
  patch: Buffer;
}

const MAX_COMMITS_LISTED = 200;
const MAX_PARALLEL_CHECKOUTS = 6;
/** After this long, the next checkout is asked without waiting for a slow one. */
const SLOW_CHECKOUT_MS = 500;
const GIVE_UP_MS = 10_000;

function summaryWithoutGit({ operation, isLocked }: ListedCheckout): CheckoutSummary {
  return {
    changed: null,
    base: null,
    ahead: null,
    behind: null,
    hasUpstream: false,
    unpushed: null,
    isUnused: false,
    mergedInto: null,
    state: operation ?? (isLocked ? "locked" : null),
  };
}

/** Describes each checkout. All must be of one repository. `onUpdate` is called whenever more is known of one. */
export async function summarizeCheckouts(
  checkouts: ListedCheckout[],
  onUpdate?: (checkout: ListedCheckout, summary: CheckoutSummary) => void,
  signal?: AbortSignal,
): Promise<CheckoutSummary[]> {
  const [first] = checkouts;
  if (first === undefined) return [];
  using filterless = openFilterlessGit(first.commonDirectory);
  const known = new Map(checkouts.map((each) => [each, summaryWithoutGit(each)]));
  const record = (checkout: ListedCheckout, update: Partial<CheckoutSummary>): void => {
    const summary = { ...(known.get(checkout) as CheckoutSummary), ...update };
    known.set(checkout, summary);
    onUpdate?.(checkout, summary);
  };
  const compareBranches = async (): Promise<void> => {
    for (const [checkout, update] of await branchSummariesOf(filterless, checkouts)) record(checkout, update);
  };
  const waiting = [...checkouts];
  const pending: Promise<void>[] = [];
  const checkWaitingCheckouts = async (): Promise<void> => {
    for (let next = waiting.shift(); next && !signal?.aborted; next = waiting.shift()) {
      const checkout = next;
      pending.push(checkUncommitted(filterless, checkout, signal).then((update) => record(checkout, update)));
      await Promise.race([pending.at(-1), Bun.sleep(SLOW_CHECKOUT_MS)]);
    }
  };
  await Promise.all([...Array.from({ length: MAX_PARALLEL_CHECKOUTS }, checkWaitingCheckouts), compareBranches()]);
  await Promise.all(pending);
  return [...known.values()];
}

/** All that a checkout holds beyond its base: its own commits, and what is uncommitted. `flags` are `git diff`'s. */
export async function reviewOf(checkout: ListedCheckout, flags: string[]): Promise<Review> {
  using filterless = openFilterlessGit(checkout.commonDirectory);
  const { changed, state } = await checkUncommitted(filterless, checkout);
  if (changed === null) throw new CdshError(`${printable(checkout.root)} is ${state}.\nSee \`cdsh worktree list\`.`);
  // In the middle of a rebase, the files stand on another commit than the branch does.
  const tip = revisionOf({ ...checkout, branch: null });
  const branches = new Branches(checkout.commonDirectory);
  const [branchStatus] = await branchStatusesOf(filterless, branches, [{ checkout, tip }]);
  const own = branchStatus ? new MainLines(branches).ownCommits(checkout, branchStatus) : [];
  const fork = branchStatus && (await joinedCommit(filterless, await forksOf(filterless, branchStatus.tip, own)));
  const emptyTree = (): string => git(checkout.commonDirectory, ["hash-object", "-t", "tree", "--stdin"]).trim();
  const base = fork ?? emptyTree();
  const ownIds = own.map(({ id }) => id);
  const commits = await readCommits(filterless, ownIds);
  return { commits, patch: Buffer.from(await diffSince(filterless, checkout, base, flags), "latin1") };
}

/** Reads the author and the message of the first of these commits, as many as a review lists. */
export async function readCommits(filterless: FilterlessGit, ids: string[]): Promise<Review["commits"]> {
  if (ids.length === 0) return [];
  const input = `${ids.slice(0, MAX_COMMITS_LISTED).join("\n")}\n`;
  const log = ["log", "-z", "--no-walk=unsorted", "--stdin", "--format=%H%n%an%n%B"];
  return splitNul(await filterless.run(log, { input, encoding: "utf8" })).map((entry) => {
    const [id = "", author = "", ...message] = entry.split("\n");
    return { id, author, message: message.join("\n") };
  });
}

/** How a list marks a merged branch. An unused one gets no label, which would suggest that its task is done. */
export function mergedLabel({ base, ahead, isUnused, mergedInto }: CheckoutSummary): string | null {
  if (mergedInto === null || isUnused) return null;
  return mergedInto === base || !ahead ? "merged" : `merged in ${mergedInto}`;
}

/** Counts the uncommitted files, or says why not. Git goes first, since a dead mount would block this process. */
async function checkUncommitted(
  filterless: FilterlessGit,
  checkout: ListedCheckout,
  signal?: AbortSignal,
): Promise<Partial<CheckoutSummary>> {
  const limit = AbortSignal.any([AbortSignal.timeout(GIVE_UP_MS), ...(signal ? [signal] : [])]);
  const names = await uncommittedIn(filterless, checkout, limit).catch((error) => {
    if (error instanceof GitFailure || limit.aborted) return null;
    throw error;
  });
  if (limit.aborted) return { state: "unreachable" };
  if (trustedCheckoutAt(checkout.root)?.gitDirectory !== checkout.gitDirectory) return { state: "missing" };
  return names ? { changed: names.length } : { state: "unreadable" };
}
