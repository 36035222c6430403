import { factsOf, linkTarget, namesIn } from "../system/files.ts";
import { isLinux } from "../system/libc.ts";
import { statFields } from "../system/processes.ts";
import { sessionFile } from "./locations.ts";
import { afterTurn } from "./move-rules.ts";
import type { ProcessMark, SessionRecord } from "./record.ts";
import type { Session } from "./session.ts";
import { updateRecord } from "./store.ts";

// Light enough for hooks. The relocations that wait on these marks are in src/relocate/relocation.ts.

const QUIET_MS = 30 * 60_000;
const START_TIME_FIELD = 19;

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
  return Date.now() - (factsOf(sessionFile(id, "record"))?.modifiedAt ?? 0) < QUIET_MS;
}

/** The live process that has the conversation open, as far as an adapter has said. */
export function openingProcess({ openIn }: SessionRecord): number | null {
  return openIn ? livePid(openIn) : null;
}

/** Null when there is no such process. */
export function processStart(pid: number): string | null {
  if (isLinux) return statFields(pid)?.[START_TIME_FIELD] ?? null;
  const { stdout } = Bun.spawnSync(["/bin/ps", "-o", "lstart=", "-p", String(pid)], { env: { TZ: "UTC" } });
  return stdout.toString().trim() || null;
}

export function processMark(pid: number | null): ProcessMark {
  return { pid, processStart: pid === null ? null : processStart(pid), namespace: namespaceOf("self") };
}

/** The marked process's id as this process sees it, or null once it has ended. One in a container has another id here. */
export function livePid({ pid, processStart: start, namespace }: ProcessMark): number | null {
  if (pid === null || start === null) return null;
  if (namespace === undefined || namespace === namespaceOf("self")) return processStart(pid) === start ? pid : null;
  const found = namesIn("/proc").find((name) => namespaceOf(name) === namespace && processStart(+name) === start);
  return found === undefined ? null : Number(found);
}

function namespaceOf(pid: string): string | undefined {
  return linkTarget(`/proc/${pid}/ns/pid`) ?? undefined;
}
