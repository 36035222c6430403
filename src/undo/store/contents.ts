import { closeSync, constants, fstatSync, openSync, readFileSync, readSync } from "node:fs";
import { linkText, raw } from "../../system/byte-paths.ts";
import { attempt, CdshError } from "../../system/errors.ts";
import { readText, stat } from "../../system/files.ts";
import { touch } from "../../system/native-files.ts";
import type { ByteString } from "../../system/text.ts";
import { DISK_BLOCK, noteGrowth, onDisk, writeToStore } from "./files.ts";
import { inStore } from "./layout.ts";

// A content is named by git's id for a blob of its bytes, so what git already has needs no copy. A large one is a list
// of blocks, each a content itself, so a database that changes in place costs only the blocks that changed.

const BLOCK = 128 << 10;
export const EMPTY = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";
const SUFFIXES = { plain: "", compressed: ".zst", blocks: ".blocks" };
const ATTEMPTS = 3;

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

/**
 * The file that holds a content. A crash of the machine can leave a file empty, which must not pass for the content.
 */
export function fileOf(id: string): string | undefined {
  const path = pathOf(id);
  return Object.values(SUFFIXES)
    .map((suffix) => path + suffix)
    .find((file) => stat(file)?.size);
}

/** The ids of a large content's blocks. None for any other. */
export function blocksIn(file: string): string[] {
  return file.endsWith(SUFFIXES.blocks) ? (readText(file, 1 << 30) ?? "").split("\n").slice(1) : [];
}

export function hasContent(id: string): boolean {
  const file = fileOf(id);
  return id === EMPTY || (file !== undefined && blocksIn(file).every(fileOf));
}

/**
 * Stores at most one block. A copy that is there already gets a new time, which tells pruning that it is in use again.
 */
function storeBlock(bytes: Uint8Array): string {
  const id = idOf(bytes);
  const known = fileOf(id);
  if (id === EMPTY || (known && touch(known))) return id;
  const packed = bytes.length > DISK_BLOCK ? Bun.zstdCompressSync(bytes, { level: 1 }) : bytes;
  const pays = onDisk(packed.length) < onDisk(bytes.length);
  writeToStore(pathOf(id) + (pays ? SUFFIXES.compressed : ""), pays ? packed : bytes);
  noteGrowth(onDisk((pays ? packed : bytes).length));
  return id;
}

/** Hands over a content in pieces of a block each, but for the last. */
export type ContentSource = (take: (bytes: Buffer) => void) => void;

/** Stores a content, or only hashes it, and returns its id. Null when the source does not have `size` bytes. */
export function storeFrom(size: number, source: ContentSource, stores = true): string | null {
  const hasher = hasherFor(size);
  const blocks = [] as string[];
  let length = 0;
  source((bytes) => {
    length += bytes.length;
    if (!stores || size > BLOCK) hasher.update(bytes);
    if (stores) blocks.push(storeBlock(bytes));
  });
  if (length !== size) return null;
  if (stores && size <= BLOCK) return blocks[0] ?? EMPTY;
  const id = hasher.digest("hex");
  if (!stores) return id;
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
  return readFile(path, isLink, true, onProgress);
}

/** The id that `storeFile` would return, with nothing stored. */
export function hashFile(path: ByteString, isLink: boolean, onProgress?: () => void): string | null {
  return readFile(path, isLink, false, onProgress);
}

function readFile(path: ByteString, isLink: boolean, stores: boolean, onProgress?: () => void): string | null {
  if (isLink) {
    const text = attempt(() => linkText(path));
    return text && (stores ? storeBlock(text) : idOf(text));
  }
  // The file may have become a link or a pipe since it was looked at.
  const descriptor = attempt(() => openSync(raw(path), constants.O_NOFOLLOW | constants.O_NONBLOCK));
  if (descriptor === null) return null;
  try {
    // A file that grows meanwhile is read up to its old end. One that shrinks is read again.
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const facts = fstatSync(descriptor);
      if (!facts.isFile()) return null;
      const id = storeFrom(facts.size, sourceOf(descriptor, facts.size, onProgress), stores);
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
  else take(checkedBlock(id, file));
}

function readBlocks(id: string, file: string, take: (bytes: Buffer) => void): void {
  const hasher = hasherFor(Number.parseInt(readText(file, 1 << 30) ?? "", 10));
  for (const block of blocksIn(file)) {
    const bytes = checkedBlock(block, fileOf(block));
    hasher.update(bytes);
    take(bytes);
  }
  if (hasher.digest("hex") !== id) throw new DamagedContent();
}

function checkedBlock(id: string, file: string | undefined): Buffer {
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
