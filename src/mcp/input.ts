// Splits the server's input into lines for the MCP SDK. The SDK's own reader takes quadratic time over a message that
// arrives in many chunks, and ends the server if the message is too long.

export const MAX_MESSAGE_BYTES = 64 << 20;

const NEWLINE = 10;
const KEPT_END_BYTES = 512;
const ID = /"id"\s*:\s*(-?\d+|"[^"\\\p{Cc}]*")/u.source;
/** Matches the request's own id, before the first nested object or after the last, and no id in its parameters. */
const OUTER_ID = new RegExp(`^\\s*\\{[^{]*?${ID}|${ID}[^{}]*\\}\\s*$`, "u");

/** Yields each line with its newline. A line over the limit is dropped, and only its request's id is reported. */
export async function* wholeLines(
  input: AsyncIterable<Buffer>,
  onTooLong: (id: string | number | undefined) => void,
): AsyncGenerator<Buffer> {
  let parts: Buffer[] = [];
  let size = 0;
  for await (let chunk of input) {
    while (chunk.length > 0) {
      const newlineAt = chunk.indexOf(NEWLINE);
      const part = newlineAt === -1 ? chunk : chunk.subarray(0, newlineAt + 1);
      chunk = chunk.subarray(part.length);
      parts.push(part);
      size += part.length;
      // Of a line that is too long, only the two ends are kept, where its id is.
      if (size > MAX_MESSAGE_BYTES) parts = headAndTail(Buffer.concat(parts));
      if (newlineAt === -1) continue;
      const line = Buffer.concat(parts);
      if (size > MAX_MESSAGE_BYTES) onTooLong(requestIdIn(line.toString()));
      else yield line;
      [parts, size] = [[], 0];
    }
  }
}

function headAndTail(bytes: Buffer): Buffer[] {
  return [bytes.subarray(0, KEPT_END_BYTES), bytes.subarray(-KEPT_END_BYTES)];
}

function requestIdIn(text: string): string | number | undefined {
  const [, leadingId, trailingId] = OUTER_ID.exec(text) ?? [];
  const id = leadingId ?? trailingId;
  if (id === undefined) return undefined;
  return id.startsWith('"') ? id.slice(1, -1) : Number(id);
}
