import { Branches, HEADS } from "../../checkout/bases.ts";
import { GitFailure, runGit } from "../../checkout/git.ts";
import { finishRebase, pausedAt, withoutHints } from "../../checkout/paused-rebase.ts";
import { commitOf } from "../../checkout/refs.ts";
import { followSubmodules } from "../../checkout/submodules.ts";
import { debug } from "../../system/debug.ts";
import { CdshError, EXIT, errorMessage } from "../../system/errors.ts";
import { type Lock, lockFolder } from "../../system/lock.ts";
import { printable, suggestedWord } from "../../system/text.ts";
import { checkoutNamed, lockWorktree, type WorktreeCaller } from "../caller.ts";
import { refreshInjectedPackages } from "../dependencies/injected-packages.ts";
import { describeRemoval, planRemoval } from "../remove/plan.ts";
import { folderAfterRemoval, leaveWorktree, removeLocked, shareSubmoduleCommits } from "../remove/remove.ts";
import { isDiskFull } from "../write-probes.ts";
import { beginLandingChange } from "./change.ts";
import { runCheck } from "./check.ts";
import {
  dropJournal,
  type LandingJournal,
  leaveRebase,
  recoverLanding,
  repairAfterLanding,
  writeJournal,
} from "./journal.ts";
import {
  describeMerged,
  type Landing,
  type LandingTerms,
  type LandRequest,
  locallyChangedNames,
  planLanding,
  refuseOverlap,
  targetCheckout,
} from "./plan.ts";
import { rebaseForLanding } from "./rebase.ts";
import { reportLanding } from "./report.ts";
import { isLongLived, recordLanding, updateChildRecords } from "./stack.ts";

// Lands a branch: rebases it, runs the check, and fast-forwards the target branch. That last step is the commit point.
// Before it, both branches are as they were. After it, the same command again finds the work merged, and does the rest.

const MAX_ATTEMPTS = 3;
const DETACHED = { asUser: true, isDetached: true };

export interface LandingProgress {
  say(line: string): void;
  /** Stops the landing, if the target has not moved yet. */
  signal: AbortSignal;
}

/** Returns the folder where work goes on. */
export async function land(
  terms: LandingTerms,
  request: LandRequest,
  caller: WorktreeCaller,
  progress: LandingProgress,
): Promise<string> {
  const lock = await lockWorktree(terms.checkout);
  try {
    const landed = await withLandingLock(terms, progress, async () => {
      await recoverLanding(checkoutNamed(caller, terms.branch), caller);
      for (let attempt = 1; ; attempt++) {
        const landing = await planLanding(terms, request, caller);
        if (landing.mergedInto !== null) {
          progress.say(describeMerged(landing));
          return landing;
        }
        if (await tryToLand(landing, request, caller, progress)) return landing;
        if (attempt === MAX_ATTEMPTS)
          throw new CdshError(`${printable(landing.into)} keeps moving.\nLand again when it is quiet.`);
        progress.say(`${printable(landing.into)} has moved meanwhile, so the landing starts again`);
      }
    });
    if (request.keep || landed.checkout.isMain) return landed.checkout.root;
    return await removeAfterLanding(landed, caller, progress);
  } finally {
    lock.release();
  }
}

/** What will become of the worktree, for the plan. */
export async function describeWorktreeAfterLanding(
  { checkout, into }: LandingTerms,
  { keep }: LandRequest,
  caller: WorktreeCaller,
): Promise<string[]> {
  if (keep || checkout.isMain) return [];
  try {
    const removal = await planRemoval({ ...checkout, operation: null }, caller, { into });
    return describeRemoval(removal, !isLongLived(new Branches(checkout.commonDirectory), checkout.branch));
  } catch (error) {
    return [`keep the worktree: ${causeOf(error)}`];
  }
}

function causeOf(error: unknown): string {
  return errorMessage(error).split("\n")[0] as string;
}

async function withLandingLock(
  landing: LandingTerms,
  { say, signal }: LandingProgress,
  work: () => Promise<Landing>,
): Promise<Landing> {
  let lock: Lock | null = null;
  try {
    for (let waits = 0; lock === null; waits++) {
      if (waits === 1) say("waiting for another landing in this repository");
      signal.throwIfAborted();
      lock = await lockFolder(`${landing.checkout.commonDirectory}/refs`, performance.now() + 300);
    }
    return await work();
  } catch (error) {
    if (error === signal.reason)
      throw new CdshError("not landed: it was interrupted. Both branches are as they were.", EXIT.cancelled);
    throw new CdshError(`not landed: ${errorMessage(error)}`);
  } finally {
    lock?.release();
  }
}

