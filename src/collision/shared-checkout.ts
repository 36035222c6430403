import { type Checkout, findCheckout, findTrustedCheckout } from "../checkout/checkout.ts";
import { divergence } from "../checkout/refs.ts";
import { branchOf, checkoutsOf } from "../checkout/repository.ts";
import { type Effect, effectsOfKind, type HistoryRewrite } from "../script/effects.ts";
import { othersIn } from "../session/activity/presence.ts";
import type { SessionRecord } from "../session/store/record.ts";
import { isDirectory, linkTarget } from "../system/files.ts";
import { realPath } from "../system/native-files.ts";
import { isWithin } from "../system/paths.ts";
import { printable } from "../system/text.ts";
import type { CheckedCall, Collision } from "./collision.ts";
import { describeSessions, WORKTREE_ADVICE } from "./others.ts";
import { isOwnMove, refMovesIn } from "./ref-moves.ts";

// Calls that would switch, rewrite or remove a checkout that another live session is in.

export async function switchedBranch(call: CheckedCall, checkout: Checkout, effects: Effect[]): Promise<Collision[]> {
  const moves = effectsOfKind(effects, "switch", "write-history", "drop-ref");
  const mayHarm = moves.some((effect) => effect.kind !== "write-history" || effect.rewrite);
  const others = mayHarm ? othersIn(checkout.root, call.record) : [];
  if (others.length === 0) return [];
  const branch = branchOf(checkout);
  const harmOf = async (effect: (typeof moves)[number], at: number): Promise<string | null> => {
    if (effect.kind === "switch") return effect.to.length === 1 && effect.to[0] === branch ? null : "switch the branch";
    const rewrite = effect.kind === "write-history" ? effect.rewrite : resetBy(effect, branch);
    if (!rewrite || rewrite.how === "amend") return null;
    // As in `git commit && git reset HEAD~`.
    const followsCommit = moves.slice(0, at).some((each) => each.kind === "write-history" && each.isCommit);
    const undoesOwnCommit = followsCommit && /^(HEAD|@)[~^]1?$/.test(rewrite.base ?? "");
    return undoesOwnCommit ? null : rewriteHarm(call, checkout, rewrite);
  };
  for (const [at, effect] of moves.entries()) {
    const harm = await harmOf(effect, at);
    if (harm) return [inUseCollision(effect, `${harm} in`, checkout.root, others, WORKTREE_ADVICE)];
  }
  return [];
}

/** Moving the ref of the checked-out `branch`, as `git update-ref` can, amounts to a reset. */
function resetBy(
  { evenIfUsed, ref, target }: Effect & { kind: "drop-ref" },
  branch: string | null,
): HistoryRewrite | null {
  return evenIfUsed && ref === `refs/heads/${branch}` ? { how: "reset", base: target ?? null } : null;
}

/** Describes the harm of a rewrite, or returns null for none. A session may drop or replay its own commits. */
async function rewriteHarm(
  call: CheckedCall,
  checkout: Checkout,
  { how, base }: HistoryRewrite,
): Promise<string | null> {
  if (base === null || base.startsWith("-")) return "move the branch";
  const distance = divergence(checkout, base);
  if (distance === null || (how === "rebase" && distance.behind === 0)) return null;
  const moves = distance.ahead.length > 0 ? await refMovesIn(call, checkout) : [];
  const own = new Set(moves.filter((move) => isOwnMove(call, move)).flatMap(({ commits = [] }) => commits));
  const foreign = distance.ahead.find((commit) => !own.has(commit));
  if (foreign)
    return `${how === "reset" ? "drop" : "rewrite"} ${foreign.slice(0, 7)}, which this session did not commit,`;
  return how === "reset" && distance.behind > 0 ? "move the branch" : null;
}

/** Some commands move a branch although another checkout has it. */
export function movedBranchOfOtherCheckout(
  { record }: CheckedCall,
  checkout: Checkout,
  effects: Effect[],
): Collision[] {
  const forcedMoves = effectsOfKind(effects, "drop-ref").filter(({ evenIfUsed }) => evenIfUsed);
  return forcedMoves.flatMap((effect) =>
    checkoutsOf(checkout.commonDirectory).flatMap((root) => {
      const other = root === checkout.root ? null : findCheckout(root);
      const others = other && effect.ref === `refs/heads/${branchOf(other)}` ? othersIn(root, record) : [];
      const wayOut = "To bring your work there, run `cdsh worktree land`.";
      return others.length > 0 ? inUseCollision(effect, "move the branch of", root, others, wayOut) : [];
    }),
  );
}

export interface FolderRemoval {
  effect: Effect & { kind: "delete" };
  root: string;
  /** Whether the folder is a checkout of the repository where the call starts. */
  isKnownCheckout: boolean;
}

/** The folders that a call takes away, with the checkouts in them. */
export function removalsIn({ effects, directory }: CheckedCall): FolderRemoval[] {
  // Removing a link leaves its target.
  const removals = effectsOfKind(effects, "delete").filter(
    ({ path }) => isDirectory(path) && linkTarget(path) === null,
  );
  const common = removals.length > 0 ? findTrustedCheckout(directory)?.commonDirectory : undefined;
  const known = common === undefined ? [] : checkoutsOf(common);
  return removals.flatMap((effect) => {
    const real = realPath(effect.path) ?? effect.path;
    const roots = new Set([real, ...known.filter((root) => isWithin(root, real))]);
    return [...roots].map((root) => ({ effect, root, isKnownCheckout: known.includes(root) }));
  });
}

export function removedCheckout({ record }: CheckedCall, { effect, root }: FolderRemoval): Collision[] {
  const others = othersIn(root, record);
  const wayOut = "Leave it until that work has ended.";
  return others.length > 0 ? [inUseCollision(effect, "take away the checkout", root, others, wayOut)] : [];
}

function inUseCollision(
  { program }: Effect,
  harm: string,
  root: string,
  others: SessionRecord[],
  wayOut: string,
): Collision {
  return {
    message: `\`${program}\` would ${harm} ${printable(root)}, which is in use by ${describeSessions(others)}. ${wayOut}`,
    harmKeys: others.map(({ id }) => `${harm} ${root}\0${id}`),
  };
}
