import fs from "node:fs";
import { dirname } from "node:path";
import { makePrivateDirectory, writeAtomically } from "../system/atomic.ts";
import { CdshError } from "../system/errors.ts";
import { stat } from "../system/files.ts";
import { mountOf, realPath } from "../system/native-files.ts";
import { printable } from "../system/text.ts";
import { readForEditing } from "../system/user-files.ts";
import type { Journal } from "./journal.ts";
import { removeJournal } from "./journal.ts";
import { linkOrCopy, removeTree, syncDirectory, withAccess } from "./stage.ts";
import type { TextEdit } from "./storage.ts";

// Every original leaves the host's tree before any copy enters it, so the host never sees a conversation twice.

/** Each step adds the way to take it back. */
export type UndoList = (() => void)[];

export const stagedPath = ({ staging }: Journal, index: number): string => `${staging}/new-${index}`;
export const retiredPath = ({ staging }: Journal, index: number): string => `${staging}/old-${index}`;

export function exists(path: string): boolean {
  return fs.lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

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

/** From here on the host may have added to the new copy, so an interrupted relocation can only be finished. */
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

/** The file's text before and after. Throws when the host's storage refuses it. */
export function tryEdit({ path, apply }: TextEdit): [before: string | null, after: string | null] {
  let before: string | null;
  try {
    before = readForEditing(path);
  } catch (error) {
    throw new CdshError(`cannot read ${printable(path)}: ${error}`);
  }
  return [before, apply(before)];
}

/** Each is one atomic write. With a `staging` folder, the originals are kept there for `undo`. */
export function applyEdits(edits: TextEdit[], staging: string | null = null, undo: UndoList = []): void {
  for (const [index, edit] of edits.entries()) {
    const [before, after] = tryEdit(edit);
    if (before === after) continue;
    const path = realPath(edit.path) ?? edit.path;
    const stats = fs.statSync(path, { throwIfNoEntry: false });
    const mode = (stats?.mode ?? 0o600) & 0o7777;
    if (before === null) {
      makeParents(path, undo);
      undo.push(() => fs.rmSync(path, { force: true }));
    } else if (staging !== null)
      undo.push(keepOriginal(path, `${staging}/edit-${index}`, () => writeAtomically(path, before, { mode })));
    if (after === null) fs.rmSync(path);
    else writeAtomically(path, after, { mode });
    syncDirectory(dirname(path));
  }
}

/** It is renamed first, so that a half-removed folder is never read as the state of a relocation. */
export function discardStaging({ staging }: Journal): void {
  if (staging === null) return;
  const spent = `${staging}.spent`;
  removeTree(spent);
  if (!exists(staging)) return;
  fs.renameSync(staging, spent);
  syncDirectory(dirname(staging));
  removeTree(spent);
}

/** Putting a link back needs no free space. `rewrite` is for a file on another file system. */
function keepOriginal(path: string, kept: string, rewrite: () => void): () => void {
  if (mountOf(path) !== mountOf(dirname(kept))) return rewrite;
  fs.rmSync(kept, { force: true });
  linkOrCopy(path, kept);
  return () => fs.renameSync(kept, path);
}

export function moveEntry(from: string, to: string): void {
  if (exists(to)) throw new CdshError(`${printable(to)} is in the way`);
  // Renaming a folder into another writes its `..`.
  withAccess(from, () => fs.renameSync(from, to), to);
  for (const path of [to, from]) syncDirectory(dirname(path));
}

export function makeParents(path: string, undo: UndoList): void {
  const parent = dirname(path);
  if (exists(parent)) return;
  makeParents(parent, undo);
  makePrivateDirectory(parent);
  undo.push(() => stat(parent) && fs.readdirSync(parent).length === 0 && fs.rmdirSync(parent));
  syncDirectory(dirname(parent));
}
