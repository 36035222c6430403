import { attempt, CdshError } from "../system/errors.ts";
import { namesIn, stat } from "../system/files.ts";
import { printable, suggestedWord } from "../system/text.ts";
import { checkedId } from "./identity.ts";
import { findSession, firstRecord, sessionOf } from "./session.ts";
import { ifWritable, withStateErrors } from "./store/errors.ts";
import { readGuard, writeGuard } from "./store/guard-record.ts";
import { FILES, sessionFile, sessionFolder, sessionsDirectory, tombstoneFile } from "./store/locations.ts";
import { noteAlias, pruneIfDue } from "./store/prune.ts";
import { type AdapterState, newRecord, readRecordFile, type SessionRecord } from "./store/record.ts";
import { createRecord, deleteSessionFolder, readRecord, withSessionLock } from "./store/store.ts";
import { ClosedAlias, removeTombstone, writeTombstone } from "./store/tombstone.ts";
import type { Opening, Session } from "./types.ts";

// Opens, forks, aliases, closes and lists sessions. A fork copies a session's directory, and an alias shares it.

/** Like `openSession`, but it fails when the session cannot be stored, or has another workspace. */
export function registerSession(opening: Opening): Session {
  const record = firstRecord(opening);
  if (isUnusedId(opening.id) && createRecord(record)) pruneIfDue();
  const session = findSession(opening.id) ?? sessionOf(record);
  const { workspace, formerWorkspaces } = session.record;
  if (opening.workspace === undefined || [workspace, ...formerWorkspaces].includes(record.workspace)) return session;
  throw new CdshError(
    `session ${printable(opening.id)} is already open in ${printable(workspace)}.\n` +
      `Move it with \`cdsh relocate ${suggestedWord(record.workspace)}\`, or forget it with \`cdsh session close\`.`,
  );
}

/** Whether opening this id would make a new session. The id of a closed alias counts as free again. */
export function isUnusedId(id: string): boolean {
  try {
    return readRecord(id) === null;
  } catch (error) {
    if (error instanceof ClosedAlias) return true;
    throw error;
  }
}

/** Forks `source` for a subagent, even if parallel first calls race. Returns `source` if no fork can be stored. */
export function forkOrShare(source: Session, id: string, adapter: AdapterState = {}): Session {
  try {
    return findSession(id) ?? ifWritable(() => forkSession(source, id, adapter)) ?? source;
  } catch (error) {
    const raced = findSession(id);
    if (raced) return raced;
    throw error;
  }
}

/** A new session that starts where `source` is now, under its guard. */
export function forkSession(source: Session, id: string, adapter: AdapterState = {}): Session {
  const { workspace, formerWorkspaces, override, previous, lost } = source.record;
  return createDerived(source, {
    ...newRecord(id, source.host, workspace),
    parent: source.id,
    forkedIn: override?.directory,
    formerWorkspaces,
    override,
    previous,
    lost,
    adapter,
  });
}

/** Makes `id` share the directory of `source`, with a copy of its guard. Calling it again renews that copy. */
export function aliasSession(source: Session, id: string): Session {
  const alias = createDerived(source, {
    ...newRecord(id, source.host, source.record.workspace),
    aliasOf: source.record.id,
  });
  withStateErrors(() => noteAlias(source.record.id, id));
  return alias;
}

/** Stores the record of a fork or an alias, with a copy of the guard of `source`. */
function createDerived(source: Session, record: SessionRecord): Session {
  const id = checkedId(record.id);
  const guard = readGuard(source.id);
  withSessionLock(sessionFolder(id), () => {
    const existing = readRecordFile(sessionFile(id, "record"));
    const isRenewal = record.aliasOf !== null && existing?.aliasOf === record.aliasOf;
    if (existing && !isRenewal) throw alreadyExists(id);
    // The guard comes first, so that the id is never usable without it.
    if (guard || isRenewal) writeGuard(id, guard);
    if (!isRenewal && !createRecord(record)) throw alreadyExists(id);
  });
  return sessionOf(record);
}

function alreadyExists(id: string): CdshError {
  return new CdshError(
    `session ${printable(id)} already exists.\n` +
      `Choose another id, or forget it with \`cdsh session close --session ${suggestedWord(id)}\`.`,
  );
}

/** Forgets a session, its history and its guard. */
export function closeSession(id: string): void {
  const folder = sessionFolder(id);
  const close = (): void => {
    const record = recordToClose(id);
    if (record === null) removeTombstone(id);
    else if (record !== "closed alias") writeTombstone(record, "closed");
    deleteSessionFolder(folder, { preservesGuard: false });
  };
  if (stat(folder) || stat(tombstoneFile(folder))) withSessionLock(folder, close);
}

/** Null when the record cannot be read. An alias that is closed already keeps its tombstone. */
function recordToClose(id: string): SessionRecord | "closed alias" | null {
  try {
    return readRecord(id);
  } catch (error) {
    return error instanceof ClosedAlias ? "closed alias" : null;
  }
}

export interface ListedSession {
  session: Session;
  /** The id's own record, which for an alias is not `session.record`. */
  own: SessionRecord;
  usedAt: number;
}

/** Most recently used first. Sessions that cannot be read are reported to `onFault` and left out. */
export function listSessions(onFault: (error: unknown) => void = () => {}): ListedSession[] {
  const root = sessionsDirectory();
  const listed: ListedSession[] = [];
  for (const name of namesIn(root)) {
    try {
      const entry = readListed(`${root}/${name}`);
      if (entry) listed.push(entry);
    } catch (error) {
      onFault(error);
    }
  }
  return listed.sort((a, b) => b.usedAt - a.usedAt);
}

export function readListed(folder: string): ListedSession | null {
  const path = `${folder}/${FILES.record}`;
  const stored = readRecordFile(path);
  if (stored === null) return null;
  const own = stat(`${folder}/${FILES.inbox}`) ? (readRecord(stored.id) ?? stored) : stored;
  return { session: sessionOf(own), own, usedAt: stat(path)?.mtimeMs ?? 0 };
}

/** The ids that share each session's directory. Those that cannot be read are left out. */
export function aliasesByOwner(): Map<string | null, SessionRecord[]> {
  const root = sessionsDirectory();
  const aliases = namesIn(root).flatMap((name) => {
    const record = attempt(() => readRecordFile(`${root}/${name}/${FILES.record}`));
    return record?.aliasOf ? [record] : [];
  });
  return Map.groupBy(aliases, ({ aliasOf }) => aliasOf);
}
