import type { Checkout } from "../checkout/checkout.ts";
import type { Effect } from "../script/effects.ts";
import { isLiveId } from "../session/presence.ts";
import { printable } from "../system/text.ts";
import type { Collision, Judged } from "./collision.ts";
import { describeForeign, factsAtStake, narrowed, ownWords, sharesOf } from "./file-owners.ts";
import { OWN_WORKTREE } from "./others.ts";
import { type Taking, workTaken } from "./uncommitted.ts";

// Uncommitted changes that this session did not make, another agent's or the user's.

export async function discardedChanges(call: Judged, { root }: Checkout, takings: Taking[]): Promise<Collision[]> {
  const collisions: Collision[] = [];
  for (const taking of takings) {
    const { effect } = taking;
    if (effect.kind !== "discard") continue;
    // Another agent would go on working while its files are away.
    const shares = narrowed(
      await sharesOf(call, root, taking),
      (owner) => !effect.isRestored || (typeof owner === "string" && isLiveId(owner)),
    );
    if (shares.foreign.size === 0) continue;
    const hasUntracked = shares.own.some(({ is }) => is.includes("untracked"));
    const undoing = effect.spares
      ? "git clean -f"
      : taking.sinceIndex
        ? "git restore"
        : "git restore --staged --worktree";
    const safer = effect.isStashed ? `git stash push${hasUntracked ? " -u" : ""}` : undoing;
    const wayOut =
      shares.own.length > 0
        ? `For only this session's files, run \`${safer} -- ${ownWords(shares, root, effect.directory ?? call.directory)}\`.`
        : `Leave them, or ask the user. ${effect.spares ? "" : OWN_WORKTREE}`.trim();
    const harm = `would ${effect.isStashed ? "stash" : "discard"} changes that this session did not make`;
    const message = `\`${effect.program}\` ${harm}: ${describeForeign(shares)}. ${wayOut}`;
    collisions.push({ message, facts: factsAtStake(root, shares) });
  }
  return collisions;
}

/** `removal` takes the whole checkout away. */
export async function removedChanges(call: Judged, checkout: Checkout, { program }: Effect): Promise<Collision[]> {
  const { root } = checkout;
  const everything: Effect = {
    kind: "discard",
    of: ["staged", "unstaged", "untracked"],
    pathspecs: null,
    checkouts: [],
    program,
    directory: root,
  };
  const [taking] = workTaken(checkout, [everything], root);
  const shares = taking && (await sharesOf(call, root, taking));
  if (!shares?.foreign.size) return [];
  const harm = `would remove ${printable(root)} with changes that this session did not make`;
  const message = `\`${program}\` ${harm}: ${describeForeign(shares)}. Commit them there first, or ask the user.`;
  return [{ message, facts: factsAtStake(root, shares) }];
}
