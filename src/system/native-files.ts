import { namesIn, stat } from "./files.ts";
import { cString, isLinux, libc, O_CLOEXEC, O_NONBLOCK } from "./libc.ts";
import { storedSpelling } from "./spelling.ts";

// What `node:fs` cannot tell about files, asked of libc.

const AT_FDCWD = -100;
const STATX = { inodeAndBirth: 0x900, birth: 0x800, mount: 0x1000 };
/** Offsets in `struct statx`. */
const FIELD = { mask: 0, inode: 32, birthSeconds: 80, birthNanoseconds: 88, major: 136, minor: 140, mount: 144 };
/** Offsets in `struct linux_dirent64`. */
const DIRENT = { length: 16, name: 19 };

const buffer = Buffer.allocUnsafe(8192);

/**
 * Returns `INODE:BIRTH_TIME`, which tells a replaced file from the original. Inode numbers alone are reused at once.
 * Only statx(2) says whether the file system records a birth time. Session records store this form.
 */
export function fileId(path: string): string | undefined {
  if (!isLinux) {
    const stats = stat(path);
    return stats ? `${stats.ino}:${stats.birthtimeMs}` : undefined;
  }
  if (libc.statx(AT_FDCWD, cString(path), 0, STATX.inodeAndBirth, buffer) !== 0) return undefined;
  const [inode, seconds] = [FIELD.inode, FIELD.birthSeconds].map((offset) => Number(buffer.readBigUInt64LE(offset)));
  const hasBirth = (buffer.readUInt32LE(FIELD.mask) & STATX.birth) !== 0;
  return `${inode}:${hasBirth ? `${seconds}.${buffer.readUInt32LE(FIELD.birthNanoseconds)}` : ""}`;
}

/** Names the mount that holds a path. Nothing can be renamed from one mount to another, even on the same disk. */
export function mountOf(path: string): string | null {
  if (!isLinux) return stat(path)?.dev.toString() ?? null;
  if (libc.statx(AT_FDCWD, cString(path), 0, STATX.mount, buffer) !== 0) return null;
  return [FIELD.major, FIELD.minor, FIELD.mount].map((offset) => buffer.readUInt32LE(offset)).join(":");
}

/** Null when the path cannot be reached. Bun's `realpathSync` needs `/proc`, which a sandbox may hide. */
export function realPath(path: string): string | null {
  return libc.realpath(cString(path), buffer) ? canonical(textAt(0)) : null;
}

/** The real path, or the path as it is given when it cannot be reached. */
export function realPathOrGiven(path: string): string {
  return realPath(path) ?? path;
}

/** The process directory, or null when it has been deleted. `process.cwd()` only repeats what it was at the start. */
export function processDirectory(): string | null {
  return libc.getcwd(buffer, buffer.length) ? canonical(textAt(0)) : null;
}

/** Spells a path as it is stored. On a disk that ignores letter case, macOS does so already, and Linux does not. */
function canonical(path: string): string {
  return isLinux && path.startsWith("/") ? storedSpelling(path) : path;
}

/** At least `count` of the names in a directory, if it has as many. `node:fs` always reads the whole of a huge one. */
export function firstNamesIn(directory: string, count: number): string[] {
  if (!isLinux) return namesIn(directory).slice(0, count);
  const descriptor = libc.open(cString(directory), O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return [];
  const names: string[] = [];
  while (names.length < count) {
    const length = Number(libc.getdents64(descriptor, buffer, buffer.length));
    if (length <= 0) break;
    for (let entry = 0; entry < length; entry += buffer.readUInt16LE(entry + DIRENT.length)) {
      const name = textAt(entry + DIRENT.name);
      if (name !== "." && name !== "..") names.push(name);
    }
  }
  libc.close(descriptor);
  return names;
}

/** Sets the modification time to the kernel's own now, which needs no ownership. False when that is not possible. */
export function touch(path: string): boolean {
  return libc.utimes(cString(path), null) === 0;
}

function textAt(offset: number): string {
  return buffer.toString("utf8", offset, buffer.indexOf(0, offset));
}
