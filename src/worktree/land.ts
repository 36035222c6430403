import { mainCheckout, trustedCheckoutAt } from "../checkout/checkout.ts";
import { hasMerges, mergedTree } from "../checkout/distances.ts";
import { askGit, GitFailure, git, runGit } from "../checkout/git.ts";
import type { Listed } from "../checkout/listing.ts";
import {
  finishRebase,
  hasGoneOn,
  leavePause,
  pausedAt,
  RebaseConflict,
  rebaseAndPause,
  squashedCommit,
  withoutHints,
} from "../checkout/paused-rebase.ts";
import { followSubmodules } from "../checkout/submodules.ts";
import { leaveNews } from "../session/news.ts";
import { CdshError, EXIT, errorMessage } from "../system/errors.ts";
import { lockFolder } from "../system/folder-lock.ts";
import type { Lock } from "../system/lock.ts";
import { counted, printable, suggestedWord } from "../system/text.ts";
import { commitOf } from "./branches.ts";
import { runCheck } from "./check.ts";
import { checkoutNamed, type Finisher, holdWorktree, othersAt } from "./finishing.ts";
import {
  changedNames,
  keepingAdvice,
  type Landing,
  type LandRequest,
  planLanding,
  refuseOverlap,
  targetCheckout,
} from "./landing-plan.ts";
import { readerOf } from "./list.ts";
import { some } from "./names.ts";
import {
  describeRemoval,
  havenFor,
  isLongLived,
  leaveWorktree,
  planRemoval,
  removeHeld,
  shareSubmoduleCommits,
} from "./remove.ts";

// The one step that counts is the target's fast-forward. Before it, both branches are as they were. After it, the same
// command again finds the work merged, and does the rest.

const ATTEMPTS = 3;
const SHELTERED = { asUser: true, isSheltered: true };

export interface Progress {
  say(line: string): void;
  /** Stops it, if the target has not moved yet. */
  signal: AbortSignal;
}

/** Returns the folder where work goes on. */
export async function land(
  agreed: Landing,
  asked: LandRequest,
  finisher: Finisher,
  progress: Progress,
): Promise<string> {
  // The main checkout may be on another branch by the time that this one has its turn.
  const request = { ...asked, name: agreed.branch, into: agreed.into };
  const held = await holdWorktree(agreed.checkout);
  try {
    const landed = await inTurn(agreed, progress, async () => {
      for (let attempt = 1; ; attempt++) {
        await putBack(checkoutNamed(finisher, request.name), agreed.branch);
        const landing = await planLanding(request, finisher);
        if (landing.merged)
          progress.say(`${printable(landing.into)} already has all the work of ${printable(landing.branch)}`);
        if (landing.merged || (await tryToLand(landing, request, finisher, progress))) return landing;
        if (attempt === ATTEMPTS)
          throw new CdshError(`${printable(landing.into)} keeps moving.\nLand again when it is quiet.`);
        progress.say(`${printable(landing.into)} has moved meanwhile, so the landing starts again`);
      }
    });
    if (request.keep || landed.checkout.isMain) return landed.checkout.root;
    return await tidyUp(landed, finisher, progress);
  } finally {
    held.release();
  }
}

/** What will become of the worktree, for the plan. */
export async function describeEnd(
  { checkout, into }: Landing,
  { keep }: LandRequest,
  finisher: Finisher,
): Promise<string[]> {
  if (keep || checkout.isMain) return [];
  try {
    const removal = await planRemoval({ ...checkout, operation: null }, finisher, { into });
    return [describeRemoval(removal, !isLongLived(checkout))];
  } catch (error) {
    return [`keep the worktree: ${causeOf(error)}`];
  }
}

function causeOf(error: unknown): string {
  return errorMessage(error).split("\n")[0] as string;
}

async function inTurn(landing: Landing, { say, signal }: Progress, work: () => Promise<Landing>): Promise<Landing> {
  let turn: Lock | null = null;
  try {
    for (let waits = 0; turn === null; waits++) {
      if (waits === 1) say("waiting for another landing in this repository");
      signal.throwIfAborted();
      turn = await lockFolder(`${landing.checkout.commonDirectory}/refs`, performance.now() + 300);
    }
    return await work();
  } catch (error) {
    if (error === signal.reason)
      throw new CdshError("not landed: it was interrupted. Both branches are as they were.", EXIT.cancelled);
    throw new CdshError(`not landed: ${errorMessage(error)}`);
  } finally {
    turn?.release();
  }
}

