import { appendFileSync } from "node:fs";
import { chownToOwner, withFolderOf, writeAtomically } from "../../system/atomic.ts";
import { attempt, isDenied } from "../../system/errors.ts";
import { readText, stat } from "../../system/files.ts";
import { parseObject } from "../../system/json.ts";
import { inStore } from "./layout.ts";

// Writing in the undo store, and counting how much it grows.

export const DISK_BLOCK = 4096;

let unsavedGrowth = 0;

/** Writes a file of the store atomically. Syncing each file would cost too much, so readers verify what they read. */
export function writeToStore(path: string, content: Parameters<typeof writeAtomically>[1]): void {
  writeAtomically(path, content, { durability: "none", parents: "make", temporaryFolder: inStore("tmp") });
}

/** Null when the file is missing, damaged or cannot be read. */
export function readStoredObject(path: string): object | null {
  return parseObject(attempt(() => readText(path, 1 << 30)) ?? "");
}

export function append(path: string, text: string): void {
  withFolderOf(path, () => appendFileSync(path, text, { mode: 0o600 }));
  chownToOwner(path);
}

/** False inside a sandbox or a guard. It opens a file to find out, since access(2) ignores Landlock's rules. */
export function canWriteStore(): boolean {
  try {
    append(inStore("last"), "");
    return true;
  } catch (error) {
    return !isDenied(error);
  }
}

/** Rounds a file's size up to whole disk blocks. */
export function onDisk(size: number): number {
  return Math.ceil(size / DISK_BLOCK) * DISK_BLOCK;
}

export function noteGrowth(bytes: number): void {
  unsavedGrowth += bytes;
}

/**
 * Adds this process's growth to the `growth` file, one byte for each disk block. That file's length is then the growth
 * since the last pruning, so no call has to measure the store, or take a lock to count.
 */
export function saveGrowth(): void {
  const blocks = Math.floor(unsavedGrowth / DISK_BLOCK);
  unsavedGrowth -= blocks * DISK_BLOCK;
  if (blocks > 0) append(inStore("growth"), ".".repeat(blocks));
}

export function growth(): number {
  return (stat(inStore("growth"))?.size ?? 0) * DISK_BLOCK;
}
