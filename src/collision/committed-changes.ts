import type { Checkout } from "../checkout/checkout.ts";
import { isLiveId } from "../session/activity/presence.ts";
import type { CheckedCall, Collision } from "./collision.ts";
import { describeForeign, harmKeysOf, namesOfFiles, ownershipOf, ownFileArguments } from "./file-owners.ts";
import type { AffectedFiles } from "./uncommitted.ts";

/**
 * A commit that would include another live session's unfinished work. The user's edits get only a remark, since the
 * user may well have asked to have them committed.
 */
export async function committedChanges(
  call: CheckedCall,
  { root }: Checkout,
  affectedLists: AffectedFiles[],
): Promise<Collision[]> {
  if (!call.config.undo) return [];
  const collisions: Collision[] = [];
  for (const affectedFiles of affectedLists) {
    const { kind, program, directory } = affectedFiles.effect;
    if (kind !== "write-history") continue;
    const all = await ownershipOf(call, root, affectedFiles);
    const live = [...all.foreign].filter(([owner]) => typeof owner === "string" && isLiveId(owner));
    const ownership = { own: all.own, foreign: new Map(live) };
    const userFiles = all.foreign.get(null);
    const ownFiles = ownFileArguments(ownership, root, directory ?? call.directory) || "FILE...";
    if (ownership.foreign.size > 0) {
      const message =
        `\`${program}\` would take along changes that another agent is working on: ${describeForeign(ownership)}. ` +
        `Commit only your own files, by name: \`git add -- ${ownFiles} && git commit -m MESSAGE -- ${ownFiles}\`.`;
      collisions.push({ message, harmKeys: harmKeysOf(root, ownership) });
    } else if (userFiles)
      collisions.push({
        message: `this commit takes along the user's edits to ${namesOfFiles(userFiles)}`,
        harmKeys: [],
      });
  }
  return collisions;
}
