import type { Checkout } from "../checkout/checkout.ts";
import { commitNamed, headCommit } from "../checkout/refs.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { othersIn } from "../session/presence.ts";
import type { Collision, Judged } from "./collision.ts";
import { sessionName } from "./others.ts";
import { isOwnMove, refMovesIn } from "./ref-moves.ts";

/** An amend of another live session's commit. */
export async function amendedCommit(call: Judged, checkout: Checkout, effects: Effect[]): Promise<Collision[]> {
  const moves = effectsOfKind(effects, "write-history", "switch");
  const at = moves.findIndex((move) => move.kind === "write-history" && move.rewrite?.how === "amend");
  const others = at < 0 ? [] : othersIn(checkout.root, call.record);
  // After a commit or a switch HEAD is another, and only a reset says which.
  const earlier = moves[at - 1];
  const reset =
    at === 1 && earlier?.kind === "write-history" && earlier.rewrite?.how === "reset" && earlier.rewrite.base;
  const head = others.length === 0 ? null : reset ? commitNamed(checkout, reset) : at === 0 && headCommit(checkout);
  if (!head) return [];
  const made = (await refMovesIn(call, checkout)).findLast(({ commits }) => commits?.includes(head));
  const maker = made && !isOwnMove(call, made) ? others.find(({ id }) => made.sessions.includes(id)) : undefined;
  // With undo off, nothing records whose it is.
  const whose = maker
    ? `a commit of the session ${sessionName(maker.id)}`
    : !call.config.undo && "which may be another session's commit";
  const message = `\`git commit --amend\` would rewrite ${head.slice(0, 7)}, ${whose}. Make a new commit instead.`;
  return whose ? [{ message, facts: [head] }] : [];
}
