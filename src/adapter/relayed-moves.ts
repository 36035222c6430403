import { loadConfig } from "../session/config.ts";
import { sessionPosition } from "../session/directory.ts";
import { changeDirectory } from "../session/move.ts";
import type { Move } from "../session/move-rules.ts";
import { callSecret, extractMoves, UNMOVED } from "../session/relay.ts";
import type { Opening, Session } from "../session/session.ts";
import { readRecord } from "../session/store.ts";
import { errorMessage } from "../system/errors.ts";
import { printable } from "../system/text.ts";

/** Saves the moves that a command sent out of its sandbox under `callSecret`. Returns how that went, for the model. */
export function saveRelayedMoves(session: Session, callId: string, output: string): string {
  const secret = callSecret(session.record, callId);
  let remark = `the session stays in ${printable(sessionPosition(session.record, loadConfig()).directory)}`;
  for (const { to, call, relocate } of secret === undefined ? [] : extractMoves(secret, output).moves) {
    if (call?.id === UNMOVED && readRecord(session.record.id)?.movedBy !== callId) continue;
    remark = saveRelayedMove(session, { to, call: call && { ...call, id: callId }, relocate }).remark;
  }
  return remark;
}

/** The sandbox's word is only a request: the directory is checked again, since it has some that exist nowhere else. */
function saveRelayedMove(
  opening: Opening,
  { to, call, relocate }: Pick<Move, "to" | "call" | "relocate">,
): { isSaved: boolean; remark: string } {
  try {
    const { outcome, directory } = changeDirectory(opening, { target: to.directory, byAgent: true, call, relocate });
    const isSaved = outcome !== "stale";
    const lead = isSaved ? "now in" : "the session moved while this command ran, and stays in";
    return { isSaved, remark: `${lead} ${printable(directory)}` };
  } catch (error) {
    return {
      isSaved: false,
      remark: `the move was not saved, and the session stays where it was: ${errorMessage(error)}`,
    };
  }
}

/** For commands that have said that they moved: only the contrary needs saying, and only of the last move. */
export function saveAnnouncedMoves(opening: Opening, moves: Move[]): string | undefined {
  // Ids sort by time. One move may be seen twice, and two may have come on different streams.
  const inOrder = [...new Map(moves.map((move) => [move.id, move])).values()].sort((a, b) => (a.id < b.id ? -1 : 1));
  const last = inOrder.map((move) => saveRelayedMove(opening, move)).at(-1);
  return last?.isSaved === false ? `cdsh: ${last.remark}` : undefined;
}
