import { writeAtomically } from "../../system/atomic.ts";
import { attempt } from "../../system/errors.ts";
import { linkTarget, readText, removeFile, stat } from "../../system/files.ts";
import { firstNamesIn } from "../../system/native-files.ts";
import { parseMove } from "../move/rules.ts";
import { sessionFile } from "./locations.ts";
import type { Move } from "./record.ts";

// A guarded command cannot write the session's record. It leaves each move as a file in a folder that it can write, the
// session's inbox, for the next reader to apply.

export interface InboxEntry {
  name: string;
  /** Null for anything that is not a move. */
  move: Move | null;
  at: number;
}

const ENTRY_LIMIT = 1000;
const SIZE_LIMIT = 1 << 16;

export function postToInbox(id: string, move: Move): void {
  const inbox = sessionFile(id, "inbox");
  if (firstNamesIn(inbox, ENTRY_LIMIT).length >= ENTRY_LIMIT)
    throw new Error(`one command made over ${ENTRY_LIMIT} moves`);
  writeAtomically(`${inbox}/${move.id}`, JSON.stringify(move));
}

/** Oldest first. */
export function readInbox(id: string): InboxEntry[] {
  const inbox = sessionFile(id, "inbox");
  const names = firstNamesIn(inbox, 2 * ENTRY_LIMIT).filter((name) => !name.startsWith("."));
  return names.sort().map((name) => readEntry(inbox, name));
}

function readEntry(inbox: string, name: string): InboxEntry {
  const path = `${inbox}/${name}`;
  const stats = linkTarget(path) === null ? stat(path) : null;
  const text = stats?.isFile() ? attempt(() => readText(path, SIZE_LIMIT)) : null;
  return { name, move: text === null ? null : parseMove(text), at: Math.min(stats?.mtimeMs ?? 0, Date.now()) };
}

/** Removes the entries. One that stays does no harm: it is not a move, or the record lists it as applied. */
export function removeFromInbox(id: string, entries: InboxEntry[]): void {
  // Not recursive: a command could swap a directory for a link while it is walked.
  for (const { name } of entries) removeFile(`${sessionFile(id, "inbox")}/${name}`);
}
