import { CdshError, swallow } from "../system/errors.ts";
import { stat } from "../system/files.ts";
import { fileId } from "../system/native-files.ts";
import { printable, suggestedWord } from "../system/text.ts";
import { markPresent } from "./activity/presence.ts";
import { runOf } from "./calling-process.ts";
import { callerDirectory, existingDirectory, fromCaller } from "./directory.ts";
import { ifWritable } from "./store/errors.ts";
import { sessionFile } from "./store/locations.ts";
import { pruneIfDue } from "./store/prune.ts";
import { newRecord, type SessionRecord } from "./store/record.ts";
import { applyInbox, createRecord, markUsed, readRecord, updateRecord } from "./store/store.ts";
import type { Opening, Session } from "./types.ts";

// Finds a session by its id, or records it on first use.

export function isAlias(session: Session): boolean {
  return session.id !== session.record.id;
}

export function findSession(id: string): Session | null {
  const record = readRecord(id);
  return record && sessionOf(record);
}

export function sessionOf(own: SessionRecord): Session {
  const record = own.aliasOf === null ? own : readRecord(own.aliasOf);
  if (record) return { id: own.id, host: own.host, record };
  throw new CdshError(
    `${printable(own.id)} is an alias of ${printable(own.aliasOf ?? "")}, which has been closed.\n` +
      `Run \`cdsh session close --session ${suggestedWord(own.id)}\`, or open that session again.`,
  );
}

/** The session, recorded now if it is new. Where state cannot be written it lives for this call only. */
export function openSession(opening: Opening): Session {
  const found = findSession(opening.id);
  if (found) return found;
  const record = firstRecord(opening);
  try {
    if (!createRecord(record)) return findSession(opening.id) ?? sessionOf(record);
    pruneIfDue();
  } catch (error) {
    // Commands still run; a `cd` will say that it was not saved.
    swallow(error);
  }
  return sessionOf(record);
}

/** The session as it is, or as it would be opened. Looking records nothing, so it cannot fix a workspace. */
export function peekSession(opening: Opening): Session {
  return findSession(opening.id) ?? sessionOf(firstRecord(opening));
}

/** The record that a new session starts with. Nothing is stored. */
export function firstRecord({ id, host, workspace, owner }: Opening): SessionRecord {
  const run = runOf(id);
  const named = workspace ?? (process.env.CDSH_WORKSPACE || run?.workspace);
  const cwd = callerDirectory();
  // A name that is not UTF-8 cannot be stored, and gets its own error. A deleted directory is reported later.
  const isUtf8 = !cwd.includes("\ufffd");
  let directory = cwd;
  if (named !== undefined) directory = existingDirectory(fromCaller(named));
  else if (!isUtf8) directory = existingDirectory(".");
  return {
    ...newRecord(id, host, directory),
    workspaceIdentity: fileId(directory),
    owner: owner ?? run?.owner,
  };
}

/**
 * A session for a call that may run although the record is damaged. A guarded `cd` could not replace that record, so
 * under a guard it is replaced here, by one that is marked as lost and so still refuses every other call.
 */
export function placeholderSession(opening: Opening): Session {
  const fresh = (): SessionRecord => ({ ...firstRecord(opening), lost: "damaged" });
  const isGuarded = stat(sessionFile(opening.id, "guard")) !== null;
  const stored = isGuarded && ifWritable(() => updateRecord(opening.id, (record) => ({ ...record }), { fresh }));
  return sessionOf(stored || firstRecord(opening));
}

/**
 * Notes that a session has run a command or a tool, which saves it from pruning. True when it has just arrived in a
 * checkout.
 */
export function useSession(session: Session): boolean {
  applyInbox(session.record.id);
  markUsed(session.id);
  if (isAlias(session)) markUsed(session.record.id);
  return markPresent(session.record);
}
