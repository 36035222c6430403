import {
  closeSync,
  fchmodSync,
  fsyncSync,
  lchownSync,
  linkSync,
  lstatSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname } from "node:path";
import { errorCode } from "./errors.ts";
import { stat } from "./files.ts";
import { cString, libc } from "./libc.ts";
import { firstNamesIn } from "./native-files.ts";

const LONGEST_WRITE_MS = 60_000;
const LEFTOVER_LIMIT = 1000;

export interface WriteOptions {
  mode?: number;
  /** Fail with EEXIST instead of replacing a file that is there. */
  exclusive?: boolean;
}

/** Write, sync, rename: a reader or a crash sees the old content or the new, never a part. */
export function writeAtomically(path: string, content: string | Uint8Array, options: WriteOptions = {}): void {
  const temporary = `${dirname(path)}/.${basename(path)}.${uniqueName()}.tmp`;
  const descriptor = openSync(temporary, "wx", 0o600);
  try {
    leaveToOwner(temporary, path);
    fchmodSync(descriptor, options.mode ?? 0o600);
    writeFileSync(descriptor, content);
    fsyncSync(descriptor);
    if (options.exclusive) linkSync(temporary, path);
    else renameSync(temporary, path);
  } finally {
    closeSync(descriptor);
    rmSync(temporary, { force: true });
  }
}

/** Removes what killed writers left in a directory. */
export function removeLeftovers(directory: string): void {
  for (const name of firstNamesIn(directory, LEFTOVER_LIMIT)) {
    const path = `${directory}/${name}`;
    const stats = /^\..*\.tmp$/s.test(name) ? stat(path) : null;
    if (stats?.isFile() && Date.now() - stats.mtimeMs > LONGEST_WRITE_MS) libc.unlink(cString(path));
  }
}

export function linkAtomically(path: string, target: string): void {
  const temporary = `${dirname(path)}/.${basename(path)}.${uniqueName()}.tmp`;
  symlinkSync(target, temporary);
  leaveToOwner(temporary);
  renameSync(temporary, path);
}

export function makePrivateDirectory(path: string): void {
  withPrivateUmask(() => makeDirectory(path));
}

/** Runs `write`, making the folder of `path` if that turns out to be missing. Another process may be making it too. */
export function withFolderOf<Result>(path: string, write: () => Result): Result {
  try {
    return write();
  } catch (error) {
    if (errorCode(error) !== "ENOENT") throw error;
    makePrivateDirectory(dirname(path));
    return write();
  }
}

/** With its parents. */
export function makeDirectory(path: string): void {
  const missing = missingDirectories(path);
  mkdirSync(path, { recursive: true });
  for (const made of missing) leaveToOwner(made);
}

/** What `makeDirectory` would make, outermost first. */
export function missingDirectories(path: string): string[] {
  return stat(path) || path === dirname(path) ? [] : [...missingDirectories(dirname(path)), path];
}

/** Returns the descriptor of a private file, made if need be. */
export function openToAppend(path: string): number {
  const isNew = stat(path) === null;
  const descriptor = withPrivateUmask(() => openSync(path, "a"));
  if (isNew) leaveToOwner(path);
  return descriptor;
}

/** Sorts by time. A process id would not do: inside a sandbox every call has the same one. */
export function uniqueName(): string {
  const microseconds = Math.floor((performance.timeOrigin + performance.now()) * 1000);
  return `${microseconds.toString(36)}-${Math.random().toString(36).slice(2, 10)}`;
}

/** Run by root, gives what was just made to whoever owns the file that it `replaces`, or else its folder. */
export function leaveToOwner(made: string, replaces: string = made): void {
  if (process.geteuid?.() !== 0) return;
  const replaced = replaces === made ? undefined : lstatSync(replaces, { throwIfNoEntry: false });
  const { uid, gid } = replaced ?? statSync(dirname(made));
  try {
    if (uid !== 0 || replaced) lchownSync(made, uid, gid);
  } catch {
    // Root in a container, or on a network mount, may not give files away.
  }
}

/** cdsh is also started by commands that have set a umask, which must not take our files away from us. */
export function withPrivateUmask<Result>(work: () => Result): Result {
  const umask = process.umask(0o077);
  try {
    return work();
  } finally {
    process.umask(umask);
  }
}
