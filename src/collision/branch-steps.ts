import { HEADS, shortName } from "../checkout/bases.ts";
import type { Checkout } from "../checkout/checkout.ts";
import { commitOf, refNamed } from "../checkout/refs.ts";
import { branchOf } from "../checkout/repository.ts";
import type { Effect } from "../script/effects.ts";
import { mergedRevisions } from "./collision.ts";

// Follows a command's switches, to tell on which branch each of its effects takes place.

export interface BranchStep {
  effect: Effect;
  /** What is checked out once the effect has run. Null when HEAD was detached before the command. */
  branch: string | null;
  /** The revisions whose commits the effect brings into that branch. Null stands for one that is not known. */
  incoming: (string | null)[];
}

/** A switch to a branch that the text does not name is taken to return to the one where the command started. */
export function branchSteps(checkout: Checkout, effects: Effect[]): BranchStep[] {
  const { root } = checkout;
  const initial = branchOf(checkout);
  let branch = initial;
  let previous: string | null = null;
  return effects.map((effect) => {
    const explicit = (revision: string | null = null): string | null => revision && spelledOut(revision, branch);
    const resetsBranch = effect.kind === "drop-ref" && effect.ref === HEADS + branch;
    if (resetsBranch) return { effect, branch, incoming: [explicit(effect.target)] };
    if (effect.kind !== "switch") return { effect, branch, incoming: mergedRevisions([effect]).map(explicit) };
    const next = effect.goesBack ? (previous ?? shortName(refNamed(root, "@{-1}") ?? "")) : effect.to[0];
    // With no start given, git makes a missing branch from the remote's branch of that name.
    const incoming = next && commitOf(root, next) === null ? [explicit(effect.start)] : [];
    previous = branch;
    branch = next || initial;
    return { effect, branch, incoming };
  });
}

/** Writes the branch into a revision that is relative to it, such as `HEAD~` or `@{upstream}`. */
function spelledOut(revision: string, branch: string | null): string {
  return revision.replace(/^(HEAD|@)(?=$|[~^]|@\{[a-z])|^(?=@\{[a-z])/, (relative) => branch ?? relative);
}
