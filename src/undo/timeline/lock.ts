import { CdshError } from "../../system/errors.ts";
import { removeFile, stat } from "../../system/files.ts";
import { takeLock } from "../../system/lock.ts";
import { fileId, touch } from "../../system/native-files.ts";
import { timelineFile } from "../store/layout.ts";

const WAIT_STEP_MS = 100;
/** A holder that has shown no progress for this long has been stopped, and loses the lock. */
const FROZEN_MS = 10_000;
const HEARTBEAT_MS = 250;

/** The files that this process touches to show its progress: the locks that it holds, and a recorder's own file. */
export const heartbeatFiles: Set<string> = new Set();
let lastBeat = 0;

export function heartbeat(): void {
  const now = performance.now();
  if (now - lastBeat < HEARTBEAT_MS) return;
  lastBeat = now;
  for (const path of heartbeatFiles) touch(path);
}

export interface TimelineLock extends Disposable {
  /** Throws when the lock was taken away. Call it before writing. */
  confirm(): void;
}

/** Locks a timeline, so that one process at a time works on it. `onWait` may throw, to give up. */
export function lockTimeline(root: string, onWait: () => void = heartbeat): TimelineLock {
  const path = timelineFile(root, "lock");
  for (let startedAt = Date.now(); ; onWait()) {
    const lock = takeLock(path, WAIT_STEP_MS);
    if (lock) return heldLock(path, lock.release);
    if (Date.now() - Math.max(startedAt, stat(path)?.mtimeMs ?? 0) < FROZEN_MS) continue;
    removeFile(path);
    startedAt = Date.now();
  }
}

function heldLock(path: string, release: () => void): TimelineLock {
  const identity = fileId(path);
  heartbeatFiles.add(path);
  return {
    confirm() {
      if (fileId(path) !== identity) throw new CdshError("another cdsh has taken over the checkpoint.");
    },
    [Symbol.dispose]() {
      heartbeatFiles.delete(path);
      release();
    },
  };
}
