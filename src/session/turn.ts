import { stat } from "../system/files.ts";
import { livePid, processMark } from "../system/processes.ts";
import { sessionFile } from "./locations.ts";
import { afterTurn } from "./move-rules.ts";
import type { SessionRecord } from "./record.ts";
import type { Session } from "./session.ts";
import { updateRecord } from "./store.ts";

// Light enough for hooks. The relocations that wait on these marks are in src/relocate/relocation.ts.

const QUIET_MS = 30 * 60_000;

/**
 * The session is busy until `endTurn`, or until `pid` ends. With no pid, until it has been quiet for 30 minutes. A
 * turn that was interrupted has had no end, and gets it here.
 */
export function startTurn(session: Session, pid: number | null, byAdapter?: true): SessionRecord {
  const turn = { ...processMark(pid), byAdapter };
  return updateRecord(session.id, (record) => ({ ...afterTurn(record), turn }));
}

/** True when a relocation is queued, for `carryOutQueued`. */
export function endTurn(session: Session): boolean {
  const own = updateRecord(session.id, (record) => (record.turn || record.waitingMove ? afterTurn(record) : record));
  return (own.aliasOf === null ? own : session.record).relocation?.state === "queued";
}

/** Until `pid` ends, or this is called with null, the conversation is relocated only by that host's own plugin. */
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
export function openingProcess({ openIn }: SessionRecord): number | null {
  return openIn ? livePid(openIn) : null;
}
