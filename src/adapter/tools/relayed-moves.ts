import { staysLine } from "../../call/follow.ts";
import { moveSession } from "../../call/move.ts";
import { toolNamed } from "../../call/tool-call.ts";
import { mentionsCdsh } from "../../script/tokens.ts";
import { loadConfig } from "../../session/config.ts";
import { describeMove } from "../../session/move/move.ts";
import { callSecret, extractMoves, REPORT_START } from "../../session/move/relay.ts";
import { findSession } from "../../session/session.ts";
import type { Move, SessionRecord } from "../../session/store/record.ts";
import { readRecord } from "../../session/store/store.ts";
import type { Session } from "../../session/types.ts";
import { errorMessage } from "../../system/errors.ts";
import type { Adapter } from "../contract.ts";
import type { FinishedCall } from "../event.ts";
import { type PendingCall, takeStoredBySecret } from "./pending-calls.ts";

// A sandboxed command cannot write cdsh's state, so it prints its moves, and the hook after it saves them.

export interface RelayedMoves {
  session: Session;
  /** Tells the model what became of the move. */
  remark: string | null;
  /** The last move was saved, so the remark says only where the session now is. */
  isSaved: boolean;
  /** The command's own cdsh has said that it moved. */
  isAnnounced: boolean;
  withoutReports?(output: string): string;
}

/** The secret that signs a call's reports of moves. With no `callId`, it is valid until the session next moves. */
export function reportSecretFor(record: SessionRecord, callId: string | undefined): string | undefined {
  return callSecret(record, callId ?? `revision ${record.revision}`);
}

/** Saves the moves that a command sent out of its sandbox. Null when the call has not tried to move. */
export async function saveRelayedMoves(
  adapter: Adapter,
  event: FinishedCall,
  session: Session,
  pending: PendingCall | null,
): Promise<RelayedMoves | null> {
  const reportingCall = event.secretInOutput ? takeStoredBySecret(session.id, event.secretInOutput) : null;
  if (reportingCall) return saveMoves(session, event, reportingCall);
  const isCommand = toolNamed(adapter.tools, event.call.tool)?.kind === "shell";
  return isCommand && mayReportMoves(event, pending) ? saveMoves(session, event, pending) : null;
}

/** Whether the command may have tried to move. It is then told where the session is, even if a pipe ate the report. */
function mayReportMoves({ output, call, secret }: FinishedCall, pending: PendingCall | null): boolean {
  if (output.includes(REPORT_START) || pending?.revision !== undefined) return true;
  return secret === undefined && call.placement !== undefined && mentionsCdsh(String(call.input.command), "cd");
}

async function saveMoves(session: Session, event: FinishedCall, pending: PendingCall | null): Promise<RelayedMoves> {
  const storedSecret = pending?.secret || pending?.command?.secret;
  const secret =
    event.secret ?? (storedSecret || reportSecretFor(session.record, event.call.id) || crypto.randomUUID());
  const callId = event.call.id ?? secret;
  let remark: string | null = staysLine({ session, config: loadConfig() });
  let isAnnounced = false;
  let isSaved = false;
  for (const move of inOrder(extractMoves(secret, event.output).moves)) {
    // A bare move is only a directory. The report that a hook adds to a command prints one even when no `cd` ran.
    const isBare = move.call === null && move.id === "";
    const namesStart = isBare && move.to.directory === pending?.start;
    // After `cd sub; cd ..` the start is reported too, and must then be saved, because this call has moved the session.
    if (namesStart && readRecord(session.record.id)?.movedBy !== callId) continue;
    const call = isBare ? { id: callId, revision: pending?.revision ?? session.record.revision } : move.call;
    const outcome = await saveMove(session, { ...move, call });
    isAnnounced = !isBare;
    isSaved = outcome.isSaved;
    // With a secret from the adapter, the command's shell was cdsh and has announced the move. Only a failure is news.
    remark = isSaved && event.secret !== undefined ? null : outcome.text;
  }
  return {
    session: findSession(session.id) ?? session,
    remark,
    isSaved,
    isAnnounced,
    withoutReports: (output) => extractMoves(secret, output).output,
  };
}

/** Drops repeats and sorts by id, which is by time, since moves may come on two streams. Bare moves have no id. */
function inOrder(moves: Move[]): Move[] {
  if (moves.some(({ id }) => id === "")) return moves;
  return [...new Map(moves.map((move) => [move.id, move])).values()].sort((a, b) => (a.id < b.id ? -1 : 1));
}

/** Saves one move. Its directory is checked again, since a sandbox has directories that exist nowhere else. */
async function saveMove(session: Session, { to, call, relocate }: Move): Promise<{ isSaved: boolean; text: string }> {
  try {
    const opening = { ...session, workspace: session.record.workspace };
    const result = await moveSession(opening, { target: to.directory, byAgent: true, call, relocate });
    return { isSaved: result.outcome !== "stale", text: describeMove(result) };
  } catch (error) {
    return {
      isSaved: false,
      text: `the move was not saved, and the session stays where it was: ${errorMessage(error)}`,
    };
  }
}
