import type { Checkout } from "../checkout/checkout.ts";
import { incomingPaths } from "../checkout/files.ts";
import type { Effect } from "../script/effects.ts";
import { isLiveId } from "../session/activity/presence.ts";
import { printable } from "../system/text.ts";
import { type CheckedCall, type Collision, mergedRevisions } from "./collision.ts";
import { describeForeign, harmKeysOf, type Ownership, ownershipOf, ownFileArguments } from "./file-owners.ts";
import { WORKTREE_ADVICE } from "./others.ts";
import { type AffectedFiles, simulateEffects } from "./uncommitted.ts";

// Calls that would discard uncommitted changes of another agent or of the user.

export async function discardedChanges(
  call: CheckedCall,
  { root }: Checkout,
  affectedLists: AffectedFiles[],
): Promise<Collision[]> {
  const collisions: Collision[] = [];
  for (const affectedFiles of affectedLists) {
    const { effect } = affectedFiles;
    if (effect.kind !== "discard") continue;
    const allOwners = await ownershipOf(call, root, affectedFiles);
    const ownership = effect.isRestored ? harmedByStash(call, root, effect, allOwners) : allOwners;
    if (ownership.foreign.size === 0) continue;
    // Only `git clean` has patterns of files to spare.
    const isCleanCommand = effect.spares !== undefined;
    const hasUntracked = ownership.own.some(({ states }) => states.includes("untracked"));
    const restore = affectedFiles.keepsStaged ? "git restore" : "git restore --staged --worktree";
    const discardCommand = isCleanCommand ? "git clean -f" : restore;
    const narrowerCommand = effect.isStashed ? `git stash push${hasUntracked ? " -u" : ""}` : discardCommand;
    const wayOut =
      ownership.own.length > 0
        ? `For only this session's files, run \`${narrowerCommand} -- ${ownFileArguments(ownership, root, effect.directory ?? call.directory)}\`.`
        : `Leave them, or ask the user. ${isCleanCommand ? "" : WORKTREE_ADVICE}`.trim();
    const harm = `would ${effect.isStashed ? "stash" : "discard"} changes that this session did not make`;
    const message = `\`${effect.program}\` ${harm}: ${describeForeign(ownership)}. ${wayOut}`;
    collisions.push({ message, harmKeys: harmKeysOf(root, ownership) });
  }
  return collisions;
}

/**
 * Keeps only the files that are harmed by a stash which the same command applies again. Every file of a live agent is
 * harmed, since the agent would go on working while the file is stashed. Anyone else's file is harmed only if incoming
 * commits change it, since it may then come back with conflicts.
 */
function harmedByStash({ effects }: CheckedCall, root: string, stash: Effect, { foreign, own }: Ownership): Ownership {
  const sources = foreign.size > 0 ? mergedRevisions(effects.slice(effects.indexOf(stash))) : [];
  const incoming = new Set(sources.flatMap((source) => (source === null ? [] : incomingPaths(root, source))));
  const harmed = [...foreign].map(([owner, files]) => {
    const isLive = typeof owner === "string" && isLiveId(owner);
    return [owner, files.filter(({ path }) => isLive || incoming.has(path))] as const;
  });
  return { own, foreign: new Map(harmed.filter(([, files]) => files.length > 0)) };
}

/** A call that deletes a whole checkout in which others have uncommitted changes. */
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
  return [{ message, harmKeys: harmKeysOf(root, ownership) }];
}
