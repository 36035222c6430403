import { lstatSync } from "node:fs";
import { childOf, raw } from "./byte-paths.ts";
import { isMissing, swallow, systemError } from "./errors.ts";
import { addressOf, ENOENT, ENOTDIR, errno, isLinux, libc, O_CLOEXEC, O_NONBLOCK } from "./libc.ts";
import { type ByteString, toText } from "./text.ts";

// A file's stamp is its stat data, as in git's index. Comparing stamps tells whether a file may have changed.

/** What `lstat` says of a file, as eight numbers. Any write changes it, unless it falls in the same tick of the clock. */
export type Stamp = Uint32Array;
export const STAMP_LENGTH = 8;
const [MODE, INODE, SIZE, SIZE_HIGH, MODIFIED, MODIFIED_NS, CHANGED, CHANGED_NS] = [0, 1, 2, 3, 4, 5, 6, 7];

export type FileKind = "file" | "folder" | "link";

const AT_FDCWD = -100;
const AT_NO_FOLLOW_OR_MOUNT = 0x100 | 0x800;
const STATX_BASIC = 0x7ff;
/** Offsets in `struct statx`, in 32-bit words. */
const [X_LINKS, X_MODE, X_INODE, X_SIZE, X_SIZE_HIGH] = [4, 7, 8, 10, 11];
const [X_CHANGED, X_CHANGED_NS, X_MODIFIED, X_MODIFIED_NS] = [24, 26, 28, 30];
/** Where each word of a stamp lies in that struct. */
const IN_STATX = [X_MODE, X_INODE, X_SIZE, X_SIZE_HIGH, X_MODIFIED, X_MODIFIED_NS, X_CHANGED, X_CHANGED_NS];
const MODE_MASK = 0xffff;
/** How many words of a stamp are the mode and the inode, and how many make up `identityIn`. */
const FOLDER_WORDS = 2;
const IDENTITY_WORDS = CHANGED - INODE;
/** A flag beside the mode in a stamp: the file has other hard links. */
const HARD_LINKED = 0x10000;
const [TYPE_MASK, FOLDER_TYPE, FILE_TYPE, LINK_TYPE] = [0o170000, 0o040000, 0o100000, 0o120000];
const TYPES = { file: FILE_TYPE, folder: FOLDER_TYPE, link: LINK_TYPE };

const statxBuffer = new Uint32Array(64);
const statxAddress = addressOf(new Uint8Array(statxBuffer.buffer));

/** A path's stamp, without following a link at its end. Null when nothing is there; throws when that cannot be told. */
export function stampOf(path: ByteString): Stamp | null {
  if (!isLinux) return portableStamp(path);
  if (libc.statx(AT_FDCWD, raw(`${path}\0`), AT_NO_FOLLOW_OR_MOUNT, STATX_BASIC, statxBuffer) !== 0) {
    const number = errno();
    if (number === ENOENT || number === ENOTDIR) return null;
    throw systemError(toText(path), number);
  }
  const stamp = new Uint32Array(STAMP_LENGTH);
  for (let word = 0; word < STAMP_LENGTH; word++) stamp[word] = statxBuffer[IN_STATX[word] as number] as number;
  stamp[MODE] = withHardLinkFlag((statxBuffer[X_MODE] as number) & MODE_MASK, statxBuffer[X_LINKS] as number);
  return stamp;
}

function withHardLinkFlag(mode: number, links: number): number {
  return links > 1 && (mode & TYPE_MASK) === FILE_TYPE ? mode | HARD_LINKED : mode;
}

function portableStamp(path: ByteString): Stamp | null {
  try {
    const { mode, nlink, ino, size, mtimeNs, ctimeNs } = lstatSync(raw(path), { bigint: true });
    const times = [mtimeNs, ctimeNs].flatMap((time) => [time / 1_000_000_000n, time % 1_000_000_000n]);
    const words = [BigInt(withHardLinkFlag(Number(mode), Number(nlink))), ino, size, size >> 32n, ...times];
    return Uint32Array.from(words, (word) => Number(BigInt.asUintN(32, word)));
  } catch (error) {
    if (isMissing(error)) return null;
    throw error;
  }
}

/**
 * Whether a folder's files still have their stamps. `table` holds records from the word `first` to the word `end`, each
 * `step` words long: a stamp, then the byte offset in `table` of a name that ends in a zero byte. The folder's path
 * follows the last record, and the first record is the folder's own. A subfolder is compared by mode and inode only,
 * since it gets a check of its own. This loop is nearly all that a scan of an unchanged checkout costs, so it
 * allocates nothing.
 */
