import {
  accessSync,
  closeSync,
  constants,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  type Stats,
  statSync,
  unlinkSync,
} from "node:fs";
import { attempt, CdshError, errorCode, isMissing, succeeds } from "./errors.ts";

// Calls of `node:fs` for paths that may well be missing or out of reach.

/** A file's text, or null when there is no such file. Unlike `readFileSync`, it has a limit and never waits on a FIFO. */
export function readText(path: string, limit: number = 1 << 20): string | null {
  let descriptor: number;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  } catch (error) {
    if (isMissing(error)) return null;
    throw error;
  }
  try {
    return readToEnd(descriptor, path, limit).toString();
  } finally {
    closeSync(descriptor);
  }
}

export function readToEnd(descriptor: number, name: string, limit: number): Buffer {
  let buffer = Buffer.allocUnsafe(4096);
  let length = 0;
  for (;;) {
    if (length > limit) throw new CdshError(`${name} is larger than the limit of ${limit} bytes`);
    if (length === buffer.length) buffer = Buffer.concat([buffer], Math.min(length * 4, limit + 1));
    try {
      const count = readSync(descriptor, buffer, length, buffer.length - length, null);
      if (count === 0) return buffer.subarray(0, length);
      length += count;
    } catch (error) {
      // A host may hand over a non-blocking pipe before it has written to it.
      if (errorCode(error) !== "EAGAIN" || descriptor !== 0) throw Object.assign(error as Error, { path: name });
      Bun.sleepSync(1);
    }
  }
}

/** Follows links. Null when the path cannot be reached. */
export function stat(path: string): Stats | null {
  return attempt(() => statSync(path, { throwIfNoEntry: false })) ?? null;
}

export function isDirectory(path: string): boolean {
  return stat(path)?.isDirectory() === true;
}

export function isFile(path: string): boolean {
  return stat(path)?.isFile() === true;
}

export function isExecutable(path: string): boolean {
  return stat(path) !== null && succeeds(() => accessSync(path, constants.X_OK));
}

/** Null when the path is no symbolic link. */
export function linkTarget(path: string): string | null {
  return attempt(() => (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : null));
}

/** The names in a directory; none when it cannot be read. */
export function namesIn(directory: string): string[] {
  return attempt(() => readdirSync(directory)) ?? [];
}

/** Removes a file or a link, if that is possible. */
export function removeFile(path: string | Buffer): void {
  succeeds(() => lstatSync(path, { throwIfNoEntry: false }) && unlinkSync(path));
}

const DEFAULT_PATH = "/usr/local/bin:/usr/bin:/bin";

/** The first executable file called `name` that `accepts` agrees to. A name with a slash is not searched for. */
export function findProgram(
  name: string,
  path: string | undefined,
  accepts: (candidate: string) => boolean = () => true,
): string | null {
  const candidates = name.includes("/")
    ? [name]
    : (path ?? DEFAULT_PATH).split(":").map((folder) => `${folder || "."}/${name}`);
  return candidates.find((file) => isFile(file) && isExecutable(file) && accepts(file)) ?? null;
}
