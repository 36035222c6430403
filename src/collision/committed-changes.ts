import type { Checkout } from "../checkout/checkout.ts";
import { isLiveId } from "../session/presence.ts";
import type { CheckedCall, Collision } from "./collision.ts";
import { causesOf, describeForeign, namesOfFiles, ownershipOf, ownWords } from "./file-owners.ts";
import type { AffectedFiles } from "./uncommitted.ts";

/** A commit that would take another live session's unfinished work along. The user may well ask to have theirs committed. */
export async function committedChanges(
  call: CheckedCall,
  { root }: Checkout,
  affectedLists: AffectedFiles[],
): Promise<Collision[]> {
  const collisions: Collision[] = [];
  for (const affectedFiles of call.config.undo ? affectedLists : []) {
    const { kind, program, directory } = affectedFiles.effect;
    if (kind !== "write-history") continue;
    const all = await ownershipOf(call, root, affectedFiles);
    const live = [...all.foreign].filter(([owner]) => typeof owner === "string" && isLiveId(owner));
    const ownership = { own: all.own, foreign: new Map(live) };
    const users = all.foreign.get(null);
    const words = ownWords(ownership, root, directory ?? call.directory) || "FILE...";
    if (ownership.foreign.size > 0) {
      const message =
        `\`${program}\` would take along changes that another agent is working on: ${describeForeign(ownership)}. ` +
        `Commit only your own files, by name: \`git add -- ${words} && git commit -m MESSAGE -- ${words}\`.`;
      collisions.push({ message, causes: causesOf(root, ownership) });
    } else if (users)
      collisions.push({ message: `this commit takes along the user's edits to ${namesOfFiles(users)}`, causes: [] });
  }
  return collisions;
}
