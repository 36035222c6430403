import { dlopen } from "bun:ffi";
import fs from "node:fs";
import { dirname } from "node:path";
import { leaveToOwner, writeAtomically } from "../system/atomic.ts";
import { errorCode } from "../system/errors.ts";
import { namesIn } from "../system/files.ts";
import { cString, isLinux, LIBRARY } from "../system/libc.ts";
import { mountOf } from "../system/native-files.ts";
import { processStart } from "../system/processes.ts";
import { readForEditing } from "../system/user-files.ts";

// A running host saves its settings at any moment, and takes no lock. So the file that is displaced is looked at
// afterwards, and put back if it is not the one that was read.

/**
 * Gives `file` the text `after` if it still has `before`; null is no file. The new text waits in `privateFolder` where
 * that is on the same disk, so that a kill leaves no copy of the user's tokens in a folder that they may publish.
 */
export function replaceIfUnchanged(
  file: string,
  before: string | null,
  after: string | null,
  privateFolder: string | null,
): boolean {
  const folder = privateFolder && mountOf(privateFolder) === mountOf(dirname(file)) ? privateFolder : dirname(file);
  removeAbandoned(folder);
  const spare = `${folder}/.cdsh-${process.pid}.tmp`;
  try {
    if (after !== null) {
      const mode = fs.statSync(file, { throwIfNoEntry: false })?.mode ?? 0o600;
      writeAtomically(spare, after, { mode: mode & 0o7777 });
      leaveToOwner(spare, file);
    }
    if (readForEditing(file) !== before) return false;
    if (before === null) return placeIfFree(spare, file);
    if (after === null) fs.renameSync(file, spare);
    else if (!exchange(spare, file)) {
      fs.renameSync(spare, file);
      return true;
    }
    if (fs.readFileSync(spare).equals(Buffer.from(before))) return true;
    fs.renameSync(spare, file);
    return false;
  } finally {
    fs.rmSync(spare, { force: true });
  }
}

function placeIfFree(spare: string, file: string): boolean {
  try {
    fs.linkSync(spare, file);
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    // Some file systems have no hard links.
    fs.renameSync(spare, file);
  }
  return true;
}

function removeAbandoned(folder: string): void {
  for (const name of namesIn(folder)) {
    const pid = /^\.+cdsh-(\d+)\.(.*\.)?tmp$/.exec(name)?.[1];
    if (pid && processStart(Number(pid)) === null) fs.rmSync(`${folder}/${name}`, { force: true });
  }
}

/** Swaps two files in one step. False where the file system cannot, as on NFS. */
function exchange(one: string, other: string): boolean {
  const [AT_FDCWD, SWAP] = [isLinux ? -100 : -2, 2];
  const name = isLinux ? "renameat2" : "renameatx_np";
  const signature = { args: ["i32", "ptr", "i32", "ptr", "u32"], returns: "i32" } as const;
  const { symbols } = dlopen(LIBRARY, { [name]: signature });
  return symbols[name]?.(AT_FDCWD, cString(one), AT_FDCWD, cString(other), SWAP) === 0;
}
