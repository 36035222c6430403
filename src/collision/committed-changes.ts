import type { Checkout } from "../checkout/checkout.ts";
import type { Collision, Judged } from "./collision.ts";
import { describeForeign, factsAtStake, ownWords, sharesOf } from "./file-owners.ts";
import type { Taking } from "./uncommitted.ts";

/** A commit that would take another live session's unfinished work along. The user may well ask to have theirs committed. */
export function committedChanges(call: Judged, { root }: Checkout, takings: Taking[]): Collision[] {
  return takings.flatMap((taking) => {
    const { kind, program, directory } = taking.effect;
    const shares = kind === "write-history" ? sharesOf(call, root, taking, true) : null;
    if (!shares?.foreign.size) return [];
    const words = ownWords(shares, root, directory ?? call.directory) || "FILE...";
    const message =
      `\`${program}\` would take along changes that another agent is working on: ${describeForeign(shares)}. ` +
      `Commit only your own files, by name: \`git add -- ${words} && git commit -m MESSAGE -- ${words}\`.`;
    return { message, facts: factsAtStake(root, shares) };
  });
}
