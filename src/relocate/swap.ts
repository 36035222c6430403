import fs from "node:fs";
import { dirname } from "node:path";
import { exists, makeParents, moveEntry, removeTree, syncDirectory, type UndoList } from "./file-tree.ts";
import { type Journal, removeJournal } from "./journal.ts";

// Swaps a conversation's files for their staged copies.
// Every original leaves the host's tree before any copy enters it, so the host never sees a conversation twice.

// Where a transfer's copy waits in the staging folder, and where its original is set aside (retired).
export const stagedPath = ({ staging }: Journal, index: number): string => `${staging}/new-${index}`;
export const retiredPath = ({ staging }: Journal, index: number): string => `${staging}/old-${index}`;

export function retireOriginals(journal: Journal): void {
  for (const [index, { from }] of journal.transfers.entries()) moveEntry(from, retiredPath(journal, index));
}

/** Puts the originals back, and forgets the relocation. */
export function abandon(journal: Journal): void {
  for (const [index, { from }] of journal.transfers.entries()) {
    if (exists(retiredPath(journal, index))) moveEntry(retiredPath(journal, index), from);
  }
  discardStaging(journal);
  removeJournal(journal.id);
}

/** Whether the copy of the conversation (transfer 0) is in place. From then on, the host may have added to it. */
export function hasPlacedCopy(journal: Journal): boolean {
  return exists(retiredPath(journal, 0)) && !exists(stagedPath(journal, 0));
}

export function placeCopies(journal: Journal, undo: UndoList): void {
  for (const [index, { to }] of journal.transfers.entries()) {
    const staged = stagedPath(journal, index);
    if (!exists(staged)) continue;
    makeParents(to, undo);
    undo.push(() => exists(staged) || moveEntry(to, staged));
    moveEntry(staged, to);
  }
}

/** The folder is renamed first, so that a half-removed folder is never read as the state of a relocation. */
export function discardStaging({ staging }: Journal): void {
  if (staging === null) return;
  const spent = `${staging}.spent`;
  removeTree(spent);
  if (!exists(staging)) return;
  fs.renameSync(staging, spent);
  syncDirectory(dirname(staging));
  removeTree(spent);
}
