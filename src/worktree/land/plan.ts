import { Branches, shortName } from "../../checkout/bases.ts";
import { mainCheckout, trustedCheckoutAt } from "../../checkout/checkout.ts";
import { addedPaths, changedPaths, ignoredAmong } from "../../checkout/files.ts";
import { git, splitNul } from "../../checkout/git.ts";
import { branchIn, type ListedCheckout } from "../../checkout/listing.ts";
import { hasNewCommits } from "../../checkout/paused-rebase.ts";
import { findRepository } from "../../checkout/repository.ts";
import { describeSessions } from "../../collision/others.ts";
import { isAtWork } from "../../session/activity/presence.ts";
import { CdshError } from "../../system/errors.ts";
import { counted, printable, quotedCommand } from "../../system/text.ts";
import {
  checkoutNamed,
  dirtyFilesIn,
  folderExists,
  otherSessionsIn,
  repositoryCheckouts,
  requireWritable,
  uncommittedNames,
  type WorktreeCaller,
  worktreeName,
} from "../caller.ts";
import { abridgedNames, lstatIn } from "../names.ts";
import { isUnfinished } from "../prepare/unfinished.ts";
import { projectCommand } from "../project-commands.ts";
import { openFilterlessGit } from "../scratch-git.ts";
import { type LandingRoute, routeOf } from "./commits.ts";
import { defaultTarget } from "./default-target.ts";
import { continueAdvice } from "./journal.ts";

// What a landing will do, and what stands in its way. To land a branch is to rebase it and fast-forward its target.

export interface LandRequest {
  /** A branch or a folder. By default the worktree that the caller is in. */
  name?: string;
  into?: string;
  squash?: boolean;
  message?: string;
  /** A check to run in place of `cdsh.check`. */
  check?: string;
  keep?: boolean;
}

/** What the user agrees to, which holds however the branches move meanwhile. */
export interface LandingTerms {
  checkout: ListedCheckout;
  branch: string;
  into: string;
  check: string | undefined;
}

export interface Landing extends LandingTerms, LandingRoute {
  /** The checkout that has the target branch, if any has. */
  target: ListedCheckout | null;
  squashes: boolean;
}

export function landingTermsOf(request: LandRequest, caller: WorktreeCaller): LandingTerms {
  const checkout = checkoutNamed(caller, request.name);
  const { root, branch, commonDirectory } = checkout;
  if (branch === null)
    throw new CdshError(`${printable(root)} is on no branch.\nRun \`git switch -c NAME\` there first.`);
  const branches = new Branches(commonDirectory);
  const into = request.into ?? defaultTarget(branches, branch);
  if (branch === into)
    throw new CdshError(
      `${printable(into)} is the target.\nName the branch to land on it; see \`cdsh worktree list\`.`,
    );
  return { checkout, branch, into, check: request.check ?? projectCommand(commonDirectory, "check") };
}

/** Changes nothing. Throws what stands in the way, as far as that is known without a rebase. */
export async function planLanding(terms: LandingTerms, request: LandRequest, caller: WorktreeCaller): Promise<Landing> {
  const { into } = terms;
  const checkout = checkoutNamed(caller, terms.branch);
  const { root, commonDirectory } = checkout;
  const branches = new Branches(commonDirectory);
  if (!branches.local.has(into))
    throw new CdshError(`there is no local branch "${printable(into)}".\nName one with --into.`);

  using filterless = openFilterlessGit(commonDirectory);
  const route = await routeOf(filterless, branches, checkout, { into, isTargetNamed: request.into !== undefined });
  const isMerged = route.mergedInto !== null;
  // A removal that was cut short has taken the folder, and git's entry for the worktree is still to go.
  const isHalfRemoved = isMerged && !folderExists(checkout);
  if (!isHalfRemoved) await refuseUnready(checkout, caller, isMerged);
  const squashes =
    request.squash === true && (route.work.own.length + route.skipped > 1 || request.message !== undefined);
  const target = targetCheckout(into, checkout, caller);
  const landing = { ...terms, ...route, checkout, target, squashes };
  if (isMerged) return landing;
  requireWritable([...(target ? [target.root, target.gitDirectory] : []), root, checkout.gitDirectory], caller);
  const { from, onto, work } = route;
  await refuseOverlap(landing, [
    ...changedPaths(root, from, onto),
    ...changedPaths(root, work.forks[0] ?? onto, work.tip),
  ]);
  if ((squashes || route.needsRebase) && checkout.operation === null) refuseOverwritingIgnored(landing);
  return landing;
}

