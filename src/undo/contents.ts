import { linkText, raw } from "../system/byte-paths.ts";
import { CdshError } from "../system/errors.ts";
import { nodeFs, stat } from "../system/files.ts";
import type { ByteString } from "../system/text.ts";
import { append, inStore, writeThenPlace, writeWhole } from "./store.ts";

// Each content is one file, named by its SHA-256. No more than a chunk of it is ever in memory.

const CHUNK = 1 << 20;
/** Asking for a whole chunk starts the garbage collector, which costs more than copying a small file. */
const FIRST_CHUNK = 32 << 10;
/** A file takes whole blocks, so compressing a smaller one gains nothing. */
export const BLOCK = 4096;
const COMPRESSED = ".zst";
const EMPTY = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

let chunk: Buffer | undefined;
let grown = 0;

export class DamagedContent extends CdshError {}

function pathOf(hash: string): string {
  return inStore("contents", `${hash.slice(0, 2)}/${hash.slice(2)}`);
}

/** A crash of the machine can leave a file empty, which must not pass for the content. */
export function hasContent(hash: string): boolean {
  return hash === EMPTY || Boolean(stat(pathOf(hash))?.size || stat(pathOf(hash) + COMPRESSED)?.size);
}

export function storeBytes(bytes: Uint8Array): string {
  const hash = Bun.SHA256.hash(bytes, "hex");
  if (hasContent(hash)) return hash;
  const packed = bytes.length > BLOCK && bytes.length <= CHUNK ? Bun.zstdCompressSync(bytes, { level: 1 }) : bytes;
  const pays = onDisk(packed.length) < onDisk(bytes.length);
  writeWhole(pathOf(hash) + (pays ? COMPRESSED : ""), pays ? packed : bytes);
  noteGrowth(pays ? packed.length : bytes.length);
  return hash;
}

/** The hash of a file's bytes or a link's text, now in the store. Null when it cannot be read; a failed write throws. */
export function storeFile(path: ByteString, isLink: boolean): string | null {
  return withSource(path, isLink, (first, next) => {
    if (first.length < CHUNK) return storeBytes(first);
    let hash = "";
    writeThenPlace((write) => {
      let size = 0;
      hash = hashOfChunks(first, next, (bytes) => {
        write(bytes);
        size += bytes.length;
      });
      if (hasContent(hash)) return null;
      noteGrowth(size);
      return pathOf(hash);
    });
    return hash;
  });
}

/** The same hash, with nothing stored. */
export function hashFile(path: ByteString, isLink: boolean): string | null {
  return withSource(path, isLink, (first, next) => hashOfChunks(first, next, () => {}));
}

/** Hands over the content piece by piece, and throws at the end if it is not what was stored. */
export function readContent(hash: string, take: (bytes: Buffer) => void): void {
  if (hash === EMPTY) return;
  const path = pathOf(hash);
  let found: string | null = null;
  if (stat(path)?.size) {
    const descriptor = nodeFs().openSync(path, "r");
    try {
      found = hashOfChunks(nextChunk(descriptor), () => nextChunk(descriptor), take);
    } finally {
      nodeFs().closeSync(descriptor);
    }
  } else {
    const bytes = unpacked(path + COMPRESSED);
    found = bytes && Bun.SHA256.hash(bytes, "hex");
    if (bytes && found === hash) take(bytes);
  }
  if (found !== hash) throw new DamagedContent("its copy in the store is missing or damaged");
}

export function wholeContent(hash: string): Buffer {
  const pieces: Buffer[] = [];
  readContent(hash, (bytes) => pieces.push(Buffer.from(bytes)));
  return Buffer.concat(pieces);
}

/** The hash that a file of the store is named for. */
export function hashOfName(folder: string, name: string): string {
  return folder + name.replace(COMPRESSED, "");
}

export function onDisk(size: number): number {
  return Math.ceil(size / BLOCK) * BLOCK;
}

export function noteGrowth(size: number): void {
  grown += onDisk(size);
}

/**
 * The store's growth since it was last pruned is the length of one file, a byte for each block. So no call has to
 * measure the store, or take a lock to count.
 */
export function saveGrowth(): void {
  if (grown > 0) append(inStore("growth"), ".".repeat(grown / BLOCK));
  grown = 0;
}

export function growth(): number {
  return (stat(inStore("growth"))?.size ?? 0) * BLOCK;
}

function unpacked(path: string): Buffer | null {
  try {
    return Bun.zstdDecompressSync(nodeFs().readFileSync(path));
  } catch {
    return null;
  }
}

function hashOfChunks(first: Buffer, next: () => Buffer, take: (bytes: Buffer) => void): string {
  const hasher = new Bun.SHA256();
  for (let bytes = first; bytes.length > 0; bytes = next()) {
    hasher.update(bytes);
    take(bytes);
  }
  return hasher.digest("hex");
}

function withSource(
  path: ByteString,
  isLink: boolean,
  use: (first: Buffer, next: () => Buffer) => string,
): string | null {
  const fs = nodeFs();
  let descriptor = -1;
  try {
    let first: Buffer;
    try {
      // It may have become a link or a pipe since it was looked at.
      if (!isLink) descriptor = fs.openSync(raw(path), fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
      first = isLink ? linkText(path) : nextChunk(descriptor);
    } catch {
      return null;
    }
    return use(first, () => (isLink ? Buffer.alloc(0) : nextChunk(descriptor)));
  } finally {
    if (descriptor >= 0) fs.closeSync(descriptor);
  }
}

/** Shorter than a chunk only at the file's end. The next call overwrites it. */
function nextChunk(descriptor: number): Buffer {
  chunk ??= Buffer.allocUnsafeSlow(FIRST_CHUNK);
  let length = 0;
  for (let count = 1; count > 0 && length < CHUNK; length += count) {
    if (length === chunk.length) chunk = Buffer.concat([chunk], CHUNK);
    count = nodeFs().readSync(descriptor, chunk, length, chunk.length - length, null);
  }
  return chunk.subarray(0, length);
}