/** Rebases, checks and moves the target. Returns false when the target has moved meanwhile. */
async function tryToLand(
  landing: Landing,
  request: LandRequest,
  caller: WorktreeCaller,
  { say, signal }: LandingProgress,
): Promise<boolean> {
  const { checkout, branch, into, from, onto, work } = landing;
  const { root, commonDirectory } = checkout;
  const journal: LandingJournal = { branch, into, tip: work.tip, from, onto };
  let result = work.tip;
  let target = landing.target;
  let mayBeHalfWritten = false;
  let hasLanded = false;
  let endRecording: (() => Promise<unknown>) | null = null;
  try {
    debug?.("land", `${branch} at ${work.tip}, ${work.own.length} own commits, onto ${onto}; ${into} is at ${from}`);
    writeJournal(checkout, journal);
    if (landing.squashes || landing.needsRebase) {
      mayBeHalfWritten = true;
      result = await rebaseForLanding(landing, request.message);
      mayBeHalfWritten = false;
    }
    (await runCheck(landing, result, { session: caller.session?.id, signal })).forEach(say);
    signal.throwIfAborted();
    if (commitOf(root, "HEAD") !== result)
      throw new CdshError(`a commit was made in ${printable(root)} meanwhile.\nLand again.`);
    if (commitOf(root, HEADS + into) !== from) return false;
    target = targetCheckout(into, checkout, caller);
    shareSubmoduleCommits(checkout, target);
    updateChildRecords(new Branches(commonDirectory), branch, result);
    const spared = target ? await locallyChangedNames(target, from, result) : [];
    writeJournal(checkout, Object.assign(journal, { result, spared }));
    debug?.("land", `checked; moving ${into} to ${result}`);
    endRecording = await beginLandingChange({ ...landing, target }, result, caller);
    mayBeHalfWritten = true;
    hasLanded = await fastForward({ ...landing, target }, result, spared);
    if (!hasLanded) return false;
  } finally {
    if (!hasLanded && mayBeHalfWritten) await repairAfterLanding(checkout, target, journal);
    else if (!hasLanded) await leaveRebase(checkout).then(() => dropJournal(checkout));
    await endRecording?.();
  }

  if (target) refreshInjectedPackages(target.root, from, result);
  const stuckSubmodules = target ? followSubmodules(target.root, from, result, root) : [];
  reportLanding({ ...landing, target }, { result, stuckSubmodules }, caller, say);
  try {
    if (pausedAt(checkout) !== null) await finishRebase(checkout, branch, work.tip, result);
    recordLanding(new Branches(commonDirectory), checkout, into, onto);
    dropJournal(checkout);
  } catch (error) {
    say(`the rebase in ${printable(root)} is still open: ${errorMessage(error)}. Land again to finish`);
  }
  return true;
}

/** Returns false when somebody else has just moved the target. */
async function fastForward(landing: Landing, result: string, spared: string[]): Promise<boolean> {
  const { checkout, branch, into, from, target } = landing;
  const ref = HEADS + into;
  const action = `land ${branch}`;
  const flags = ["--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore"];
  try {
    if (target === null) await runGit(checkout.root, ["update-ref", "-m", action, ref, result, from], DETACHED);
    else
      await runGit(target.root, ["merge", ...flags, result], {
        ...DETACHED,
        variables: { GIT_REFLOG_ACTION: action },
      });
    return true;
  } catch (error) {
    const currentTip = commitOf(checkout.root, ref);
    if (currentTip !== from) return currentTip === result;
    if (!(error instanceof GitFailure)) throw error;
    await refuseOverlap(landing, spared);
    const wayOut = isDiskFull(target?.root ?? checkout.root)
      ? "\nThe disk is full. Free some space, and land again."
      : "";
    throw new CdshError(
      `git could not move ${printable(into)} forward:\n${withoutHints(error.said) || error.message}${wayOut}`,
    );
  }
}

/** Returns the folder where work goes on. The work has landed, so a failed removal is only reported. */
async function removeAfterLanding(
  { checkout, branch, into, target }: Landing,
  caller: WorktreeCaller,
  { say }: LandingProgress,
): Promise<string> {
  const nextFolder = folderAfterRemoval(checkout, target, caller);
  try {
    // The session leaves even if the worktree then stays, since its work is done.
    leaveWorktree(checkout, nextFolder, caller).forEach(say);
    const removal = await planRemoval(checkoutNamed(caller, branch), caller, { into });
    (await removeLocked(removal, caller)).forEach(say);
  } catch (error) {
    say(`the worktree stays: ${causeOf(error)}\nLater, \`cdsh worktree remove ${suggestedWord(branch)}\` removes it.`);
  }
  return nextFolder;
}
