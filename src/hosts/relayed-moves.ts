import { loadConfig } from "../session/config.ts";
import { sessionPosition } from "../session/directory.ts";
import { changeDirectory } from "../session/move.ts";
import { callSecret, extractMoves, UNMOVED } from "../session/relay.ts";
import type { Session } from "../session/session.ts";
import { readRecord } from "../session/store.ts";
import { errorMessage } from "../system/errors.ts";
import { printable } from "../system/text.ts";

/** Saves the moves that a command sent out of its sandbox under `callSecret`. Returns how that went, for the model. */
export function saveRelayedMoves(session: Session, callId: string, output: string): string {
  const config = loadConfig();
  const secret = callSecret(session.record, callId);
  let remark = `the session stays in ${printable(sessionPosition(session.record, config).directory)}`;
  for (const { to, call, relocate } of secret === undefined ? [] : extractMoves(secret, output).moves) {
    if (call?.id === UNMOVED && readRecord(session.record.id)?.movedBy !== callId) continue;
    try {
      // The sandbox's word is only a request: the directory is checked here, like any other.
      const request = { target: to.directory, byAgent: true, call: call && { ...call, id: callId }, relocate };
      const { outcome, directory } = changeDirectory(session, request, config);
      const lead = outcome === "stale" ? "the session moved while this command ran, and stays in" : "now in";
      remark = `${lead} ${printable(directory)}`;
    } catch (error) {
      remark = `the move was not saved: ${errorMessage(error)}`;
    }
  }
  return remark;
}
