import { appendFileSync } from "node:fs";
import { leaveToOwner, withFolderOf, writeAtomically } from "../../system/atomic.ts";
import { isDenied } from "../../system/errors.ts";
import { stat } from "../../system/files.ts";
import { inStore } from "./layout.ts";

// Writing in the undo store, and counting how much it grows.

/** A file takes whole blocks of the disk. */
export const DISK_BLOCK = 4096;

let grown = 0;

/** Writes a file of the store atomically. A sync for each file would cost too much, so readers verify what they read. */
export function writeToStore(path: string, content: Parameters<typeof writeAtomically>[1]): void {
  writeAtomically(path, content, { durability: "none", parents: "make", temporaryFolder: inStore("tmp") });
}

export function append(path: string, text: string): void {
  withFolderOf(path, () => appendFileSync(path, text, { mode: 0o600 }));
  leaveToOwner(path);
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
