import { closeSync, constants, fstatSync, openSync, readFileSync, readSync } from "node:fs";
import { linkText, raw } from "../../system/byte-paths.ts";
import { attempt, CdshError } from "../../system/errors.ts";
import { readText, stat } from "../../system/files.ts";
import { touch } from "../../system/native-files.ts";
import type { ByteString } from "../../system/text.ts";
import { DISK_BLOCK, noteGrowth, onDisk, writeToStore } from "./files.ts";
import { inStore } from "./layout.ts";

// A content is one version of a file's bytes. Its id is git's blob id, so what git already has needs no copy. A large
// one is a list of blocks, each a content itself, so a database that changes in place costs only the changed blocks.

const BLOCK = 128 << 10;
/** The id of an empty file, which is never stored. */
export const EMPTY = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";
const SUFFIXES = { plain: "", compressed: ".zst", blocks: ".blocks" };
const MAX_READS = 3;

let buffer: Buffer | undefined;

export class DamagedContent extends CdshError {
  constructor() {
    super("its copy in the store is missing or damaged");
  }
}

export function idOf(bytes: Uint8Array): string {
  return hasherFor(bytes.length).update(bytes).digest("hex");
}

function hasherFor(size: number): InstanceType<typeof Bun.SHA1> {
  return new Bun.SHA1().update(`blob ${size}\0`);
}

function pathOf(id: string): string {
  return inStore("contents", `${id.slice(0, 2)}/${id.slice(2)}`);
}

/** The id that a file of the store is named for. */
export function idOfName(folder: string, name: string): string {
  return folder + name.split(".", 1)[0];
}

/** Finds the file that holds a content. An empty file does not count, since a crash of the machine can leave one. */
export function fileOf(id: string): string | undefined {
  const path = pathOf(id);
  return Object.values(SUFFIXES)
    .map((suffix) => path + suffix)
    .find((file) => stat(file)?.size);
}

/** Returns the block ids in a `.blocks` file, whose first line is the total size. Empty for any other file. */
export function blocksIn(file: string): string[] {
  return file.endsWith(SUFFIXES.blocks) ? (readText(file, 1 << 30) ?? "").split("\n").slice(1) : [];
}

export function hasContent(id: string): boolean {
  const file = fileOf(id);
  return id === EMPTY || (file !== undefined && blocksIn(file).every(fileOf));
}

/** Stores up to one block of bytes. An existing copy is only touched, which tells pruning that it is in use again. */
function storeBlock(bytes: Uint8Array): string {
  const id = idOf(bytes);
  const existing = fileOf(id);
  if (id === EMPTY || (existing && touch(existing))) return id;
  const compressed = bytes.length > DISK_BLOCK ? Bun.zstdCompressSync(bytes, { level: 1 }) : bytes;
  const isSmaller = onDisk(compressed.length) < onDisk(bytes.length);
  writeToStore(pathOf(id) + (isSmaller ? SUFFIXES.compressed : ""), isSmaller ? compressed : bytes);
  noteGrowth(onDisk((isSmaller ? compressed : bytes).length));
  return id;
}

/** Passes a content to `take`, one block at a time. Only the last piece may be shorter. */
export type ContentSource = (take: (bytes: Buffer) => void) => void;

/** Stores a content, or only hashes it, and returns its id. Null when the source does not have `size` bytes. */
export function storeFrom(size: number, source: ContentSource, shouldStore = true): string | null {
  const hasher = hasherFor(size);
  const blocks = [] as string[];
  let length = 0;
  source((bytes) => {
    length += bytes.length;
    if (!shouldStore || size > BLOCK) hasher.update(bytes);
    if (shouldStore) blocks.push(storeBlock(bytes));
  });
  if (length !== size) return null;
  if (shouldStore && size <= BLOCK) return blocks[0] ?? EMPTY;
  const id = hasher.digest("hex");
  if (!shouldStore) return id;
  const list = [size, ...blocks].join("\n");
  writeToStore(pathOf(id) + SUFFIXES.blocks, list);
  noteGrowth(onDisk(list.length));
  return id;
}

export function storeBytes(bytes: Buffer): string {
  return storeFrom(bytes.length, (take) => {
    for (let at = 0; at < bytes.length; at += BLOCK) take(bytes.subarray(at, at + BLOCK));
  }) as string;
}

/** The id of a file's bytes or a link's text, now in the store. Null when it cannot be read; a failed write throws. */
export function storeFile(path: ByteString, isLink: boolean, onProgress?: () => void): string | null {
  return digestFile(path, isLink, true, onProgress);
}

/** The id that `storeFile` would return, with nothing stored. */
export function hashFile(path: ByteString, isLink: boolean, onProgress?: () => void): string | null {
  return digestFile(path, isLink, false, onProgress);
}

function digestFile(path: ByteString, isLink: boolean, shouldStore: boolean, onProgress?: () => void): string | null {
  if (isLink) {
    const text = attempt(() => linkText(path));
    return text && (shouldStore ? storeBlock(text) : idOf(text));
  }
  // The file may have become a link or a pipe since it was looked at.
  const descriptor = attempt(() => openSync(raw(path), constants.O_NOFOLLOW | constants.O_NONBLOCK));
  if (descriptor === null) return null;
  try {
    // A file that grows meanwhile is read up to its old end. One that shrinks is read again.
    for (let reads = 0; reads < MAX_READS; reads++) {
      const stats = fstatSync(descriptor);
      if (!stats.isFile()) return null;
      const id = storeFrom(stats.size, sourceOf(descriptor, stats.size, onProgress), shouldStore);
      if (id !== null) return id;
    }
    return null;
  } finally {
    closeSync(descriptor);
  }
}

export function sourceOf(descriptor: number, size: number, onProgress?: () => void): ContentSource {
  return (take) => {
    buffer ??= Buffer.allocUnsafeSlow(BLOCK);
    for (let at = 0; at < size; at += BLOCK) {
      const wanted = Math.min(BLOCK, size - at);
      let length = 0;
      for (let count = 1; count > 0 && length < wanted; length += count)
        count = readSync(descriptor, buffer, length, wanted - length, at + length);
      if (length < wanted) return;
      take(buffer.subarray(0, length));
      onProgress?.();
    }
  };
}

/** Hands over the content piece by piece, and throws if it is not what was stored. */
export function readContent(id: string, take: (bytes: Buffer) => void): void {
  if (id === EMPTY) return;
  const file = fileOf(id);
  if (file === undefined) throw new DamagedContent();
  if (file.endsWith(SUFFIXES.blocks)) readBlocks(id, file, take);
  else take(readVerifiedBlock(id, file));
}

function readBlocks(id: string, file: string, take: (bytes: Buffer) => void): void {
  const hasher = hasherFor(Number.parseInt(readText(file, 1 << 30) ?? "", 10));
  for (const block of blocksIn(file)) {
    const bytes = readVerifiedBlock(block, fileOf(block));
    hasher.update(bytes);
    take(bytes);
  }
  if (hasher.digest("hex") !== id) throw new DamagedContent();
}

function readVerifiedBlock(id: string, file: string | undefined): Buffer {
  let bytes: Buffer;
  try {
    bytes = readFileSync(file ?? "");
    if (file?.endsWith(SUFFIXES.compressed)) bytes = Bun.zstdDecompressSync(bytes);
  } catch (cause) {
    throw Object.assign(new DamagedContent(), { cause });
  }
  if (idOf(bytes) !== id) throw new DamagedContent();
  return bytes;
}
