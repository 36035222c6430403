import { factsOf } from "../system/files.ts";
import { isLinux } from "../system/libc.ts";
import { statFields } from "../system/processes.ts";
import { sessionFile } from "./locations.ts";
import type { SessionRecord, Turn } from "./record.ts";
import type { Session } from "./session.ts";
import { updateRecord } from "./store.ts";

// Light enough for hooks. The moves that wait on these marks are in src/hosts/relocation.ts.

const QUIET_MS = 30 * 60_000;
const START_TIME_FIELD = 19;

/** The session is busy until `endTurn`, or until `pid` ends. With no pid, until it has been quiet for 30 minutes. */
export function startTurn(session: Session, pid: number | null): void {
  const turn = processMark(pid);
  updateRecord(session.id, (record) => ({ ...record, turn }));
}

/** True when a move is queued, for `carryOutQueued`. */
export function endTurn(session: Session): boolean {
  const own = updateRecord(session.id, (record) => (record.turn ? { ...record, turn: null } : record));
  return (own.aliasOf === null ? own : session.record).relocation?.state === "queued";
}

/** Until `pid` ends, or this is called with null, the conversation is moved only by that host's own plugin. */
export function markOpenIn(session: Session, pid: number | null): void {
  const openIn = pid === null ? null : processMark(pid);
  updateRecord(session.id, (record) => ({ ...record, openIn }));
}

export function isMidTurn({ id, turn }: SessionRecord): boolean {
  if (turn === null) return false;
  if (turn.pid !== null) return isAlive(turn);
  return Date.now() - (factsOf(sessionFile(id, "record"))?.modifiedAt ?? 0) < QUIET_MS;
}

/** The live process that has the conversation open, as far as an adapter has said. */
export function openingProcess({ openIn }: SessionRecord): number | null {
  return openIn && isAlive(openIn) ? openIn.pid : null;
}

/** Null when there is no such process. */
export function processStart(pid: number): string | null {
  if (isLinux) return statFields(pid)?.[START_TIME_FIELD] ?? null;
  const { stdout } = Bun.spawnSync(["/bin/ps", "-o", "lstart=", "-p", String(pid)], { env: { TZ: "UTC" } });
  return stdout.toString().trim() || null;
}

function processMark(pid: number | null): Turn {
  return { pid, processStart: pid === null ? null : processStart(pid) };
}

function isAlive({ pid, processStart: start }: Turn): boolean {
  return pid !== null && start !== null && processStart(pid) === start;
}
