import { unlinkSync } from "node:fs";
import { writeAtomically } from "../system/atomic.ts";
import { linkTarget, readText, stat } from "../system/files.ts";
import { firstNamesIn } from "../system/native-files.ts";
import { sessionFile } from "./locations.ts";
import { type Move, parseMove } from "./move-rules.ts";

// A guarded command cannot write the record. It leaves each move in its inbox, for the next reader to apply.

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
  try {
    const text = stats?.isFile() ? readText(path, SIZE_LIMIT) : null;
    return { name, move: text === null ? null : parseMove(text), at: Math.min(stats?.mtimeMs ?? 0, Date.now()) };
  } catch {
    return { name, move: null, at: 0 };
  }
}

export function removeFromInbox(id: string, entries: InboxEntry[]): void {
  for (const { name } of entries) {
    try {
      // Not recursive: a command could swap a directory for a link while it is walked.
      unlinkSync(`${sessionFile(id, "inbox")}/${name}`);
    } catch {
      // What stays is not a move, or is listed as settled in the record.
    }
  }
}
