import type { Checkout } from "../checkout/checkout.ts";
import { isLiveId } from "../session/presence.ts";
import type { Collision, Judged } from "./collision.ts";
import { describeForeign, factsAtStake, namesOfFiles, narrowed, ownWords, sharesOf } from "./file-owners.ts";
import type { Taking } from "./uncommitted.ts";

/** A commit that would take another live session's unfinished work along. The user may well ask to have theirs committed. */
export async function committedChanges(call: Judged, { root }: Checkout, takings: Taking[]): Promise<Collision[]> {
  const collisions: Collision[] = [];
  for (const taking of call.config.undo ? takings : []) {
    const { kind, program, directory } = taking.effect;
    if (kind !== "write-history") continue;
    const all = await sharesOf(call, root, taking);
    const [shares, users] = [
      narrowed(all, (owner) => typeof owner === "string" && isLiveId(owner)),
      all.foreign.get(null),
    ];
    const words = ownWords(shares, root, directory ?? call.directory) || "FILE...";
    if (shares.foreign.size > 0) {
      const message =
        `\`${program}\` would take along changes that another agent is working on: ${describeForeign(shares)}. ` +
        `Commit only your own files, by name: \`git add -- ${words} && git commit -m MESSAGE -- ${words}\`.`;
      collisions.push({ message, facts: factsAtStake(root, shares) });
    } else if (users)
      collisions.push({ message: `this commit takes along the user's edits to ${namesOfFiles(users)}`, facts: [] });
  }
  return collisions;
}
