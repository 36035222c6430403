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
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { errorCode, succeeds } from "./errors.ts";
import { removeFile, stat } from "./files.ts";
import { firstNamesIn } from "./native-files.ts";

/** A temporary file that is older than this was left by a killed writer. */
const MAX_WRITE_MS = 60_000;
const MAX_NAMES_CHECKED = 1000;

export interface WriteOptions {
  mode?: number;
  /** Fail with EEXIST instead of replacing a file that is there. */
  exclusive?: boolean;
  /** With `none`, the file is not synced, so a crash of the machine can leave it empty. */
  durability?: "sync" | "none";
  /** With `make`, missing folders are made, private to the user. */
  parents?: "require" | "make";
  /** Where the file is written before it is renamed, on the same mount. By default that is its own folder. */
  temporaryFolder?: string;
}

type Content = string | Uint8Array;

/** Writes a temporary file and renames it, so that a reader sees the old content or the new, never a part. */
export function writeAtomically(path: string, content: Content | Generator<Content>, options: WriteOptions = {}): void {
  const temporary = temporaryIn(options.temporaryFolder ?? dirname(path));
  const inFolder = options.parents === "make" ? withFolderOf : <Result>(_: string, write: () => Result) => write();
  const descriptor = inFolder(temporary, () => openSync(temporary, "wx", 0o600));
  try {
    chownToOwner(temporary, path);
    fchmodSync(descriptor, options.mode ?? 0o600);
    const pieces = typeof content === "string" || content instanceof Uint8Array ? [content] : content;
    for (const piece of pieces) writeFileSync(descriptor, piece);
    if (options.durability !== "none") fsyncSync(descriptor);
    inFolder(path, () => (options.exclusive ? linkSync : renameSync)(temporary, path));
    if (options.exclusive) removeFile(temporary);
  } catch (error) {
    removeFile(temporary);
    throw error;
  } finally {
    closeSync(descriptor);
  }
}

function temporaryIn(folder: string): string {
  return `${folder}/.${uniqueName()}.tmp`;
}

/** Removes what killed writers left in a directory. */
export function removeLeftovers(directory: string): void {
  for (const name of firstNamesIn(directory, MAX_NAMES_CHECKED)) {
    const path = `${directory}/${name}`;
    const stats = /^\..*\.tmp$/s.test(name) ? stat(path) : null;
    if (stats?.isFile() && Date.now() - stats.mtimeMs > MAX_WRITE_MS) removeFile(path);
  }
}

export function linkAtomically(path: string, target: string): void {
  const temporary = temporaryIn(dirname(path));
  symlinkSync(target, temporary);
  chownToOwner(temporary);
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

export function makeDirectory(path: string): void {
  const missing = missingDirectories(path);
  mkdirSync(path, { recursive: true });
  for (const made of missing) chownToOwner(made);
}

/** What `makeDirectory` would make, outermost first. */
export function missingDirectories(path: string): string[] {
  return stat(path) || path === dirname(path) ? [] : [...missingDirectories(dirname(path)), path];
}

/** Returns the descriptor of a private file, made if need be. */
export function openToAppend(path: string): number {
  const isNew = stat(path) === null;
  const descriptor = withPrivateUmask(() => openSync(path, "a"));
  if (isNew) chownToOwner(path);
  return descriptor;
}

/** A name that no other process makes, and that sorts by time. A process id will not do: sandboxes repeat them. */
export function uniqueName(): string {
  const microseconds = Math.floor((performance.timeOrigin + performance.now()) * 1000);
  return `${microseconds.toString(36)}-${Math.random().toString(36).slice(2, 10)}`;
}

/**
 * Under `sudo`, gives a new file to whoever owns the file that it `replaces`, or else its folder. A file left to root
 * would make the user's next call fail.
 */
export function chownToOwner(made: string, replaces: string = made): void {
  if (process.geteuid?.() !== 0) return;
  const replaced = replaces === made ? undefined : lstatSync(replaces, { throwIfNoEntry: false });
  const { uid, gid } = replaced ?? statSync(dirname(made));
  // Root in a container, or on a network mount, may not give files away.
  if (uid !== 0 || replaced) succeeds(() => lchownSync(made, uid, gid));
}

/** Runs `work` with umask 077. The umask that cdsh inherits could make its own files public or unreadable. */
function withPrivateUmask<Result>(work: () => Result): Result {
  const umask = process.umask(0o077);
  try {
    return work();
  } finally {
    process.umask(umask);
  }
}
