import fs from "node:fs";
import { readRecord } from "../session/store.ts";
import { makePrivateDirectory } from "../system/atomic.ts";
import { CdshError, errorMessage } from "../system/errors.ts";
import { printable } from "../system/text.ts";
import { type Journal, removeJournal, writeJournal } from "./journal.ts";
import { relocateRecords } from "./records.ts";
import { fingerprint, type OnProgress, stage, syncDirectory } from "./stage.ts";
import type { Storage, Transfer } from "./storage.ts";
import {
  applyEdits,
  discardStaging,
  exists,
  hasPlacedCopy,
  placeCopies,
  restoreOriginals,
  retiredPath,
  retireOriginals,
  stagedPath,
  type UndoList,
} from "./swap.ts";

// Call these with the move lock held.

export interface Work {
  journal: Journal;
  /** Null when the host has nothing stored. */
  storage: Storage | null;
  /** The host's plugin holds the conversation still, and makes the storage's edits itself. */
  live: boolean;
  /** The caller makes the storage's edits, for many moves at once, and then removes their journals. */
  defersEdits?: boolean;
}

/** Does the whole move, or throws with everything as it was. */
export async function runRelocation(work: Work, transfers: Transfer[], onProgress: OnProgress): Promise<void> {
  const { journal, storage, live } = work;
  const undo: UndoList = [];
  try {
    const before = transfers.map(({ from }) => fingerprint(from));
    writeJournal(journal);
    if (journal.staging) {
      fs.mkdirSync(journal.staging, { mode: 0o700 });
      await stage(transfers, (index) => stagedPath(journal, index), onProgress);
      syncDirectory(journal.staging);
    }
    // Copying takes time, in which the host may have been started.
    const user = live ? null : storage?.inUse(journal);
    if (user) throw new CdshError(user);
    retireOriginals(journal);
    const changed = transfers.find((_, index) => fingerprint(retiredPath(journal, index)) !== before[index]);
    if (changed) throw new CdshError(`${printable(changed.from)} was written to during the move`);
    complete(work, undo);
  } catch (error) {
    rollBack(journal, undo, error);
    throw error;
  }
  try {
    tidy(work);
  } catch {
    // The move is done. Its journal stays, so the next recovery removes the rest.
  }
}

/** Finishes or undoes an interrupted move. Throws, and keeps the journal, when neither is safe now. */
export async function resumeRelocation(work: Work): Promise<"finished" | "undone"> {
  const { journal, storage, live } = work;
  if (!(await isPastReturn(work))) {
    abandon(journal);
    return "undone";
  }
  const user = live ? null : storage?.inUse(journal);
  if (user) throw new CdshError(`${user}.\nClose it, and run \`cdsh relocate\` again.`);
  if (journal.staging) makePrivateDirectory(journal.staging);
  complete(work, []);
  tidy(work);
  return "finished";
}

async function isPastReturn({ journal, storage }: Work): Promise<boolean> {
  if (storage === null) return readRecord(journal.id)?.workspace === journal.to;
  if (hasPlacedCopy(journal)) return true;
  if (exists(stagedPath(journal, 0))) return false;
  return (await storage.locate(journal.id, journal.to)) === journal.to;
}

function complete({ journal, storage, live, defersEdits }: Work, undo: UndoList): void {
  placeCopies(journal, undo);
  if (storage?.edits && !live && !defersEdits) applyEdits(storage.edits([journal]), journal.staging, undo);
  if (storage?.commit) undo.push(storage.commit(journal));
  relocateRecords(journal, undo);
}

function tidy({ journal, storage, live, defersEdits }: Work): void {
  discardStaging(journal);
  // Until the plugin says that it has made the edits, they are owed.
  if (!((live || defersEdits) && storage?.edits)) removeJournal(journal.id);
}

/** In reverse, so that an interruption leaves a state that the move itself passed through. */
function rollBack(journal: Journal, undo: UndoList, cause: unknown): void {
  try {
    for (const step of undo.reverse()) step();
    abandon(journal);
  } catch (error) {
    throw new CdshError(
      `${errorMessage(cause)}\nUndoing the move failed too: ${errorMessage(error)}\n` +
        "Nothing is lost. Once that is put right, `cdsh relocate` finishes or undoes it.",
    );
  }
}

function abandon(journal: Journal): void {
  restoreOriginals(journal);
  discardStaging(journal);
  removeJournal(journal.id);
}
