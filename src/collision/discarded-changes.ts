import type { Checkout } from "../checkout/checkout.ts";
import type { Effect } from "../script/effects.ts";
import { printable } from "../system/text.ts";
import type { Collision, Judged } from "./collision.ts";
import { describeForeign, factsAtStake, ownWords, sharesOf } from "./file-owners.ts";
import { OWN_WORKTREE } from "./others.ts";
import { type Taking, workTaken } from "./uncommitted.ts";

// Uncommitted changes that this session did not make, another agent's or the user's.

export function discardedChanges(call: Judged, { root }: Checkout, takings: Taking[]): Collision[] {
  return takings.flatMap((taking) => {
    const { effect } = taking;
    const shares = effect.kind === "discard" ? sharesOf(call, root, taking) : null;
    if (effect.kind !== "discard" || !shares?.foreign.size) return [];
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
    return {
      message: `\`${effect.program}\` ${harm}: ${describeForeign(shares)}. ${wayOut}`,
      facts: factsAtStake(root, shares),
    };
  });
}

/** `removal` takes the whole checkout away. */
export function removedChanges(call: Judged, checkout: Checkout, { program }: Effect): Collision[] {
  const { root } = checkout;
  const everything: Effect = {
    kind: "discard",
    of: ["staged", "unstaged", "untracked"],
    pathspecs: null,
    checkouts: [],
    program,
    directory: root,
  };
  return workTaken(checkout, [everything], root).flatMap((taking) => {
    const shares = sharesOf(call, root, taking);
    const harm = `would remove ${printable(root)} with changes that this session did not make`;
    const message = `\`${program}\` ${harm}: ${describeForeign(shares)}. Commit them there first, or ask the user.`;
    return shares.foreign.size > 0 ? { message, facts: factsAtStake(root, shares) } : [];
  });
}
