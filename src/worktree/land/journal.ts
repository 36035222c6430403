import { rmSync } from "node:fs";
import { Branches, HEADS } from "../../checkout/bases.ts";
import { trustedCheckoutAt } from "../../checkout/checkout.ts";
import { mergedTree } from "../../checkout/distances.ts";
import { runGit, unlessRefused } from "../../checkout/git.ts";
import { awaitOrphanedGit, branchLocks, locksIn, removeStaleLocks } from "../../checkout/killed-git.ts";
import { type ListedCheckout, operationIn } from "../../checkout/listing.ts";
import { hasNewCommits, isLandingsRebase, leavePause, pausedAt, pickInProgress } from "../../checkout/paused-rebase.ts";
import { commitOf, isAncestor } from "../../checkout/refs.ts";
import { followSubmodules } from "../../checkout/submodules.ts";
import { writeAtomically } from "../../system/atomic.ts";
import { debug } from "../../system/debug.ts";
import { CdshError, errorMessage } from "../../system/errors.ts";
import { readText } from "../../system/files.ts";
import { parseObject } from "../../system/json.ts";
import { printable, suggestedWord } from "../../system/text.ts";
import { folderExists, repositoryCheckouts, type WorktreeCaller } from "../caller.ts";
import { refreshInjectedPackages } from "../dependencies/injected-packages.ts";
import { isDiskFull } from "../write-probes.ts";
import { restoreHalfWrittenFiles } from "./half-written-files.ts";
import { recordLanding } from "./stack.ts";

// A landing writes down what it is about to do. Whether it fails or is killed, the same code then clears up after git.

export interface LandingJournal {
  branch: string;
  into: string;
  /** The branch's commit before the landing. */
  tip: string;
  /** The target's commit before the landing. */
  from: string;
  /** What the branch is rebased on. */
  onto: string;
  /** The rebased commit. It is set when the target is about to move there. */
  result?: string;
  /** The files, as bytes, that were changed in the target's checkout before that. A repair leaves them alone. */
  spared?: string[];
}

const SIZE_LIMIT = 64 << 20;

export function writeJournal(checkout: ListedCheckout, journal: LandingJournal): void {
  writeAtomically(journalFile(checkout), JSON.stringify(journal));
}

export function dropJournal(checkout: ListedCheckout): void {
  rmSync(journalFile(checkout), { force: true });
}

export function readJournal(checkout: ListedCheckout): LandingJournal | null {
  const journal = parseObject(readText(journalFile(checkout), SIZE_LIMIT) ?? "");
  if (journal === null) return null;
  const { branch, into, tip, from, onto, result = tip, spared = [] } = journal;
  const isId = (value: unknown): boolean => typeof value === "string" && /^[0-9a-f]{40,64}$/.test(value);
  const isName = (value: unknown): boolean => typeof value === "string" && !/^-|\.\./.test(value);
  const isValid = [tip, from, onto, result].every(isId) && [branch, into].every(isName) && Array.isArray(spared);
  return isValid ? (journal as unknown as LandingJournal) : null;
}

/** Repairs what a killed landing left. The caller holds the landing lock, so any journal is a dead process's. */
export async function recoverLanding(checkout: ListedCheckout, caller: WorktreeCaller): Promise<void> {
  const journal = readJournal(checkout);
  if (journal === null) return await leaveRebase(checkout);
  const { commonDirectory } = checkout;
  const checkouts = repositoryCheckouts(caller);
  const target = checkouts.find(({ branch }) => branch === journal.into);
  await awaitOrphanedGit([checkout.root, target?.root ?? []].flat());
  const locks = [
    ...new Set([commonDirectory, checkout.gitDirectory, target?.gitDirectory ?? []].flat().flatMap(locksIn)),
    ...[journal.branch, journal.into].flatMap((name) => branchLocks(commonDirectory, name)),
  ];
  await removeStaleLocks(locks, [commonDirectory, ...checkouts.map(({ root }) => root)]);
  await repairAfterLanding(checkout, target ?? null, journal);
}

