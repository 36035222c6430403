import type * as NodeFs from "node:fs";
import { CdshError, errorCode, systemError } from "./errors.ts";
import { cString, EAGAIN, EINTR, ENOENT, ENOTDIR, errno, isLinux, libc, O_CLOEXEC, O_NONBLOCK } from "./libc.ts";

export interface Stat {
  kind: "file" | "directory" | "other";
  size: number;
  modifiedAt: number;
  /** Tells a replaced file from the original. The birth time is in it because inode numbers are reused at once. */
  identity: string;
}

const AT_FDCWD = -100;
const STATX_BASIC_AND_BIRTH = 0xfff;
const STATX_BIRTH = 0x800;
const STATX_MOUNT = 0x1000;
const X_OK = 1;

const scratch = Buffer.allocUnsafe(8192);
const fields = new DataView(scratch.buffer, scratch.byteOffset, scratch.length);

/** A file's text, or null when there is no such file. It never waits on a FIFO. */
export function readText(path: string, limit: number = 1 << 20): string | null {
  const descriptor = libc.open(cString(path), O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) {
    const number = errno();
    if (number === ENOENT || number === ENOTDIR) return null;
    throw systemError(path, number);
  }
  try {
    return readToEnd(descriptor, path, limit).toString();
  } finally {
    libc.close(descriptor);
  }
}

export function readToEnd(descriptor: number, name: string, limit: number): Buffer {
  let buffer = Buffer.allocUnsafe(4096);
  let length = 0;
  for (;;) {
    if (length > limit) throw new CdshError(`${name} is larger than the limit of ${limit} bytes`);
    if (length === buffer.length) buffer = Buffer.concat([buffer], Math.min(length * 4, limit + 1));
    const count = Number(libc.read(descriptor, buffer.subarray(length), buffer.length - length));
    if (count === 0) return buffer.subarray(0, length);
    if (count > 0) length += count;
    // A host may hand over a non-blocking pipe before it has written to it.
    else if (errno() === EAGAIN && descriptor === 0) Bun.sleepSync(1);
    else if (errno() !== EINTR) throw systemError(name);
  }
}

/** Follows links. Null when the path cannot be reached. */
export function stat(path: string): Stat | null {
  if (!isLinux) return portableStat(path);
  if (libc.statx(AT_FDCWD, cString(path), 0, STATX_BASIC_AND_BIRTH, scratch) !== 0) return null;
  const number = (offset: number): number =>
    fields.getUint32(offset, true) + fields.getUint32(offset + 4, true) * 2 ** 32;
  const birth = fields.getUint32(0, true) & STATX_BIRTH ? `${number(80)}.${fields.getUint32(88, true)}` : "";
  return {
    kind: kindOf(fields.getUint16(28, true)),
    size: number(40),
    modifiedAt: number(112) * 1000 + Math.floor(fields.getUint32(120, true) / 1e6),
    identity: `${number(32)}:${birth}`,
  };
}

/** Nothing can be renamed from one mount to another, even on the same disk. */
export function mountOf(path: string): string | null {
  if (!isLinux) return String(nodeFs().statSync(path, { throwIfNoEntry: false })?.dev);
  if (libc.statx(AT_FDCWD, cString(path), 0, STATX_MOUNT, scratch) !== 0) return null;
  return [136, 140, 144].map((offset) => fields.getUint32(offset, true)).join(":");
}

function portableStat(path: string): Stat | null {
  try {
    const { mode, size, mtimeMs, ino, birthtimeMs } = nodeFs().statSync(path);
    return { kind: kindOf(mode), size, modifiedAt: Math.floor(mtimeMs), identity: `${ino}:${birthtimeMs}` };
  } catch {
    return null;
  }
}

function kindOf(mode: number): Stat["kind"] {
  const type = mode & 0o170000;
  return type === 0o100000 ? "file" : type === 0o040000 ? "directory" : "other";
}

export function isDirectory(path: string): boolean {
  return stat(path)?.kind === "directory";
}

export function isExecutable(path: string): boolean {
  return libc.access(cString(path), X_OK) === 0;
}

export function realPath(path: string): string | null {
  return libc.realpath(cString(path), scratch) ? scratchText() : null;
}

export function linkTarget(path: string): string | null {
  const length = Number(libc.readlink(cString(path), scratch, scratch.length));
  return length < 0 ? null : scratch.toString("utf8", 0, length);
}

/** The process directory, or null when it has been deleted. */
export function processDirectory(): string | null {
  return libc.getcwd(scratch, scratch.length) ? scratchText() : null;
}

function scratchText(): string {
  return scratch.toString("utf8", 0, scratch.indexOf(0));
}

/** The names in a directory, at most about `limit` of them; none when it cannot be read. */
export function namesIn(directory: string, limit: number = Number.POSITIVE_INFINITY): string[] {
  if (!isLinux) return portableNames(directory, limit);
  const descriptor = libc.open(cString(directory), O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return [];
  const names: string[] = [];
  while (names.length < limit) {
    const length = Number(libc.getdents64(descriptor, scratch, scratch.length));
    if (length <= 0) break;
    for (let entry = 0; entry < length; entry += fields.getUint16(entry + 16, true)) {
      const name = scratch.toString("utf8", entry + 19, scratch.indexOf(0, entry + 19));
      if (name !== "." && name !== "..") names.push(name);
    }
  }
  libc.close(descriptor);
  return names;
}

function portableNames(directory: string, limit: number): string[] {
  try {
    return nodeFs().readdirSync(directory).slice(0, limit);
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    return [];
  }
}

/** Sets the modification time to now. False when the file is missing or read-only. */
export function touch(path: string): boolean {
  return libc.utimes(cString(path), null) === 0;
}

/** `node:fs` on demand, for modules that shell mode and hooks load. Other modules import it as usual. */
export function nodeFs(): typeof NodeFs {
  return process.getBuiltinModule("node:fs");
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
  return candidates.find((file) => isExecutable(file) && stat(file)?.kind === "file" && accepts(file)) ?? null;
}