export function areStampsUnchanged(
  folder: ByteString,
  table: Uint32Array,
  first: number,
  end: number,
  step: number,
): boolean {
  if (!isLinux) return portableStampsHold(folder, table, first, end, step);
  const { open, statx } = libc as unknown as Record<"open" | "statx", (...numbers: number[]) => number>;
  const address = addressOf(table as unknown as Uint8Array);
  const descriptor = open(address + end * 4, O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return false;
  let at = first;
  for (; at < end; at += step) {
    const nameAddress = address + (table[at + STAMP_LENGTH] as number);
    if (statx(descriptor, nameAddress, AT_NO_FOLLOW_OR_MOUNT, STATX_BASIC, statxAddress) !== 0) break;
    const mode = (table[at + MODE] as number) & MODE_MASK;
    if (statxBuffer[X_INODE] !== table[at + INODE] || ((statxBuffer[X_MODE] as number) & MODE_MASK) !== mode) break;
    const isSubfolder = at > first && (mode & TYPE_MASK) === FOLDER_TYPE;
    if (isSubfolder) continue;
    const hasSameTimesAndSize =
      statxBuffer[X_CHANGED_NS] === table[at + CHANGED_NS] &&
      statxBuffer[X_CHANGED] === table[at + CHANGED] &&
      statxBuffer[X_MODIFIED_NS] === table[at + MODIFIED_NS] &&
      statxBuffer[X_MODIFIED] === table[at + MODIFIED] &&
      statxBuffer[X_SIZE] === table[at + SIZE];
    if (!hasSameTimesAndSize) break;
  }
  libc.close(descriptor);
  return at >= end;
}

function portableStampsHold(folder: ByteString, table: Uint32Array, first: number, end: number, step: number): boolean {
  const bytes = Buffer.from(table.buffer, table.byteOffset, table.byteLength);
  try {
    for (let at = first; at < end; at += step) {
      const start = table[at + STAMP_LENGTH] as number;
      const stamp = portableStamp(childOf(folder, bytes.toString("latin1", start, bytes.indexOf(0, start))));
      const words = at > first && kindIn(stamp) === "folder" ? FOLDER_WORDS : STAMP_LENGTH;
      if (!stamp || !isSameStamp(stamp, table.subarray(at, at + STAMP_LENGTH), words)) return false;
    }
    return true;
  } catch (error) {
    swallow(error);
    return false;
  }
}

export function isSameStamp(a: Stamp, b: Stamp, words: number = STAMP_LENGTH): boolean {
  for (let word = 0; word < words; word++) if (a[word] !== b[word]) return false;
  return true;
}

/** Null for a device, a socket or a pipe. */
function kindOfMode(mode: number): FileKind | null {
  const type = mode & TYPE_MASK;
  if (type === FILE_TYPE) return "file";
  if (type === FOLDER_TYPE) return "folder";
  return type === LINK_TYPE ? "link" : null;
}

/** Rebuilds a stamp from what `identityIn` gave. It has no change time, and therefore matches no file. */
export function stampFrom(kind: FileKind, permissions: number, identity: string): Stamp {
  const stamp = new Uint32Array(STAMP_LENGTH);
  stamp.set([TYPES[kind] | permissions, ...identity.split(":", IDENTITY_WORDS).map(Number)]);
  return stamp;
}

export function isHardLinked(stamp: Stamp): boolean {
  return ((stamp[MODE] as number) & HARD_LINKED) !== 0;
}

export function inodeIn(stamp: Stamp): number {
  return stamp[INODE] as number;
}

export function kindIn(stamp: Stamp | null): FileKind | null {
  return stamp && kindOfMode(stamp[MODE] as number);
}

export function permissionsIn(stamp: Stamp): number {
  return (stamp[MODE] as number) & 0o7777;
}

export function sizeIn(stamp: Stamp): number {
  return (stamp[SIZE] as number) + (stamp[SIZE_HIGH] as number) * 2 ** 32;
}

/** The file's ctime, in milliseconds. No program can set it back. */
export function changeTimeIn(stamp: Stamp): number {
  return (stamp[CHANGED] as number) * 1000 + (stamp[CHANGED_NS] as number) / 1e6;
}

export function modifiedTimeIn(stamp: Stamp): [seconds: number, nanoseconds: number] {
  return [stamp[MODIFIED] as number, stamp[MODIFIED_NS] as number];
}

/** The part of a stamp that survives a rename, and changes when a file is written. */
export function identityIn(stamp: Stamp): string {
  return kindIn(stamp) === "folder" ? `${stamp[INODE]}` : stamp.subarray(INODE, CHANGED).join(":");
}
