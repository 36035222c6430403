import fs from "node:fs";
import { dirname } from "node:path";
import { writeAtomically } from "../system/atomic.ts";
import { CdshError } from "../system/errors.ts";
import { mountOf, realPathOrGiven } from "../system/native-files.ts";
import { printable } from "../system/text.ts";
import { readForEditing } from "../system/user-files.ts";
import { linkOrCopySynced, makeParents, syncDirectory, type UndoList } from "./file-tree.ts";
import type { TextEdit } from "./storage.ts";

// Edits of a host's small text files, such as its list of conversations.

/** Returns the file's text before and after the edit, and writes nothing. Throws when `apply` refuses the text. */
export function previewEdit({ path, apply }: TextEdit): [before: string | null, after: string | null] {
  let before: string | null;
  try {
    before = readForEditing(path);
  } catch (error) {
    throw new CdshError(`cannot read ${printable(path)}: ${error}`);
  }
  return [before, apply(before)];
}

/** Each edit is one atomic write. With a `staging` folder, the originals are backed up there for `undo`. */
export function applyEdits(edits: TextEdit[], staging: string | null = null, undo: UndoList = []): void {
  for (const [index, edit] of edits.entries()) {
    const [before, after] = previewEdit(edit);
    if (before === after) continue;
    const path = realPathOrGiven(edit.path);
    const stats = fs.statSync(path, { throwIfNoEntry: false });
    const mode = (stats?.mode ?? 0o600) & 0o7777;
    if (before === null) {
      makeParents(path, undo);
      undo.push(() => fs.rmSync(path, { force: true }));
    } else if (staging !== null)
      undo.push(backUpOriginal(path, `${staging}/edit-${index}`, () => writeAtomically(path, before, { mode })));
    if (after === null) fs.rmSync(path);
    else writeAtomically(path, after, { mode });
    syncDirectory(dirname(path));
  }
}

/**
 * Backs up a file, and returns a function that restores it. The backup is a hard link, so restoring needs no free
 * space. A file on another file system cannot be linked, and is restored by `rewrite`.
 */
function backUpOriginal(path: string, backup: string, rewrite: () => void): () => void {
  if (mountOf(path) !== mountOf(dirname(backup))) return rewrite;
  fs.rmSync(backup, { force: true });
  linkOrCopySynced(path, backup);
  return () => fs.renameSync(backup, path);
}
