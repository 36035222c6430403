import fs from "node:fs";
import { pipeline } from "node:stream/promises";
import { createZstdDecompress, zstdDecompressSync } from "node:zlib";
import { findNodeAtLocation, parseTree } from "jsonc-parser";
import type { FileRewrite } from "../../relocate/storage.ts";
import { CdshError, errorCode, errorMessage } from "../../system/errors.ts";
import { type JsonObject, parseObject } from "../../system/json.ts";
import { readBytes } from "../../system/lines.ts";
import { printable } from "../../system/text.ts";

// A log is a header line and then events. Compressed, the header has the first frame to itself.

export interface Log {
  path: string;
  header: JsonObject;
  line: string;
  /** Where the events start in the file. */
  eventsAt: number;
}

const HEADER_LIMIT = 1 << 20;
/** Sizes to try in turn: most headers fit the first. Incompressible text takes a little more room in a frame. */
const READ_SIZES = [4096, 2 * HEADER_LIMIT];
const TOO_LARGE = "its header is larger than the limit of 1 MiB";

/** Captures the type and `cwd` of an event that changes the directory. Quoted text has escapes, so it cannot match. */
const DIRECTORY_EVENT =
  /"type" ?: ?"((?:working-directory|workspace-root)\/change)"(?:[^\n]{0,200}?"cwd" ?: ?("(?:[^"\\\n]|\\.)*"))?/g;
/** How much of one chunk is searched again with the next: enough for an event with the longest path. */
const OVERLAP = 1 << 15;

export function readLog(path: string): Log {
  try {
    const [bytes, eventsAt] = headerBytes(path);
    const line = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
    const header = line.indexOf("\n") === line.length - 1 ? parseObject(line) : null;
    if (header?.type !== "session" || typeof header.id !== "string") throw new CdshError("it has no session header");
    return { path, header, line, eventsAt };
  } catch (error) {
    const reason = errorCode(error) === "ERR_BUFFER_TOO_LARGE" ? TOO_LARGE : errorMessage(error);
    throw new CdshError(`cannot read ${printable(path)}: ${reason}.`);
  }
}

/** Changes the header's `cwd`, and no other byte of the line or the events. */
export async function withDirectory({ path, header, line, eventsAt }: Log, directory: string): Promise<FileRewrite> {
  const tree = parseTree(line);
  const node = tree && findNodeAtLocation(tree, ["cwd"]);
  const text = node && line.slice(0, node.offset) + JSON.stringify(directory) + line.slice(node.offset + node.length);
  if (!text || !Bun.deepEquals(parseObject(text), { ...header, cwd: directory })) {
    throw new CdshError(`the header of ${printable(path)} does not name one directory.`);
  }
  const bytes = Buffer.from(text);
  if (bytes.length > HEADER_LIMIT) throw new CdshError(`cannot relocate ${printable(path)}: ${TOO_LARGE}.`);
  if (!isCompressed(path)) return { skip: eventsAt, head: bytes };
  const head = await (await import("./zstd-addon.ts")).compress(bytes);
  // The frame is checked with node:zlib, which is independent of the addon that wrote it.
  if (frameLength(head) !== head.length || !zstdDecompressSync(head).equals(bytes)) {
    throw new CdshError(`the new header of ${printable(path)} does not read back.`);
  }
  return { skip: eventsAt, head };
}

/** The last event that overrides the header's directory, or null. */
export async function findDirectoryEvent({
  path,
  eventsAt,
}: Log): Promise<{ type: string; cwd: string | null } | null> {
  let found: { type: string; cwd: string | null } | null = null;
  const search = async (chunks: AsyncIterable<Buffer>): Promise<void> => {
    let text = "";
    for await (const chunk of chunks) {
      text = text.slice(-OVERLAP) + chunk.toString("latin1");
      for (const [, type = "", cwd = "null"] of text.matchAll(DIRECTORY_EVENT))
        found = { type, cwd: JSON.parse(Buffer.from(cwd, "latin1").toString()) };
    }
  };
  const source = fs.createReadStream(path, { start: eventsAt });
  try {
    await (isCompressed(path)
      ? pipeline(source, createZstdDecompress({ chunkSize: 1 << 16 }), search)
      : search(source));
  } catch (error) {
    // A torn last frame is normal after a crash.
    if (errorCode(error) !== "Z_BUF_ERROR")
      throw new CdshError(`cannot read ${printable(path)}: ${errorMessage(error)}.`);
  }
  return found;
}

function headerBytes(path: string): [bytes: Buffer, end: number] {
  for (const size of READ_SIZES) {
    const start = readBytes(path, 0, size);
    const end = isCompressed(path) ? frameLength(start) : start.indexOf("\n") + 1;
    if (!end && start.length < size) throw new CdshError("its header is cut short");
    if (!end) continue;
    if (isCompressed(path)) return [zstdDecompressSync(start.subarray(0, end), { maxOutputLength: HEADER_LIMIT }), end];
    if (end <= HEADER_LIMIT) return [start.subarray(0, end), end];
  }
  throw new CdshError(TOO_LARGE);
}

function isCompressed(path: string): boolean {
  return path.endsWith(".zstd");
}

const MAGIC = 0xfd2fb528;
const SINGLE_SEGMENT = 0x20;
const HAS_CHECKSUM = 0x04;
const RUN_LENGTH_BLOCK = 1;

/** The length of the Zstandard frame at the start of `bytes`, by RFC 8878; null when it goes on past them. */
export function frameLength(bytes: Buffer): number | null {
  if (bytes.length < 5) return null;
  if (bytes.readUInt32LE(0) !== MAGIC) throw new CdshError("it does not start with a Zstandard frame");
  const descriptor = bytes.readUInt8(4);
  const windowBytes = descriptor & SINGLE_SEGMENT ? 0 : 1;
  const dictionaryBytes = (1 << (descriptor & 3)) >> 1;
  const sizeBytes = descriptor >> 6 === 0 ? 1 - windowBytes : 1 << (descriptor >> 6);
  for (let at = 5 + windowBytes + dictionaryBytes + sizeBytes; at + 3 <= bytes.length; ) {
    const header = bytes.readUIntLE(at, 3);
    const [isLast, type, size] = [header & 1, (header >> 1) & 3, header >> 3];
    at += 3 + (type === RUN_LENGTH_BLOCK ? 1 : size);
    if (!isLast) continue;
    const end = at + (descriptor & HAS_CHECKSUM ? 4 : 0);
    return end <= bytes.length ? end : null;
  }
  return null;
}
