import { Branches } from "../../checkout/bases.ts";
import { branchLocks, locksIn, removeStaleLocks } from "../../checkout/killed-git.ts";
import { printable, suggestedWord } from "../../system/text.ts";
import { repositoryCheckouts, type WorktreeCaller } from "../caller.ts";
import { mergedBranch } from "../remove/plan.ts";
import { deleteBranch } from "../remove/remove.ts";
import { lastLandedOn } from "./stack.ts";

/** What is left of a landing that was killed once its worktree had gone. */
export interface LeftoverBranch {
  plan: string[];
  /** Returns the messages to show. */
  clear(): Promise<string[]>;
}

/** Returns null unless `name` has no worktree, and its landing is the last thing that moved some branch. */
export async function findLeftoverBranch(
  caller: WorktreeCaller,
  name: string | undefined,
): Promise<LeftoverBranch | null> {
  const checkouts = repositoryCheckouts(caller);
  const [anyCheckout] = checkouts;
  if (name === undefined || anyCheckout === undefined || checkouts.some(({ branch }) => branch === name)) return null;
  const { commonDirectory } = anyCheckout;
  const branches = new Branches(commonDirectory);
  const into = lastLandedOn(branches, name);
  if (into === null) return null;
  const landed = `${printable(name)} has already landed on ${printable(into)}`;
  if (!branches.local.has(name)) return { plan: [landed], clear: async () => [landed] };
  const merged = await mergedBranch({ ...anyCheckout, isMain: false, branch: name }, into);
  if (merged === null) return null;
  const clear = async (): Promise<string[]> => {
    const locks = [...locksIn(commonDirectory), ...branchLocks(commonDirectory, name)];
    await removeStaleLocks(locks, [commonDirectory, ...checkouts.map(({ root }) => root)]);
    const restacked = deleteBranch(commonDirectory, merged);
    if (restacked) return [`${landed}, and its branch is now deleted`, ...restacked];
    return [`${landed}, but git could not delete its branch. \`git branch -D ${suggestedWord(name)}\` says why`];
  };
  return { plan: [landed, `delete its merged branch ${printable(name)}`], clear };
}
