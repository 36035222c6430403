// The SDK's reader ends the server at a long message, and takes quadratic time to get there. This file gives it whole
// lines.

export const MAX_MESSAGE_BYTES = 64 << 20;

const NEWLINE = 10;
const END_BYTES = 512;
const ID = /"id"\s*:\s*(-?\d+|"[^"\\\p{Cc}]*")/u.source;
/** A request's id stands before its parameters or after them, where no other brace is in the way. */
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
      const part = chunk.subarray(0, chunk.indexOf(NEWLINE) + 1 || chunk.length);
      chunk = chunk.subarray(part.length);
      parts.push(part);
      size += part.length;
      if (size > MAX_MESSAGE_BYTES) parts = endsOf(Buffer.concat(parts));
      if (part.at(-1) !== NEWLINE) continue;
      const line = Buffer.concat(parts);
      if (size > MAX_MESSAGE_BYTES) onTooLong(idIn(line.toString()));
      else yield line;
      [parts, size] = [[], 0];
    }
  }
}

function endsOf(bytes: Buffer): Buffer[] {
  return [bytes.subarray(0, END_BYTES), bytes.subarray(-END_BYTES)];
}

function idIn(text: string): string | number | undefined {
  const [, first, last] = OUTER_ID.exec(text) ?? [];
  const id = first ?? last;
  return id?.startsWith('"') ? id.slice(1, -1) : id && Number(id);
}
