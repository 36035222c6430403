import { type Checkout, isLinked, mainCheckout } from "../../checkout/checkout.ts";
import { isHalfMade } from "../../checkout/entries.ts";
import { git } from "../../checkout/git.ts";
import { checkoutOfBranch, findRepository, type Repository } from "../../checkout/repository.ts";
import type { Config } from "../../session/config.ts";
import { CdshError, errorMessage } from "../../system/errors.ts";
import { printable, suggestedWord } from "../../system/text.ts";
import { describeStaleInstalls } from "../dependencies/installs.ts";
import { type PreparationRights, prepareWorktree } from "../prepare/prepare.ts";
import { SetupFailure } from "../prepare/setup.ts";
import { canWrite } from "../write-probes.ts";
import type { BranchStart } from "./branch-choice.ts";
import { carryChanges, describeLeftBehind } from "./carry.ts";
import { folderName, folderWarnings } from "./folder-remarks.ts";
import { nestedPool, poolOf } from "./pool.ts";
import { type Registration, registerWorktree } from "./register.ts";
import { pullRequestNumber } from "./remote.ts";
import { chooseBranch, type WorktreeRequest } from "./start.ts";
import { describeUntrusted, trust } from "./trust.ts";

// The way from a request for a worktree to one that is ready: choose the branch, register the worktree, fill it.

export type { WorktreeRequest };

/** Who asks, and from where. */
export interface Requester extends PreparationRights {
  directory: string;
  session?: string;
  /** Where the session began. A new branch starts there, if that is in the same repository. */
  began?: string;
  /** The project folder, when the host can write nowhere else. New worktrees are then nested in it. */
  heldTo?: string;
  /** A session under a guard (a limit on its paths) may go to a worktree, but must write nothing. */
  isGuarded?: boolean;
}

export interface OpenedWorktree {
  root: string;
  /** Whether this call has made the worktree. */
  isNew: boolean;
  /** What the caller should know of it. */
  remarks: string[];
}

/** Finds or makes a branch's worktree, and adds what that lacks. */
export async function openWorktree(
  request: WorktreeRequest,
  requester: Requester,
  config: Config,
): Promise<OpenedWorktree> {
  refuseUnpermitted(request, requester);
  const current = repositoryAt(requester.directory);
  const inSameRepository = (directory: string | undefined): Repository | null => {
    if (directory === undefined) return null;
    const found = directory === requester.directory ? current : findRepository(directory);
    return found?.commonDirectory === current.commonDirectory ? found : null;
  };
  const home = inSameRepository(requester.began) ?? current;
  const known = [home, current].filter(({ isBare }) => !isBare);
  const source = mainCheckout(current.commonDirectory) ?? known[0]?.root ?? null;
  const additions = { source, dependencies: config.dependencies };
  const { branch, start, remarks } = chooseBranch(request, current, home);
  const shownBranch = printable(branch);
  const prepare = async (worktree: Checkout): Promise<string[]> => {
    if (request.trust) trust(worktree, branch);
    return [...(await prepareWorktree(worktree, requester, additions)), ...describeUntrusted(worktree, branch)];
  };
  let pendingLeftBehind: Promise<string[]> | undefined;
  /** Carries the uncommitted changes if asked to, and adds to `remarks` what was carried and what stays behind. */
  const finish = async (worktree: Checkout, isNew: boolean, lastRemarks: string[]): Promise<OpenedWorktree> => {
    const leavesCheckout = !current.isBare && current.root !== worktree.root && !requester.isGuarded;
    if (leavesCheckout) {
      if (request.carry) remarks.push(await carryChanges(current, worktree, { ...config, session: requester.session }));
      remarks.push(...(await (pendingLeftBehind ?? describeLeftBehind(current))));
    }
    const firstRemarks = isNew ? [describeStart(shownBranch, start)] : [];
    return { root: worktree.root, isNew, remarks: [...firstRemarks, ...remarks, ...lastRemarks] };
  };
  const found = checkoutOfBranch(current, branch, known);
  if (found && !isHalfMade(found)) {
    const shouldPrepare = isLinked(found) && !requester.isGuarded;
    return finish(found, false, shouldPrepare ? await prepare(found) : describeStaleInstalls(found.root, null));
  }
  if (requester.isGuarded)
    throw new CdshError("a guarded session cannot make a worktree.\nAsk the user to run `cdsh worktree` for it.");

  const pool =
    requester.heldTo && inSameRepository(requester.heldTo) ? nestedPool(requester.heldTo) : poolOf(current, config);
  const { mayRunPrograms } = requester;
  let registered: Registration | undefined;
  let preparationRemarks: string[];
  try {
    const folder = folderName(source, pool, branch);
    // Git gives a new worktree the sparse rules of the checkout that it is run in.
    registered = await registerWorktree({ repository: home, branch, start, pool, folder, mayRunPrograms });
    // Not awaited, so that git checks the old checkout while the new one is filled.
    if (!current.isBare && !request.carry) pendingLeftBehind = describeLeftBehind(current);
    preparationRemarks = await prepare(registered.worktree);
  } catch (error) {
    await pendingLeftBehind;
    if (error instanceof SetupFailure) throw error;
    registered?.discard?.();
    const isConfined = requester.byAgent && mayRunPrograms && ![pool, current.commonDirectory].every(canWrite);
    const wayOut = isConfined ? "\nFrom inside a sandbox or a fence, use the cd tool's `worktree`." : "";
    throw new CdshError(`the worktree for ${shownBranch} was not made: ${errorMessage(error)}${wayOut}`);
  }
  const { worktree, discard } = registered;
  if (discard === null) return finish(worktree, false, preparationRemarks);
  const warnings = source === null ? [] : folderWarnings(source, worktree.root);
  return finish(worktree, true, [...preparationRemarks, ...warnings]);
}

function refuseUnpermitted({ branch, from, fetch, carry, trust }: WorktreeRequest, requester: Requester): void {
  const needsNetwork = fetch || pullRequestNumber(branch) !== null;
  if (requester.isGuarded && carry) throw new CdshError("a guarded session cannot carry changes.\nLeave `carry` out.");
  if (requester.isGuarded && needsNetwork) throw new CdshError("a guarded session cannot fetch.\nAsk the user to.");
  if (trust && requester.byAgent)
    throw new CdshError("only the user can trust a pull request.\nAsk them to run this in a terminal of their own.");
  if (!needsNetwork || requester.mayRunPrograms) return;
  const words = [branch, ...(from === undefined ? [] : ["--from", from]), ...(fetch ? ["--fetch"] : [])];
  throw new CdshError(
    `this tool does not use the network.\nRun \`cdsh worktree ${words.map(suggestedWord).join(" ")}\` as a shell command of its own.`,
  );
}

function repositoryAt(directory: string): Repository {
  const repository = findRepository(directory);
  if (repository === null) throw new CdshError(`${printable(directory)} is not in a git checkout.\nGo to one first.`);
  // Throws with git's own message if git refuses the repository, such as one that belongs to another user.
  git(repository.root, ["rev-parse", "--git-dir"]);
  return repository;
}

function describeStart(branch: string, start: BranchStart | null): string {
  if (start === null) return `a new worktree for the existing branch ${branch}`;
  return `${branch} is a new branch from ${printable(start.name)}`;
}
