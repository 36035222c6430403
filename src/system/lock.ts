import { closeSync, constants, fstatSync, openSync } from "node:fs";
import { openToAppend, withFolderOf } from "./atomic.ts";
import { systemError } from "./errors.ts";
import { stat } from "./files.ts";
import { EAGAIN, errno, libc } from "./libc.ts";

// Locks by flock(2), which the kernel frees when their holder dies.

const [LOCK_EX, LOCK_NB] = [2, 4];

export interface Lock {
  release(): void;
}

type HeldLock = Lock & Disposable;

/** Locks a file, which is made if need be. Null when another process still holds it after `waitMs`. */
export function takeLock(path: string, waitMs: number): HeldLock | null {
  for (const lock of attempts(path, openLockFile, performance.now() + waitMs)) {
    if (lock) return lock;
    Bun.sleepSync(1 + Math.random() * 8);
  }
  return null;
}

/** Like `takeLock`, for a process that has other things to do while it waits. */
export function awaitLock(path: string, waitMs: number): Promise<HeldLock | null> {
  return firstAcquired(attempts(path, openLockFile, performance.now() + waitMs));
}

/** Locks a folder itself, which needs no right to write. Null when another process still holds it at the deadline. */
export function lockFolder(path: string, deadline: number): Promise<HeldLock | null> {
  return firstAcquired(attempts(path, (folder) => openSync(folder, constants.O_RDONLY), deadline));
}

async function firstAcquired(locks: Generator<HeldLock | null>): Promise<HeldLock | null> {
  for (const lock of locks) {
    if (lock) return lock;
    await Bun.sleep(20);
  }
  return null;
}

/** Yields the lock, or null whenever the caller should wait a moment. Ends at the deadline. */
function* attempts(path: string, open: (path: string) => number, deadline: number): Generator<HeldLock | null> {
  for (;;) {
    const lock = tryLock(path, open(path));
    if (lock === null && performance.now() >= deadline) return;
    yield lock;
  }
}

function openLockFile(path: string): number {
  return withFolderOf(path, () => openToAppend(path));
}

function tryLock(path: string, descriptor: number): HeldLock | null {
  const release = (): void => closeSync(descriptor);
  const failure = libc.flock(descriptor, LOCK_EX | LOCK_NB) === 0 ? 0 : errno();
  // The last holder may have removed the file, and a lock on a removed file excludes nobody.
  if (failure === 0 && stat(path)?.ino === fstatSync(descriptor).ino) return { release, [Symbol.dispose]: release };
  release();
  if (failure !== 0 && failure !== EAGAIN) throw systemError(path, failure);
  return null;
}
