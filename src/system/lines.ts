import { closeSync, constants, fstatSync, openSync, readSync, statSync } from "node:fs";
import { type JsonObject, parseObject } from "./json.ts";

// Reads parts of a file. A host's stored conversation, one JSON object a line, can be far too large to read whole.

const CHUNK = 1 << 20;
const NEWLINE = 10;

/** The text between two byte offsets. Its first and last lines may be cut. */
export function readRange(file: string, start: number, end: number): string {
  return readBytes(file, start, end - start).toString();
}

/** The first line, without its newline. Null when it does not end within `limit` bytes. */
export function firstLine(file: string, limit: number): Buffer | null {
  for (const length of [4096, limit]) {
    const start = readBytes(file, 0, length);
    if (start.includes(NEWLINE)) return start.subarray(0, start.indexOf(NEWLINE));
  }
  return null;
}

/** The lines from byte `start` on that hold `text`, parsed. One that is not a whole JSON object is skipped. */
export function* linesWith(file: string, text: string, start = 0): Generator<JsonObject> {
  for (let position = start, length = CHUNK; ; ) {
    const bytes = readBytes(file, position, length);
    const isLast = bytes.length < length;
    const whole = isLast ? bytes : bytes.subarray(0, bytes.lastIndexOf(NEWLINE) + 1);
    for (let found = whole.indexOf(text); found >= 0; ) {
      const next = whole.indexOf(NEWLINE, found);
      const end = next < 0 ? whole.length : next;
      const line = parseObject(whole.toString("utf8", whole.lastIndexOf(NEWLINE, found) + 1, end));
      if (line) yield line;
      found = whole.indexOf(text, end);
    }
    if (isLast) return;
    position += whole.length;
    // If not even one line fitted, read more at once.
    length = whole.length === 0 ? 2 * length : CHUNK;
  }
}

export function readBytes(file: string, start: number, length: number): Buffer {
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const buffer = Buffer.allocUnsafe(Math.max(Math.min(length, fstatSync(descriptor).size - start), 0));
    return buffer.subarray(0, readSync(descriptor, buffer, 0, buffer.length, start));
  } finally {
    closeSync(descriptor);
  }
}

/** Returns a newline if the file ends in mid-line, as after a crash, and otherwise "". Write it before appending. */
export function lineBreakAfter(file: string): string {
  const { size } = statSync(file);
  return size === 0 || readRange(file, size - 1, size) === "\n" ? "" : "\n";
}
