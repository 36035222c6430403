import { leaveToOwner, uniqueName, withFolderOf } from "../system/atomic.ts";
import { CdshError, isDenied } from "../system/errors.ts";
import { nodeFs } from "../system/files.ts";
import { cString, libc } from "../system/libc.ts";
import { takeLock } from "../system/lock.ts";
import { storeFolder } from "./open-calls.ts";

const WAIT_MS = 5000;

/** What the store holds. docs/architecture.md describes each. */
type Part = "contents" | "snapshots" | "open" | "changes" | "authors" | "tmp" | "locks" | "last" | "growth" | "pruned";

export function inStore(part: Part, name?: string | number): string {
  return name === undefined ? `${storeFolder()}/${part}` : `${storeFolder()}/${part}/${name}`;
}

/** `fill` writes a new file and says where it belongs, or null to drop it. A reader never sees a part of it. */
export function writeThenPlace(fill: (write: (bytes: string | Uint8Array) => void) => string | null): void {
  const fs = nodeFs();
  const temporary = inStore("tmp", uniqueName());
  const descriptor = withFolderOf(temporary, () => fs.openSync(temporary, "wx", 0o600));
  let isPlaced = false;
  try {
    const path = fill((bytes) => fs.writeFileSync(descriptor, bytes));
    if (path === null) return;
    leaveToOwner(temporary);
    withFolderOf(path, () => fs.renameSync(temporary, path));
    isPlaced = true;
  } finally {
    fs.closeSync(descriptor);
    if (!isPlaced) removeFile(temporary);
  }
}

export function writeWhole(path: string, bytes: string | Uint8Array): void {
  writeThenPlace((write) => {
    write(bytes);
    return path;
  });
}

export function append(path: string, text: string): void {
  withFolderOf(path, () => nodeFs().appendFileSync(path, text, { mode: 0o600 }));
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

const held = new Set<string>();

function holding<Result>(name: string, isShared: boolean, work: () => Result): Result {
  if (held.has(name)) return work();
  const lock = takeLock(inStore("locks", name), WAIT_MS, isShared);
  if (lock === null) throw new CdshError("another cdsh is holding the store of changes. Try again.");
  held.add(name);
  try {
    return work();
  } finally {
    held.delete(name);
    lock.release();
  }
}

/** Pruning removes no content meanwhile, so what `work` finds in the store is still there when it records it. */
export function usingContents<Result>(work: () => Result): Result {
  return holding("contents", true, work);
}

/** One process at a time numbers a change and takes it off the open calls. */
export function recording<Result>(work: () => Result): Result {
  return holding("changes", false, work);
}

/** For pruning, which waits until no call is in `usingContents`. */
export function withoutUsers<Result>(work: () => Result): Result {
  return holding("contents", false, work);
}

export function restoring<Result>(work: () => Result): Result {
  return holding("restoring", false, work);
}