export function describeLanding(landing: Landing): string[] {
  const { branch, into, from, onto, upstream, work, squashes, needsRebase, target, check } = landing;
  const shownBranch = printable(branch);
  const shownTarget = printable(into);
  if (landing.mergedInto !== null) return [describeMerged(landing)];
  const commits = counted(work.own.length, "commit");
  return [
    onto !== from &&
      `bring ${shownTarget} up to the commits of ${printable(shortName(upstream ?? ""))} that ${shownBranch} holds`,
    ...describeOmissions(landing).map((omission) => `leave out ${omission}`),
    squashes && `squash ${commits} of ${shownBranch} into one`,
    needsRebase && `rebase ${shownBranch} on ${shownTarget}`,
    describeCheck(check),
    `move ${shownTarget} forward by ${squashes ? counted(1, "commit") : commits}${target ? `, with its files in ${printable(target.root)}` : ""}`,
  ].filter((line) => line !== false);
}

/** The plan after a killed landing. It is short, since no more is known before the files are put back. */
export function describeResumption({ branch, into, check }: LandingTerms): string[] {
  return [
    "put back what a landing that was cut short left half done",
    describeCheck(check),
    `land ${printable(branch)} on ${printable(into)}`,
  ];
}

function describeCheck(check: string | undefined): string {
  if (check === undefined) return "check nothing. `git config cdsh.check COMMAND` sets a check";
  return `run the check ${quotedCommand(check)}`;
}

export function describeMerged({ branch, into, mergedInto }: Landing): string {
  const holder = shortName(mergedInto ?? into);
  const pull = holder === into ? "" : `, and ${printable(into)} gets it with \`git pull\``;
  return `${printable(holder)} already has all the work of ${printable(branch)}${pull}`;
}

/** Describes each kind of commit that the landing does not bring. */
export function describeOmissions(landing: Landing): string[] {
  const { branch, into, leftOut, unpulled, skipped, needsRebase, squashes, work } = landing;
  const dropsSkipped = skipped > 0 && (needsRebase || squashes);
  const newest = work.unmergedForks[0]?.slice(0, 7);
  return [
    leftOut > 0 &&
      `${counted(leftOut, "commit")} that ${printable(branch)} started from and ${printable(into)} lacks${newest ? `, up to ${newest}` : ""}`,
    unpulled > 0 &&
      `${counted(unpulled, "commit")} that the upstream of ${printable(branch)} has, and that it has not pulled`,
    dropsSkipped && `${counted(skipped, "commit")} whose work ${printable(into)} has already`,
  ].filter((line) => line !== false);
}

/** The checkout that has the target branch, or null if none has. Throws if that checkout cannot be moved forward. */
export function targetCheckout(
  into: string,
  { commonDirectory }: ListedCheckout,
  caller: WorktreeCaller,
): ListedCheckout | null {
  const checkouts = repositoryCheckouts(caller);
  const target = checkouts.find(({ branch }) => branch === into);
  const shown = printable(into);
  if (target === undefined) {
    const isMainUnlocatable = mainCheckout(commonDirectory) === null && !findRepository(commonDirectory)?.isBare;
    if (!isMainUnlocatable || branchIn(commonDirectory) !== into) return null;
    throw new CdshError(`git does not record where the main checkout is, which has ${shown}.\nRun the command there.`);
  }
  const state = folderExists(target) ? target.operation : "missing";
  if (state === null) return target;
  throw new CdshError(`${shown} is in ${printable(target.root)}, which is ${state}.\nSee to that first.`);
}

