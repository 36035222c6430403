import { type Checkout, findCheckout } from "../checkout/checkout.ts";
import { branchOf, checkoutsOf, stashBranches } from "../checkout/repository.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { othersIn } from "../session/activity/presence.ts";
import { printable } from "../system/text.ts";
import type { CheckedCall, Collision } from "./collision.ts";
import { describeSessions } from "./others.ts";
import { ensureSeenBranch } from "./seen-branch.ts";

/** A call that takes a stash from another checkout's branch. All checkouts of a repository share one stack of stashes. */
export function foreignStash({ record }: CheckedCall, checkout: Checkout, effects: Effect[]): Collision[] {
  // A command that stashes first takes back its own stash.
  const first = effectsOfKind(effects, "take-stash", "discard").find(
    (each) => each.kind === "take-stash" || each.isStashed,
  );
  if (first?.kind !== "take-stash" || checkout.pointsBack === "no") return [];
  const stack = stashBranches(checkout);
  const takenBranches = first.position === "all" ? stack : [stack[first.position]];
  for (const root of checkoutsOf(checkout.commonDirectory)) {
    const other = root === checkout.root ? null : findCheckout(root);
    if (other === null) continue;
    const branch = branchOf(other);
    if (branch === null || !takenBranches.includes(branch)) continue;
    // A session may carry its own changes from one checkout to another.
    if (ensureSeenBranch(record, other).stashedOn?.includes(branch)) continue;
    const others = othersIn(other.root, record);
    const inUseNote = others.length > 0 ? `, in use by ${describeSessions(others)}` : "";
    const message =
      `\`${first.program}\` would take a stash that was made on ${printable(branch)}, the branch of ${printable(other.root)}${inUseNote}. ` +
      "Find yours with `git stash list`, and name it.";
    return [{ message, harmKeys: [`stash\0${branch}\0${stack.length}`] }];
  }
  return [];
}
