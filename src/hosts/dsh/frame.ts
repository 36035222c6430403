import { CdshError } from "../../system/errors.ts";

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
    const block = bytes.readUIntLE(at, 3);
    at += 3 + (((block >> 1) & 3) === RUN_LENGTH_BLOCK ? 1 : block >> 3);
    if ((block & 1) === 0) continue;
    const end = at + (descriptor & HAS_CHECKSUM ? 4 : 0);
    return end <= bytes.length ? end : null;
  }
  return null;
}
