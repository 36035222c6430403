import fs from "node:fs";
import { dirname } from "node:path";
import { makePrivateDirectory } from "../system/atomic.ts";
import { CdshError, errorCode } from "../system/errors.ts";
import { stat } from "../system/files.ts";
import { printable } from "../system/text.ts";

// The file operations of a relocation. What they change is synced, so that a crash leaves a state that can be read.

const OWNER_ALL = 0o700;
const NO_HARD_LINKS = ["EPERM", "ENOTSUP", "EOPNOTSUPP", "EMLINK"];

/** Each step adds the way to take it back. */
export type UndoList = (() => void)[];

/** A broken link exists too. */
export function exists(path: string): boolean {
  return fs.lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

/** Changes when anything in a file or folder is written, added or removed. */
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
  try {
    fs.linkSync(from, to);
  } catch (error) {
    if (!NO_HARD_LINKS.includes(errorCode(error) ?? "")) throw error;
    fs.copyFileSync(from, to, fs.constants.COPYFILE_EXCL);
    syncDirectory(to);
  }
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

/** Opens up a folder that its owner may not read or write, for as long as `work` takes. `after` is where it is then. */
function withAccess<Result>(path: string, work: () => Result, after: string = path): Result {
  const stats = fs.lstatSync(path);
  if (!stats.isDirectory() || (stats.mode & OWNER_ALL) === OWNER_ALL) return work();
  fs.chmodSync(path, stats.mode | OWNER_ALL);
  try {
    return work();
  } finally {
    fs.chmodSync(fs.existsSync(after) ? after : path, stats.mode & 0o7777);
  }
}

/** Removes a file or a folder, even one whose owner may not write it. */
export function removeTree(path: string): void {
  const open = (each: string): void => {
    const stats = fs.lstatSync(each, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) return;
    if ((stats.mode & OWNER_ALL) !== OWNER_ALL) fs.chmodSync(each, OWNER_ALL);
    for (const name of fs.readdirSync(each)) open(`${each}/${name}`);
  };
  open(path);
  fs.rmSync(path, { recursive: true, force: true });
}
