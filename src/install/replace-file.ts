import fs from "node:fs";
import { basename, dirname } from "node:path";
import { leaveToOwner, makePrivateDirectory, writeAtomically } from "../system/atomic.ts";
import { errorCode, swallow } from "../system/errors.ts";
import { renameSafely } from "../system/exchange.ts";
import { namesIn } from "../system/files.ts";
import { mountOf } from "../system/native-files.ts";
import { processStart } from "../system/processes.ts";
import { toBytes } from "../system/text.ts";
import { readForEditing } from "../system/user-files.ts";

// Compare-and-swap for a file of another program.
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
  const staging = `${folder}/.cdsh-${process.pid}.tmp`;
  const staged = `${staging}/${basename(file)}`;
  try {
    makePrivateDirectory(staging);
    if (after !== null) {
      const mode = fs.statSync(file, { throwIfNoEntry: false })?.mode ?? 0o600;
      writeAtomically(staged, after, { mode: mode & 0o7777 });
      leaveToOwner(staged, file);
    }
    if (readForEditing(file) !== before) return false;
    if (before === null) return placeIfFree(staged, file);
    if (after === null) fs.renameSync(file, staged);
    else {
      const exchange = renameSafely(toBytes(staged), toBytes(file), "exchange");
      if (exchange === "blocked") return false;
      if (exchange === "unsupported") {
        // As on NFS.
        fs.renameSync(staged, file);
        return true;
      }
    }
    if (fs.readFileSync(staged).equals(Buffer.from(before))) return true;
    fs.renameSync(staged, file);
    return false;
  } finally {
    fs.rmSync(staging, { recursive: true, force: true });
  }
}

function placeIfFree(staged: string, file: string): boolean {
  try {
    fs.linkSync(staged, file);
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    swallow(error);
    // Some file systems have no hard links.
    fs.renameSync(staged, file);
  }
  return true;
}

/** Removes the staging folders of cdsh processes that were killed. */
function removeAbandoned(folder: string): void {
  for (const name of namesIn(folder)) {
    const pid = /^\.+cdsh-(\d+)\.(.*\.)?tmp$/.exec(name)?.[1];
    if (pid && processStart(Number(pid)) === null) fs.rmSync(`${folder}/${name}`, { recursive: true, force: true });
  }
}
