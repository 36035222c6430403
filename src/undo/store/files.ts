import { appendFileSync, closeSync, openSync, renameSync, writeFileSync } from "node:fs";
import { leaveToOwner, uniqueName, withFolderOf } from "../../system/atomic.ts";
import { isDenied } from "../../system/errors.ts";
import { stat } from "../../system/files.ts";
import { cString, libc } from "../../system/libc.ts";
import { inStore } from "./layout.ts";

/** A file takes whole blocks of the disk. */
export const DISK_BLOCK = 4096;

let grown = 0;

/** A reader never sees a part of the file. */
export function writeWhole(path: string, content: string | Uint8Array | Generator<string | Uint8Array>): void {
  const temporary = inStore("tmp", uniqueName());
  const descriptor = withFolderOf(temporary, () => openSync(temporary, "wx", 0o600));
  try {
    for (const piece of typeof content === "string" || content instanceof Uint8Array ? [content] : content)
      writeFileSync(descriptor, piece);
    leaveToOwner(temporary);
    withFolderOf(path, () => renameSync(temporary, path));
  } catch (error) {
    removeFile(temporary);
    throw error;
  } finally {
    closeSync(descriptor);
  }
}

export function append(path: string, text: string): void {
  withFolderOf(path, () => appendFileSync(path, text, { mode: 0o600 }));
  leaveToOwner(path);
}

export function removeFile(path: string): void {
  libc.unlink(cString(path));
}

/** False inside a sandbox or a guard. Landlock answers `access` as if it were not there, so a file is opened. */
export function canWriteStore(): boolean {
  try {
    append(inStore("last"), "");
    return true;
  } catch (error) {
    return !isDenied(error);
  }
}

export function onDisk(size: number): number {
  return Math.ceil(size / DISK_BLOCK) * DISK_BLOCK;
}

export function noteGrowth(bytes: number): void {
  grown += bytes;
}

/**
 * The store's growth since it was last pruned is the length of one file, a byte for each block. So no call has to
 * measure the store, or take a lock to count.
 */
export function saveGrowth(): void {
  const blocks = Math.floor(grown / DISK_BLOCK);
  grown -= blocks * DISK_BLOCK;
  if (blocks > 0) append(inStore("growth"), ".".repeat(blocks));
}

export function growth(): number {
  return (stat(inStore("growth"))?.size ?? 0) * DISK_BLOCK;
}
