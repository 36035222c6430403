import fs from "node:fs";
import { dirname } from "node:path";
import { makePrivateDirectory } from "../system/atomic.ts";
import { CdshError } from "../system/errors.ts";
import { stat } from "../system/files.ts";
import { linkOrCopy } from "../system/hard-links.ts";
import { printable } from "../system/text.ts";

// The file operations of a relocation. What they change is synced, so that it can be recovered after a crash.

const OWNER_ALL = 0o700;

/** For rolling back: each step of a relocation pushes a function that reverses it. */
export type UndoList = (() => void)[];

/** A broken link exists too. */
export function exists(path: string): boolean {
  return fs.lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

/** Returns a string that changes when anything in a file or folder is written, added or removed. */
export function fingerprint(path: string): string {
  const stats = fs.lstatSync(path);
  if (!stats.isDirectory()) return `${stats.ino}:${stats.size}:${stats.mtimeMs}`;
  const entries = (): string[] =>
    fs
      .readdirSync(path)
      .sort()
      .flatMap((name) => [name, fingerprint(`${path}/${name}`)]);
  return JSON.stringify(withAccess(path, entries));
}

/** Flushes a folder's entries to disk. Given a file, it flushes the content. */
export function syncDirectory(path: string): void {
  const descriptor = fs.openSync(path, "r");
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** A hard link costs no space, and keeps the inode that a lock is held on. */
export function linkOrCopySynced(from: string, to: string): void {
  if (linkOrCopy(from, to) === "copied") syncDirectory(to);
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

/** Gives a folder's owner full permissions while `work` runs. `pathAfter` is the new path if `work` moves it. */
function withAccess<Result>(path: string, work: () => Result, pathAfter: string = path): Result {
  const stats = fs.lstatSync(path);
  if (!stats.isDirectory() || (stats.mode & OWNER_ALL) === OWNER_ALL) return work();
  fs.chmodSync(path, stats.mode | OWNER_ALL);
  try {
    return work();
  } finally {
    fs.chmodSync(fs.existsSync(pathAfter) ? pathAfter : path, stats.mode & 0o7777);
  }
}

/** Removes a file or a folder, even one whose owner may not write it. */
export function removeTree(path: string): void {
  const grantAccess = (each: string): void => {
    const stats = fs.lstatSync(each, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) return;
    if ((stats.mode & OWNER_ALL) !== OWNER_ALL) fs.chmodSync(each, OWNER_ALL);
    for (const name of fs.readdirSync(each)) grantAccess(`${each}/${name}`);
  };
  grantAccess(path);
  fs.rmSync(path, { recursive: true, force: true });
}
