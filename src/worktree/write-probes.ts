import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { errorCode, isDenied } from "../system/errors.ts";

// Only a write shows what Landlock, Seatbelt or a quota allow, and git gives the reason of a failure only as text.

const PROBE_BYTES = 64 << 10;

export function canWrite(folder: string): boolean {
  return !isDenied(tryWriting(folder, 0));
}

export function isDiskFull(folder: string): boolean {
  return ["ENOSPC", "EDQUOT", "EFBIG"].includes(errorCode(tryWriting(folder, PROBE_BYTES)) ?? "");
}

/** Returns the error, or null. */
function tryWriting(folder: string, bytes: number): unknown {
  let probe: string | undefined;
  try {
    probe = mkdtempSync(`${folder}/.cdsh-`);
    // A disk that compresses would store zeros in no space.
    if (bytes > 0) writeFileSync(`${probe}/data`, crypto.getRandomValues(new Uint8Array(bytes)));
    return null;
  } catch (error) {
    return error;
  } finally {
    if (probe) rmSync(probe, { recursive: true, force: true });
  }
}
