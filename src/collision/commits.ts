import type { Checkout } from "../checkout/checkout.ts";
import { commitOf, headCommit } from "../checkout/refs.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { othersIn } from "../session/activity/presence.ts";
import type { CheckedCall, Collision } from "./collision.ts";
import { sessionName } from "./others.ts";
import { isOwnMove, refMovesIn } from "./ref-moves.ts";

/** An amend of another live session's commit. */
export async function amendedCommit(call: CheckedCall, checkout: Checkout, effects: Effect[]): Promise<Collision[]> {
  const moves = effectsOfKind(effects, "write-history", "switch");
  const amendAt = moves.findIndex((move) => move.kind === "write-history" && move.rewrite?.how === "amend");
  const others = amendAt < 0 ? [] : othersIn(checkout.root, call.record);
  if (others.length === 0) return [];
  const head = headAfter(checkout, moves.slice(0, amendAt));
  if (!head) return [];
  const commitMove = (await refMovesIn(call, checkout)).findLast(({ commits }) => commits?.includes(head));
  const author =
    commitMove && !isOwnMove(call, commitMove) ? others.find(({ id }) => commitMove.sessions.includes(id)) : undefined;
  // With undo off, nothing records whose commit it is, so every amend is stopped.
  if (!author && call.config.undo) return [];
  const authorship = author
    ? `a commit of the session ${sessionName(author.id)}`
    : "which may be another session's commit";
  const message = `\`git commit --amend\` would rewrite ${head.slice(0, 7)}, ${authorship}. Make a new commit instead.`;
  return [{ message, harmKeys: [head] }];
}

/** The commit that HEAD is at after these moves. It is known only if there are none, or just one reset. */
function headAfter(checkout: Checkout, [move, ...later]: Effect[]): string | null {
  if (move === undefined) return headCommit(checkout);
  if (later.length > 0 || move.kind !== "write-history" || move.rewrite?.how !== "reset") return null;
  return move.rewrite.base ? commitOf(checkout.root, move.rewrite.base) : null;
}
