import { loadConfig } from "../../session/config.ts";
import { sessionPosition } from "../../session/directory.ts";
import { changeDirectory } from "../../session/move.ts";
import { callSecret, extractMoves } from "../../session/relay.ts";
import type { Session } from "../../session/session.ts";
import { readRecord } from "../../session/store.ts";
import { errorMessage } from "../../system/errors.ts";
import { printable } from "../../system/text.ts";
import { UNMOVED } from "./report.ts";

/** Saves the moves that a command sent out of the sandbox. Returns what the model should hear. */
export function saveRelayedMoves(session: Session, callId: string, output: string): string[] {
  const config = loadConfig();
  const secret = callSecret(session.record, callId);
  const moves = secret === undefined ? [] : extractMoves(secret, output).moves;
  if (moves.length === 0 && /\d tokens truncated/.test(output)) {
    const { directory } = sessionPosition(session.record, config);
    return [`the output was cut short, so no move could be read from it; the session stays in ${printable(directory)}`];
  }
  const remarks: string[] = [];
  for (const { to, call, relocate } of moves) {
    if (call?.id === UNMOVED && readRecord(session.record.id)?.movedBy !== callId) continue;
    try {
      // The sandbox's word is only a request: the directory is checked here, like any other.
      const request = { target: to.directory, byAgent: true, call: call && { ...call, id: callId }, relocate };
      const { outcome, directory } = changeDirectory(session, request, config);
      const where = printable(directory);
      remarks.push(
        outcome === "stale" ? `the session moved while this command ran, and stays in ${where}` : `now in ${where}`,
      );
    } catch (error) {
      remarks.push(`the move was not saved: ${errorMessage(error)}`);
    }
  }
  return remarks.slice(-1);
}
