import { type Checkout, findTrustedCheckout } from "../checkout/checkout.ts";
import { branchOf, checkoutsOf } from "../checkout/repository.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { othersIn } from "../session/presence.ts";
import type { SessionRecord } from "../session/record.ts";
import { isDirectory, linkTarget, realPath } from "../system/files.ts";
import { isWithin } from "../system/paths.ts";
import { printable } from "../system/text.ts";
import { namesOf, OWN_WORKTREE } from "./others.ts";

// Another live session is in the checkout.

export function sharedCheckout(record: SessionRecord, checkout: Checkout, effects: Effect[]): string | null {
  const harmful = effectsOfKind(effects, "switch", "discard").find(
    (effect) => effect.kind === "discard" || effect.to.length !== 1 || effect.to[0] !== branchOf(checkout),
  );
  const others = harmful ? othersIn(checkout.root, record) : [];
  if (harmful === undefined || others.length === 0) return null;
  return `\`${harmful.program}\` would ${harmOf(harmful)} in ${printable(checkout.root)}, which is in use by ${namesOf(others)}. ${OWN_WORKTREE}`;
}

function harmOf(effect: Effect & { kind: "switch" | "discard" }): string {
  if (effect.kind === "switch") return "switch the branch";
  if (effect.isStashed) return "stash unsaved changes";
  return effect.of.includes("unstaged") ? "discard unsaved changes" : "delete untracked files";
}

export function removedCheckouts(record: SessionRecord, effects: Effect[], start: string): string[] {
  // Removing a link leaves its target.
  const removals = effectsOfKind(effects, "delete").filter(
    ({ path }) => isDirectory(path) && linkTarget(path) === null,
  );
  const common = removals.length > 0 ? findTrustedCheckout(start)?.commonDirectory : undefined;
  const known = common === undefined ? [] : checkoutsOf(common);
  return removals.flatMap(({ program, path }) => {
    const real = realPath(path) ?? path;
    return [real, ...known.filter((root) => root !== real && isWithin(root, real))].flatMap((root) => {
      const others = othersIn(root, record);
      return others.length === 0
        ? []
        : `\`${program}\` would take away the checkout ${printable(root)}, which is in use by ${namesOf(others)}. Leave it until that work has ended.`;
    });
  });
}
