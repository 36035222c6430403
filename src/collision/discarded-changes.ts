import type { Checkout } from "../checkout/checkout.ts";
import type { Effect } from "../script/effects.ts";
import { isLiveId } from "../session/presence.ts";
import { printable } from "../system/text.ts";
import type { CheckedCall, Collision } from "./collision.ts";
import { causesOf, describeForeign, ownershipOf, ownWords, withOwnersWhere } from "./file-owners.ts";
import { WORKTREE_ADVICE } from "./others.ts";
import { type AffectedFiles, simulateEffects } from "./uncommitted.ts";

// Uncommitted changes that this session did not make, another agent's or the user's.

export async function discardedChanges(
  call: CheckedCall,
  { root }: Checkout,
  affectedLists: AffectedFiles[],
): Promise<Collision[]> {
  const collisions: Collision[] = [];
  for (const affectedFiles of affectedLists) {
    const { effect } = affectedFiles;
    if (effect.kind !== "discard") continue;
    // Another agent would go on working while its files are away.
    const ownership = withOwnersWhere(
      await ownershipOf(call, root, affectedFiles),
      (owner) => !effect.isRestored || (typeof owner === "string" && isLiveId(owner)),
    );
    if (ownership.foreign.size === 0) continue;
    const hasUntracked = ownership.own.some(({ states }) => states.includes("untracked"));
    const restore = affectedFiles.sinceIndex ? "git restore" : "git restore --staged --worktree";
    const undoing = effect.spares ? "git clean -f" : restore;
    const safer = effect.isStashed ? `git stash push${hasUntracked ? " -u" : ""}` : undoing;
    const wayOut =
      ownership.own.length > 0
        ? `For only this session's files, run \`${safer} -- ${ownWords(ownership, root, effect.directory ?? call.directory)}\`.`
        : `Leave them, or ask the user. ${effect.spares ? "" : WORKTREE_ADVICE}`.trim();
    const harm = `would ${effect.isStashed ? "stash" : "discard"} changes that this session did not make`;
    const message = `\`${effect.program}\` ${harm}: ${describeForeign(ownership)}. ${wayOut}`;
    collisions.push({ message, causes: causesOf(root, ownership) });
  }
  return collisions;
}

/** `removal` takes the whole checkout away. */
export async function removedChanges(call: CheckedCall, checkout: Checkout, { program }: Effect): Promise<Collision[]> {
  const { root } = checkout;
  const everything: Effect = {
    kind: "discard",
    of: ["staged", "unstaged", "untracked"],
    pathspecs: null,
    checkouts: [],
    program,
    directory: root,
  };
  const [affectedFiles] = await simulateEffects(checkout, [everything], root);
  const ownership = affectedFiles && (await ownershipOf(call, root, affectedFiles));
  if (!ownership?.foreign.size) return [];
  const harm = `would remove ${printable(root)} with changes that this session did not make`;
  const message = `\`${program}\` ${harm}: ${describeForeign(ownership)}. Commit them there first, or ask the user.`;
  return [{ message, causes: causesOf(root, ownership) }];
}
