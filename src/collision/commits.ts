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
  // An earlier step of the command moves HEAD. Where to is known only if that step is a single reset.
  const earlier = moves[amendAt - 1];
  const resetTarget =
    amendAt === 1 && earlier?.kind === "write-history" && earlier.rewrite?.how === "reset" && earlier.rewrite.base;
  const head = resetTarget ? commitOf(checkout.root, resetTarget) : amendAt === 0 && headCommit(checkout);
  if (!head) return [];
  const commitMove = (await refMovesIn(call, checkout)).findLast(({ commits }) => commits?.includes(head));
  const author =
    commitMove && !isOwnMove(call, commitMove) ? others.find(({ id }) => commitMove.sessions.includes(id)) : undefined;
  // With undo off, nothing records whose commit it is.
  const authorship = author
    ? `a commit of the session ${sessionName(author.id)}`
    : !call.config.undo && "which may be another session's commit";
  const message = `\`git commit --amend\` would rewrite ${head.slice(0, 7)}, ${authorship}. Make a new commit instead.`;
  return authorship ? [{ message, harmKeys: [head] }] : [];
}
