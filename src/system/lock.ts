import { closeSync, fstatSync, statSync } from "node:fs";
import { openToAppend, withFolderOf } from "./atomic.ts";
import { systemError } from "./errors.ts";
import { EAGAIN, errno, libc } from "./libc.ts";

const [SHARED, EXCLUSIVE, WITHOUT_WAITING] = [1, 2, 4];

export interface Lock {
  release(): void;
}

/** An flock(2) lock, which the kernel frees when its holder dies. Null when it stays taken for `waitMs`. */
export function takeLock(path: string, waitMs: number, isShared = false): Lock | null {
  const deadline = performance.now() + waitMs;
  for (;;) {
    const lock = tryLock(path, isShared ? SHARED : EXCLUSIVE);
    if (lock || performance.now() >= deadline) return lock;
    Bun.sleepSync(1 + Math.random() * 8);
  }
}

function tryLock(path: string, kind: number): Lock | null {
  const descriptor = withFolderOf(path, () => openToAppend(path));
  const release = (): void => closeSync(descriptor);
  if (libc.flock(descriptor, kind | WITHOUT_WAITING) !== 0) {
    const number = errno();
    release();
    if (number === EAGAIN) return null;
    throw systemError(path, number);
  }
  // The last holder may have removed the file, and a lock on a removed file excludes nobody.
  if (statSync(path, { throwIfNoEntry: false })?.ino === fstatSync(descriptor).ino) return { release };
  release();
  return null;
}
