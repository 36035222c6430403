import { linkSync, renameSync, rmdirSync, rmSync } from "node:fs";
import { basename } from "node:path";
import { makePrivateDirectory, removeLeftovers, uniqueName, writeAtomically } from "../../system/atomic.ts";
import { attempt, CdshError, errorCode, succeeds } from "../../system/errors.ts";
import { namesIn, stat } from "../../system/files.ts";
import { takeLock } from "../../system/lock.ts";
import { touch } from "../../system/native-files.ts";
import { printable } from "../../system/text.ts";
import { noteCreator } from "../creator.ts";
import { applyMove } from "../move/rules.ts";
import { ifWritable, withStateErrors } from "./errors.ts";
import { appendHistory, type Visit } from "./history.ts";
import { type InboxEntry, readInbox, removeFromInbox } from "./inbox.ts";
import { FILES, sessionFile, sessionFolder, statePath, temporaryFolder } from "./locations.ts";
import { DamagedRecord, readRecordFile, type SessionRecord } from "./record.ts";
import { readTombstone } from "./tombstone.ts";

// Reads and writes sessions' records, each under its own lock.

const LOCK_WAIT_MS = 3000;

export interface UpdateOptions {
  /** Stands in for a missing record, and for a damaged one, which is then backed up. */
  fresh?: () => SessionRecord;
  waitMs?: number;
}

/** The record as it stands, moves from its inbox included. Takes no lock. */
export function readRecord(id: string): SessionRecord | null {
  // The inbox is read first: an entry that is applied in between is then in the record.
  const entries = readInbox(id);
  const record = storedRecord(id);
  return record && entries.length > 0 ? withInbox(record, entries).record : record;
}

/** Stores a new record without a lock. False when there is one already. */
export function createRecord(record: SessionRecord): boolean {
  withStateErrors(() => makePrivateDirectory(sessionFolder(record.id)));
  try {
    withStateErrors(() =>
      writeAtomically(sessionFile(record.id, "record"), JSON.stringify(record), { exclusive: true }),
    );
    noteCreator(record.id);
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  }
}

/** Changes a record under its lock. A change that raises the revision is a move, and goes into the history. */
export function updateRecord(
  id: string,
  change: (record: SessionRecord) => SessionRecord,
  { fresh, waitMs }: UpdateOptions = {},
): SessionRecord {
  const update = (): SessionRecord => {
    const entries = readInbox(id);
    const stored = recordForUpdate(id, fresh);
    const { record, visits } = withInbox(stored, entries);
    const changed = change(record);
    if (changed.revision !== record.revision) visits.push(visitOf(changed, Date.now()));
    if (changed !== stored) writeAtomically(sessionFile(id, "record"), JSON.stringify(changed));
    // The move is saved by now, so an error from the history would wrongly tell the caller that it is not.
    if (visits.length > 0) attempt(() => appendHistory(id, visits));
    removeFromInbox(id, entries);
    for (const folder of [sessionFolder(id), sessionFile(id, "inbox")]) removeLeftovers(folder);
    return changed;
  };
  return withSessionLock(sessionFolder(id), update, { waitMs });
}

/** Saves the moves that guarded commands have left in the inbox, if the lock is free. Readers see them either way. */
export function applyInbox(id: string): void {
  if (!readInbox(id).some(({ move }) => move)) return;
  // Under a guard, or while another process holds the lock, this is left to a later call.
  attempt(() => updateRecord(id, (record) => record, { waitMs: 0 }));
}

/** Notes that a session is in use. The record's modification time is the session's last activity. */
export function markUsed(id: string): void {
  if (touch(sessionFile(id, "record")) || stat(sessionFile(id, "record"))) return;
  // A pruned session that is used again gets its record back from its tombstone.
  const tombstone = readTombstone(id);
  if (tombstone) ifWritable(() => createRecord(tombstone));
}

export function withSessionLock<Result>(folder: string, work: () => Result, { waitMs = LOCK_WAIT_MS } = {}): Result {
  const path = `${folder}/${FILES.lock}`;
  using lock = withStateErrors(() => takeLock(path, waitMs));
  if (!lock) throw new CdshError(`another process holds ${printable(path)}.\nTry again, or end that process.`);
  return withStateErrors(work);
}

/**
 * Deletes a session's folder, whose lock the caller holds. The guard goes last, so that an interruption loosens
 * nothing.
 */
export function deleteSessionFolder(folder: string, { preservesGuard }: { preservesGuard: boolean }): void {
  const remove = (name: string): void => rmSync(`${folder}/${name}`, { recursive: true, force: true });
  remove(FILES.record);
  rmSync(temporaryFolder(folder), { recursive: true, force: true });
  for (const name of namesIn(folder)) if (name !== FILES.guard && name !== FILES.lock) remove(name);
  if (!preservesGuard) remove(FILES.guard);
  remove(FILES.lock);
  // The folder stays if it holds the guard, or the session has been opened again.
  succeeds(() => rmdirSync(folder));
}

/** Saves a damaged file for the user before it is replaced. */
export function backUpDamaged(id: string, file: "record" | "guard"): void {
  const backups = statePath("damaged");
  makePrivateDirectory(backups);
  const name = `${basename(sessionFolder(id))}-${uniqueName()}-${FILES[file]}`;
  try {
    linkSync(sessionFile(id, file), `${backups}/${name}`);
  } catch (error) {
    if (errorCode(error) === "ENOENT") return;
    if (errorCode(error) !== "EPERM") throw error;
    // Another user's file cannot be linked. A guard is not renamed instead, since it must never be absent.
    if (file === "record") renameSync(sessionFile(id, file), `${backups}/${name}`);
  }
}

function storedRecord(id: string): SessionRecord | null {
  return readRecordFile(sessionFile(id, "record")) ?? readTombstone(id);
}

function recordForUpdate(id: string, fresh: UpdateOptions["fresh"]): SessionRecord {
  try {
    const record = storedRecord(id) ?? fresh?.();
    if (record) return record;
  } catch (error) {
    if (!(error instanceof DamagedRecord) || !fresh) throw error;
    backUpDamaged(id, "record");
    return fresh();
  }
  throw new CdshError(`there is no session ${printable(id)}.\nSee \`cdsh session list\`.`);
}

function withInbox(stored: SessionRecord, entries: InboxEntry[]): { record: SessionRecord; visits: Visit[] } {
  let record = stored;
  const visits: Visit[] = [];
  const settled = new Set(stored.settled);
  for (const { name, move, at } of entries) {
    if (!move || settled.has(name)) continue;
    // Under a guard the agent's word never queues a relocation.
    const next = applyMove(record, move);
    if (next.revision !== record.revision) visits.push(visitOf(next, at));
    record = next;
  }
  const names = entries.filter(({ move }) => move).map(({ name }) => name);
  return { record: names.length > 0 ? { ...record, settled: names } : record, visits };
}

function visitOf(record: SessionRecord, at: number): Visit {
  return { directory: record.override?.directory ?? record.workspace, at: new Date(Math.max(at, 0)).toISOString() };
}
