import type { Checkout } from "../checkout/checkout.ts";
import { isRelated } from "../session/activity/presence.ts";
import { openCallFileNames } from "../undo/store/layout.ts";
import { type AuthoredMove, movesIn } from "../undo/timeline/authors.ts";
import { readRecords } from "../undo/timeline/log.ts";
import type { CheckedCall } from "./collision.ts";

// Agents commit under the user's name, so git cannot say who moved a branch. Undo's timeline can.

/** The moves of a checkout's HEAD and branch, oldest first. */
export async function refMovesIn(
  { config }: CheckedCall,
  { root, commonDirectory }: Checkout,
): Promise<AuthoredMove[]> {
  if (!config.undo) return [];
  // A move that the timeline lacks can be a session's only if a call is still running, so only then is it updated.
  if (openCallFileNames().length > 0)
    await (await import("../undo/end-call.ts")).updateTimeline(root, config.undoLimit);
  return movesIn(readRecords(commonDirectory), root);
}

export function isOwnMove({ record }: CheckedCall, { sessions }: AuthoredMove): boolean {
  return sessions.some((id) => id === record.id || isRelated(record, id));
}
