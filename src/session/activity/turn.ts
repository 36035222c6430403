import { stat } from "../../system/files.ts";
import { livePid, processMark } from "../../system/processes.ts";
import { MINUTE_MS } from "../../system/time.ts";
import { afterTurn } from "../move/rules.ts";
import { sessionFile } from "../store/locations.ts";
import type { SessionRecord } from "../store/record.ts";
import { updateRecord } from "../store/store.ts";
import type { Session } from "../types.ts";

// Marks a session as busy during a turn, which lasts from a prompt to the agent's answer. Relocations wait for its end.

const QUIET_MS = 30 * MINUTE_MS;

/**
 * Marks the session as busy until `endTurn`, or until `pid` ends. With no pid, until it has been quiet for 30 minutes.
 * Also ends an earlier turn that was interrupted.
 */
export function startTurn(session: Session, pid: number | null, byAdapter?: true): SessionRecord {
  const turn = { ...processMark(pid), byAdapter };
  return updateRecord(session.id, (record) => ({ ...afterTurn(record), turn }));
}

/** Marks the session as idle. Returns true when a relocation is queued, which the caller then carries out. */
export function endTurn(session: Session): boolean {
  const own = updateRecord(session.id, (record) => (record.turn || record.waitingMove ? afterTurn(record) : record));
  return (own.aliasOf === null ? own : session.record).relocation?.state === "queued";
}

/**
 * Notes the host process that has the conversation open, or none. While there is one, only that host's plugin relocates
 * it.
 */
export function markOpenIn(session: Session, pid: number | null): void {
  const openIn = pid === null ? null : processMark(pid);
  updateRecord(session.id, (record) => ({ ...record, openIn }));
}

export function isMidTurn({ id, turn }: SessionRecord): boolean {
  if (turn === null) return false;
  if (turn.pid !== null) return livePid(turn) !== null;
  return Date.now() - (stat(sessionFile(id, "record"))?.mtimeMs ?? 0) < QUIET_MS;
}

/** The live process that has the conversation open, as far as an adapter has said. */
export function liveHostPid({ openIn }: SessionRecord): number | null {
  return openIn ? livePid(openIn) : null;
}
