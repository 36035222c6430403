import { type JsonObject, parseObject } from "../../system/json.ts";
import { nodeFs } from "../../system/node-fs.ts";

// A transcript can be far too large to read whole.

const CHUNK = 1 << 20;
const NEWLINE = 10;

/** The first and last lines may be cut. */
export function readRange(file: string, start: number, end: number): string {
  return readBytes(file, start, end - start).toString();
}

/** The lines from byte `start` on that hold `text`, parsed. One that is torn is skipped. */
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
    length = whole.length === 0 ? 2 * length : CHUNK;
  }
}

/** The user's name for the conversation, else the model's, if either is near the end. */
export function titleIn(file: string): string | undefined {
  const lines = [...linesWith(file, '-title"', Math.max(0, nodeFs().statSync(file).size - CHUNK))].reverse();
  const title =
    lines.find(({ customTitle }) => customTitle)?.customTitle ?? lines.find(({ aiTitle }) => aiTitle)?.aiTitle;
  return typeof title === "string" ? title : undefined;
}

function readBytes(file: string, start: number, length: number): Buffer {
  const fs = nodeFs();
  const descriptor = fs.openSync(file, "r");
  try {
    const buffer = Buffer.allocUnsafe(length);
    return buffer.subarray(0, fs.readSync(descriptor, buffer, 0, length, start));
  } finally {
    fs.closeSync(descriptor);
  }
}