/** Throws if the target's checkout has uncommitted changes in `names`. Git itself judges those that are only staged. */
export async function refuseOverlap({ target }: Landing, names: string[]): Promise<void> {
  if (target === null) return;
  const incoming = new Set(names);
  const edited = (await dirtyFilesIn(target)).filter(({ states }) => states.some((state) => state !== "staged"));
  const both = edited.map(({ path }) => path).filter((name) => incoming.has(name));
  if (both.length === 0) return;
  throw new CdshError(
    `${printable(target.root)} has uncommitted changes in files that this changes too: ${abridgedNames(both)}.\n` +
      "Commit them there or set them aside, and land again.",
  );
}

/** The files that a landing brings and that somebody has changed in the checkout, or that git does not track there. */
export async function locallyChangedNames(target: ListedCheckout, from: string, to: string): Promise<string[]> {
  const { root } = target;
  const edited = new Set<string>((await dirtyFilesIn(target)).map(({ path }) => path));
  const added = new Set(addedPaths(root, from, to));
  return changedPaths(root, from, to).filter(
    (name) => edited.has(name) || (added.has(name) && lstatIn(root, name)?.isDirectory() === false),
  );
}

async function refuseUnready(checkout: ListedCheckout, caller: WorktreeCaller, isMerged: boolean): Promise<void> {
  const { root, operation } = checkout;
  const shownRoot = printable(root);
  if (!folderExists(checkout))
    throw new CdshError(
      `${shownRoot} is missing.\nRun \`cdsh worktree add ${worktreeName(checkout)}\` to have it again.`,
    );
  // A landing that was killed after the teardown has only the removal left.
  if (!isMerged && isUnfinished(trustedCheckoutAt(root)))
    throw new CdshError(`${shownRoot} is not whole yet.\nRun \`cdsh worktree add ${worktreeName(checkout)}\` first.`);
  if (operation === "landing" && hasNewCommits(checkout))
    throw new CdshError(
      `a landing was cut short in ${shownRoot}, and commits were made there since.\n${continueAdvice(checkout)}`,
    );
  if (operation !== null && operation !== "landing")
    throw new CdshError(
      `${shownRoot} is in the middle of ${operation}.\n\`git status\` there says how to finish or abort that.`,
    );
  const working = otherSessionsIn(checkout, caller).filter(isAtWork);
  if (working.length > 0)
    throw new CdshError(
      `${shownRoot} is being worked in by ${describeSessions(working)}.\nLand it when that turn is over.`,
    );
  const names = await uncommittedNames(checkout);
  if (names.length > 0)
    throw new CdshError(
      `${shownRoot} has uncommitted changes: ${abridgedNames(names)}.\nCommit or delete them, and land again.`,
    );
}

/** Throws if the rebase would silently overwrite an ignored file, as when the branch has stopped tracking `.env`. */
function refuseOverwritingIgnored({ checkout: { root }, work: { tip, own }, onto }: Landing): void {
  const input = own.map(({ id }) => `${id}\n`).join("");
  const everAdded = ["diff-tree", "--stdin", "--no-commit-id", "-r", "-z", "--name-only", "--diff-filter=A"];
  const added = [...addedPaths(root, tip, onto), ...splitNul(git(root, everAdded, { input, encoding: "latin1" }))];
  const names = [...new Set(added)].filter((name) => lstatIn(root, name)?.isDirectory() === false);
  const ignored = [...ignoredAmong(root, names)];
  if (ignored.length === 0) return;
  throw new CdshError(
    `the rebase would overwrite ignored files in ${printable(root)} that one of its commits tracks: ${abridgedNames(ignored)}.\n` +
      "Move them away, and land again.",
  );
}
