import { type Checkout, isLinked, mainCheckout } from "../checkout/checkout.ts";
import { checkoutOfBranch, findRepository, type Repository } from "../checkout/entries.ts";
import { git } from "../checkout/git.ts";
import type { Config } from "../session/config.ts";
import { CdshError, errorMessage } from "../system/errors.ts";
import { printable } from "../system/text.ts";
import { type Base, branchNamed, headBase, namedBase } from "./branches.ts";
import { folderName, folderRemarks } from "./by-folder.ts";
import { carryChanges, leftBehind } from "./carry.ts";
import { type Registered, registerWorktree } from "./make.ts";
import { nestedPool, poolOf } from "./pool.ts";
import { type Preparer, prepareWorktree } from "./prepare.ts";

const DENIED = /read-only file system|permission denied|not permitted/i;

export interface WorktreeRequest {
  branch: string;
  from?: string;
  carry?: boolean;
}

/** Who asks, and from where. */
export interface Asker extends Preparer {
  directory: string;
  session?: string;
  /** Where the session began. A new branch starts there, if that is in the same repository. */
  began?: string;
  /** The project of a host that can write nowhere else. */
  heldTo?: string;
  /** It may go to a worktree, but must write nothing. */
  isGuarded?: boolean;
}

export interface OpenedWorktree {
  root: string;
  /** What the caller should know of it. */
  remarks: string[];
}

/** Finds or makes a branch's worktree, and adds what that lacks. */
export async function openWorktree(
  { branch: name, from, carry }: WorktreeRequest,
  asker: Asker,
  config: Config,
): Promise<OpenedWorktree> {
  const here = repositoryAt(asker.directory);
  const inSameRepository = (directory: string | undefined): Repository | null => {
    const found = directory === undefined ? null : directory === asker.directory ? here : findRepository(directory);
    return found?.commonDirectory === here.commonDirectory ? found : null;
  };
  const began = inSameRepository(asker.began) ?? here;
  const known = [began, here].filter(({ isBare }) => !isBare);
  const source = mainCheckout(here.commonDirectory) ?? known[0]?.root ?? null;
  const additions = { source, dependencies: config.dependencies };
  const branch = branchNamed(here.root, name);
  const shown = printable(branch.name);
  const remarks =
    branch.exists && (from ?? branch.upstream) ? [`the local branch ${shown} exists, and was not started afresh`] : [];

  if (asker.isGuarded && carry) throw new CdshError("a guarded session cannot carry changes.\nLeave `carry` out.");
  const arrive = async (worktree: Checkout, first: string[], added: string[]): Promise<OpenedWorktree> => {
    const leaves = !here.isBare && here.root !== worktree.root && !asker.isGuarded;
    const carried =
      leaves && carry
        ? [await carryChanges(here, worktree, { session: asker.session, undoLimit: config.undoLimit })]
        : [];
    const left = leaves ? await leftBehind(here) : [];
    return { root: worktree.root, remarks: [...first, ...remarks, ...carried, ...left, ...added] };
  };
  const found = checkoutOfBranch(here, branch.name, known);
  if (found)
    return arrive(found, [], isLinked(found) && !asker.isGuarded ? await prepareWorktree(found, asker, additions) : []);
  if (asker.isGuarded)
    throw new CdshError("a guarded session cannot make a worktree.\nAsk the user to run `cdsh worktree` for it.");

  const base = branch.exists ? null : (namedBase(here.root, branch, from) ?? headBase(began.root));
  const pool = asker.heldTo && inSameRepository(asker.heldTo) ? nestedPool(asker.heldTo) : poolOf(here, config);
  const { mayRunPrograms } = asker;
  let registered: Registered | undefined;
  let added: string[];
  try {
    const folder = folderName(source, pool, branch.name);
    // Git gives a new worktree the sparse rules of the checkout that it is run in.
    registered = registerWorktree({ repository: began, branch: branch.name, base, pool, folder, mayRunPrograms });
    added = await prepareWorktree(registered.worktree, asker, additions);
  } catch (error) {
    registered?.discard?.();
    const isConfined = asker.byAgent && mayRunPrograms && DENIED.test(errorMessage(error));
    const wayOut = isConfined ? "\nFrom inside a sandbox or a fence, use the cd tool's `worktree`." : "";
    throw new CdshError(`the worktree for ${shown} was not made: ${errorMessage(error)}${wayOut}`);
  }
  const { worktree, discard } = registered;
  if (discard === null) return arrive(worktree, [], added);
  const dangers = source === null ? [] : folderRemarks(source, worktree.root);
  return arrive(worktree, [describeStart(shown, base)], [...added, ...dangers]);
}

function repositoryAt(directory: string): Repository {
  const repository = findRepository(directory);
  if (repository === null) throw new CdshError(`${printable(directory)} is not in a git checkout.\nGo to one first.`);
  // Git's own words say best why it refuses a repository, as it does another user's.
  git(repository.root, ["rev-parse", "--git-dir"]);
  return repository;
}

function describeStart(branch: string, base: Base | null): string {
  if (base === null) return `a new worktree for the existing branch ${branch}`;
  return `${branch} is a new branch from ${printable(base.name)}`;
}