/** False when the target has moved meanwhile. */
async function tryToLand(
  landing: Landing,
  request: LandRequest,
  finisher: Finisher,
  { say, signal }: Progress,
): Promise<boolean> {
  const { checkout, branch, into, onto, tip } = landing;
  const { root } = checkout;
  let [result, target] = [tip, landing.target];
  let hasLanded = false;
  try {
    if (landing.squashes || landing.behind > 0) result = await rebase(landing, request.message);
    if (request.check !== undefined) {
      await runCheck(request.check, root, finisher, signal);
    }
    signal.throwIfAborted();
    if (commitOf(root, "HEAD") !== result)
      throw new CdshError(`a commit was made in ${printable(root)} meanwhile.\nLand again.`);
    if (commitOf(root, `refs/heads/${into}`) !== onto) return false;
    target = targetCheckout(into, checkout, finisher);
    shareSubmoduleCommits(checkout, target);
    hasLanded = await fastForward({ ...landing, target }, result);
    if (!hasLanded) return false;
  } finally {
    if (!hasLanded) await putBack(checkout, branch);
  }

  const commits = Number(git(root, ["rev-list", "--count", `${onto}..${result}`]));
  say(
    `landed ${printable(branch)} on ${printable(into)}: ${counted(commits, "commit")}, ${onto.slice(0, 7)}..${result.slice(0, 7)}`,
  );
  const tellOthers = (place: Listed, from: string, event: string): void => {
    const names = changedNames(root, [from, result]);
    for (const { id } of names.length > 0 ? othersAt(place, finisher) : [])
      leaveNews(
        id,
        `${event}, which changed files in ${printable(place.root)}: ${some(names)}. Read them again before you edit them.`,
      );
  };
  if (target) tellOthers(target, onto, `the branch ${JSON.stringify(printable(branch))} has landed`);
  tellOthers(checkout, tip, "this branch was rebased and landed");
  for (const path of target ? followSubmodules(target.root, onto, result, root) : [])
    say(
      `the submodule ${printable(path)} in ${printable(target?.root ?? "")} stays where it was. \`git submodule update\` there moves it`,
    );
  if (pausedAt(checkout) !== null)
    await finishRebase(checkout, branch, tip, result).catch((error) =>
      say(`the rebase in ${printable(root)} is still open: ${errorMessage(error)}`),
    );
  return true;
}

async function rebase(
  { checkout, branch, into, onto, tip, base, squashes, target }: Landing,
  message?: string,
): Promise<string> {
  const { root, commonDirectory } = checkout;
  const only = squashes ? squashedCommit(root, base, onto, tip, message) : null;
  const rebased = await rebaseAndPause(checkout, onto, only).catch((error) => {
    if (!(error instanceof RebaseConflict)) throw error;
    throw new CdshError(
      `${printable(branch)} conflicts with ${printable(into)} in ${some(error.names)}.\n` +
        `Run \`git -C ${suggestedWord(root)} rebase ${suggestedWord(into)}\`, resolve the conflict, and land again.`,
    );
  });
  followSubmodules(root, tip, rebased, target?.root ?? mainCheckout(commonDirectory));
  using reader = readerOf(commonDirectory);
  // A rebase leaves out merge commits, and with them whatever was changed in one.
  if (
    !squashes &&
    (await hasMerges(reader, onto, tip)) &&
    (await mergedTree(reader, onto, tip)) !== git(root, ["rev-parse", `${rebased}^{tree}`]).trim()
  )
    throw new CdshError(
      `a rebase would drop changes that were made in a merge commit of ${printable(branch)}.\nLand it with --squash.`,
    );
  return rebased;
}

/** Ends this landing's pause, or that of one which was killed. */
async function putBack(checkout: Listed, branch: string): Promise<void> {
  const { root } = checkout;
  const rebased = pausedAt(checkout);
  if (rebased === null || trustedCheckoutAt(root) === null) return;
  try {
    if (hasGoneOn(checkout)) throw new Error("commits were made there");
    followSubmodules(root, rebased, `refs/heads/${branch}`, null);
    await leavePause(checkout, branch);
  } catch {
    throw new CdshError(
      `${printable(root)} was changed during the landing, so its rebase stays open.\n${keepingAdvice(checkout)}`,
    );
  }
}

/** False when the target has just moved. */
async function fastForward(landing: Landing, result: string): Promise<boolean> {
  const { checkout, branch, into, onto, target } = landing;
  const ref = `refs/heads/${into}`;
  const action = `land ${branch}`;
  const flags = ["--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore"];
  try {
    if (target === null) await runGit(checkout.root, ["update-ref", "-m", action, ref, result, onto], SHELTERED);
    else
      await runGit(target.root, ["merge", ...flags, result], {
        ...SHELTERED,
        variables: { GIT_REFLOG_ACTION: action },
      });
    return true;
  } catch (error) {
    const now = commitOf(checkout.root, ref);
    if (now !== onto || !(error instanceof GitFailure)) return now === result;
    // Git writes the files first, and leaves them when it then cannot move the branch.
    if (target && /update_ref|ref updates|cannot lock ref|transaction/.test(error.said))
      askGit(target.root, ["read-tree", "-m", "-u", "--no-recurse-submodules", result, onto], { asUser: true });
    refuseOverlap(landing, onto, result);
    throw new CdshError(`git could not move ${printable(into)} forward:\n${withoutHints(error.said) || error.message}`);
  }
}

/** The work has landed, so whatever keeps the worktree from going is no failure. */
async function tidyUp(
  { checkout, branch, into, target }: Landing,
  finisher: Finisher,
  { say }: Progress,
): Promise<string> {
  const haven = havenFor(checkout, target, finisher);
  try {
    // Also when the worktree then stays: its work is done.
    leaveWorktree(checkout, haven, finisher).forEach(say);
    const removal = await planRemoval(checkoutNamed(finisher, branch), finisher, { into });
    (await removeHeld(removal, finisher)).forEach(say);
  } catch (error) {
    say(`the worktree stays: ${causeOf(error)}\nLater, \`cdsh worktree remove ${suggestedWord(branch)}\` removes it.`);
  }
  return haven;
}