/** Leaves both checkouts whole: as they were if the target has not moved, and otherwise as landed. */
export async function repairAfterLanding(
  checkout: ListedCheckout,
  target: ListedCheckout | null,
  journal: LandingJournal,
): Promise<void> {
  const { root, commonDirectory } = checkout;
  const { branch, into, tip, from, onto, result, spared } = journal;
  const hasLanded = result !== undefined && isAncestor(commonDirectory, result, HEADS + into);
  debug?.("land", `repairing after ${branch}, which has ${hasLanded ? "" : "not "}landed`);
  if (result !== undefined && target && folderExists(target)) {
    if (hasLanded) followSubmodules(target.root, from, result, root);
    else whileRepairing(target, () => restoreHalfWrittenFiles(target.root, [result], spared));
    refreshInjectedPackages(target.root, from, "HEAD");
  }
  if (folderExists(checkout) && !hasNewCommits(checkout)) {
    const isUntouched = operationIn(checkout.gitDirectory) === null && commitOf(root, "HEAD") === tip;
    if (isLandingsRebase(checkout) || isUntouched) {
      const trees = [tip, onto, ...(result ? [result] : []), ...(await pickedTree(checkout))];
      whileRepairing(checkout, () => restoreHalfWrittenFiles(root, trees));
    }
  }
  if (hasLanded && isLandingsRebase(checkout) && commitOf(commonDirectory, HEADS + branch) === tip)
    await runGit(root, ["update-ref", HEADS + branch, result, tip], { asUser: true, isDetached: true });
  await leaveRebase(checkout);
  if (hasLanded) recordLanding(new Branches(commonDirectory), checkout, into, onto);
  dropJournal(checkout);
}

/** Ends a landing's rebase, and keeps the edits that were made meanwhile. */
export async function leaveRebase(checkout: ListedCheckout): Promise<void> {
  const { root, branch } = checkout;
  if (branch === null || !isLandingsRebase(checkout) || trustedCheckoutAt(root) === null) return;
  const cause = `${printable(root)} was changed during the landing, so its rebase stays open`;
  if (hasNewCommits(checkout)) throw new CdshError(`${cause}.\n${continueAdvice(checkout)}`);
  const rebased = pausedAt(checkout) ?? commitOf(root, "HEAD") ?? "HEAD";
  followSubmodules(root, rebased, HEADS + branch, null);
  await leavePause(checkout, branch).catch((error) => {
    if (isDiskFull(root)) throw halfWrittenError(checkout, error);
    throw new CdshError(`${cause} (${errorMessage(error)}).\n${continueAdvice(checkout)}`);
  });
  refreshInjectedPackages(root, rebased, "HEAD");
}

export function continueAdvice({ root }: ListedCheckout): string {
  return `Commit what is to be kept, run \`git -C ${suggestedWord(root)} rebase --continue\`, and land again.`;
}

function whileRepairing(checkout: ListedCheckout, repair: () => void): void {
  try {
    repair();
  } catch (error) {
    throw halfWrittenError(checkout, error);
  }
}

function halfWrittenError({ root }: ListedCheckout, error: unknown): CdshError {
  return new CdshError(
    `the landing has left files half written in ${printable(root)}: ${errorMessage(error)}.\n` +
      `${isDiskFull(root) ? "Free some disk space, and land" : "Land"} again. That puts them back first.`,
  );
}

/** The commit and the tree that git was writing, if the rebase was stopped while it applied a commit. */
async function pickedTree(checkout: ListedCheckout): Promise<string[]> {
  const pick = pickInProgress(checkout);
  if (!pick) return [];
  const head = commitOf(checkout.root, "HEAD");
  const parent = commitOf(checkout.root, `${pick}^`);
  if (!head || !parent) return [];
  const tree = await unlessRefused(mergedTree(checkout.root, parent, head, pick));
  return tree === null ? [pick] : [pick, tree];
}

function journalFile({ gitDirectory }: ListedCheckout): string {
  return `${gitDirectory}/cdsh-landing.json`;
}
