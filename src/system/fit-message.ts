import type { Captured } from "./capture.ts";

/** For each of two streams. The MCP SDK's stdio client hangs up on a message over 10 MiB. */
const STREAM_BYTES = 4 << 20;

/** Cuts a stream further if it would not fit in a reply, where one control character takes 13 bytes. */
export function fitMessage(stream: Captured, budget: number = STREAM_BYTES): Captured {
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
