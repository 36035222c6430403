import { systemError } from "./errors.ts";
import { cString, EAGAIN, errno, libc, O_CLOEXEC } from "./libc.ts";
import type { Lock } from "./lock.ts";

const LOCK_EXCLUSIVE_WITHOUT_WAITING = 2 | 4;

/** A lock on a folder itself, which needs no right to write. Null when it is still taken at the deadline. */
export async function lockFolder(path: string, deadline: number): Promise<Lock | null> {
  const descriptor = libc.open(cString(path), O_CLOEXEC);
  if (descriptor < 0) throw systemError(path);
  const release = (): void => void libc.close(descriptor);
  while (libc.flock(descriptor, LOCK_EXCLUSIVE_WITHOUT_WAITING) !== 0) {
    const number = errno();
    if (number !== EAGAIN || performance.now() >= deadline) {
      release();
      if (number === EAGAIN) return null;
      throw systemError(path, number);
    }
    await Bun.sleep(20);
  }
  return { release };
}
