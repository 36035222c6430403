import { HEADS, REMOTES, shortName } from "../../checkout/bases.ts";
import { type Checkout, findCheckout } from "../../checkout/checkout.ts";
import { askGit } from "../../checkout/git.ts";
import { isAncestor, refNamed, tipOf } from "../../checkout/refs.ts";
import { checkoutOfBranch } from "../../checkout/repository.ts";
import type { Change } from "../timeline/changes.ts";
import type { GitLoss } from "../timeline/record.ts";

// The git commands that take a landing back depend on what has become of its target since.

export interface LandingReversal {
  commands: GitLoss[];
  /** Why the target must not be moved back. The commands then revert the landing, with its files. */
  obstacle: string | null;
}

/** Returns null for a change that is no landing, or whose repository is gone. */
export function reversalOfLanding({ call, differences }: Change): LandingReversal | null {
  const repository = call?.landing && findCheckout(call.directory);
  if (!call?.landing || !repository) return null;
  const { into, from, onto, result } = call.landing;
  if (!isAncestor(repository.root, result, HEADS + into)) return { commands: [], obstacle: null };
  const target = checkoutOfBranch(repository, into, [repository]);
  const inTarget = (...args: string[]): GitLoss => ({ root: (target ?? repository).root, args });
  const obstacle = obstacleToMovingBack(repository, into, result);
  if (obstacle !== null) {
    const revert = inTarget("revert", "--no-edit", "--no-merges", `${abbreviated(onto)}..${abbreviated(result)}`);
    return { commands: target ? [revert] : [inTarget("switch", into), revert], obstacle };
  }
  const [before, after] = [abbreviated(from), abbreviated(result)];
  const moveBack = inTarget("update-ref", HEADS + into, before, after);
  if (target === null) return { commands: [moveBack], obstacle };
  // `read-tree` keeps other staged work, unlike `reset`. With -i it changes only the index, and with -u the files too.
  const undoHasFiles = target.root === call.directory && differences.length > 0;
  return { commands: [moveBack, inTarget("read-tree", "-m", undoHasFiles ? "-i" : "-u", after, before)], obstacle };
}

function obstacleToMovingBack(repository: Checkout, into: string, result: string): string | null {
  const { root } = repository;
  if (tipOf(repository, into) !== result) return `${into} has commits after the landing`;
  const upstream = refNamed(root, `${into}@{upstream}`);
  const pushedTo = [`${REMOTES}*/${into}`, ...(upstream?.startsWith(REMOTES) ? [upstream] : [])];
  const holder = askGit(root, ["for-each-ref", "--count=1", "--format=%(refname)", "--contains", result, ...pushedTo]);
  return holder ? `${shortName(holder)} has the landing` : null;
}

function abbreviated(commit: string): string {
  return commit.slice(0, 12);
}
