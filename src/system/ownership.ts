import { nodeFs } from "./node-fs.ts";
import { dirname } from "./path-text.ts";

/** Run by root, gives what was just made to whoever owns the file that it `replaces`, or else its folder. */
export function leaveToOwner(made: string, replaces: string = made): void {
  if (process.geteuid?.() !== 0) return;
  const fs = nodeFs();
  const replaced = replaces === made ? undefined : fs.lstatSync(replaces, { throwIfNoEntry: false });
  const { uid, gid } = replaced ?? fs.statSync(dirname(made));
  try {
    if (uid !== 0 || replaced) fs.lchownSync(made, uid, gid);
  } catch {
    // Root in a container, or on a network mount, may not give files away.
  }
}

/** cdsh is also started by commands that have set a umask, which must not take our files away from us. */
export function withPrivateUmask<Result>(work: () => Result): Result {
  const umask = process.umask(0o077);
  try {
    return work();
  } finally {
    process.umask(umask);
  }
}
