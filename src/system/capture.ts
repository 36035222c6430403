import { systemError } from "./errors.ts";
import { libc } from "./libc.ts";

// Collects a child process's output, for `cdsh exec` and the MCP shell tool.

/** The most that is kept of each of stdout and stderr. The rest is read and dropped. */
const OUTPUT_LIMIT = 1 << 20;
const ENDING_LIMIT = 1 << 14;

export interface Captured {
  /** The start of what was written. */
  text: string;
  /** The end of what was written, where a failure is usually named, even when `text` stops short of it. */
  ending: string;
  /** How many bytes were written in all. */
  size: number;
  isCut: boolean;
}

/** Collects one stream of a child, in bounded memory. */
export class OutputCollector {
  /** The child's end of a real pipe. The runtime's own pipes are sockets, which `> /dev/stderr` cannot open. */
  readonly descriptor: number;
  private readonly readEnd: number;
  private readonly head = Buffer.allocUnsafe(OUTPUT_LIMIT);
  private ending = Buffer.alloc(0);
  private size = 0;

  constructor() {
    const ends = new Int32Array(2);
    if (libc.pipe(ends) !== 0) throw systemError("a pipe for the output");
    [this.readEnd, this.descriptor] = ends as unknown as [number, number];
  }

  /** Reads until the last writer has closed the pipe. Call this once the child has been started. */
  async read(): Promise<void> {
    libc.close(this.descriptor);
    for await (const chunk of Bun.file(this.readEnd).stream()) {
      if (this.size < OUTPUT_LIMIT) this.head.set(chunk.subarray(0, OUTPUT_LIMIT - this.size), this.size);
      this.ending = Buffer.concat([this.ending, chunk.subarray(-ENDING_LIMIT)]).subarray(-ENDING_LIMIT);
      this.size += chunk.length;
    }
  }

  result(): Captured {
    const { size } = this;
    const isCut = size > OUTPUT_LIMIT;
    // With `stream`, the decoder leaves out a character that the limit cut in two.
    const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(this.head.subarray(0, size), { stream: isCut });
    return { text, ending: this.ending.toString(), size, isCut };
  }
}

/** The most that each of two streams may take in a reply. The MCP SDK's client hangs up on a message over 10 MiB. */
const MAX_STREAM_BYTES = 4 << 20;

/** Cuts a stream further if it would not fit in an MCP reply, where one control character takes 13 bytes. */
export function fitMessage(stream: Captured, budget: number = MAX_STREAM_BYTES): Captured {
  let { text } = stream;
  for (let size = sizeInReply(text); size > budget; size = sizeInReply(text)) {
    text = text.slice(0, Math.floor(text.length * Math.min(0.9, budget / size))).replace(/[\ud800-\udbff]$/, "");
  }
  return text === stream.text ? stream : { ...stream, text, isCut: true };
}

/** A reply holds the text twice: as structured content, and in JSON that is itself a string. */
function sizeInReply(text: string): number {
  const structured = JSON.stringify(text);
  return Buffer.byteLength(structured) + Buffer.byteLength(JSON.stringify(structured));
}
