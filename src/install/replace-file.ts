import fs from "node:fs";
import { basename, dirname } from "node:path";
import { chownToOwner, makePrivateDirectory, writeAtomically } from "../system/atomic.ts";
import { errorCode, swallow } from "../system/errors.ts";
import { renameSafely } from "../system/exchange.ts";
import { namesIn } from "../system/files.ts";
import { mountOf } from "../system/native-files.ts";
import { processStart } from "../system/processes.ts";
import { toBytes } from "../system/text.ts";
import { readForEditing } from "../system/user-files.ts";

// Compare-and-swap for a file of another program.
// A running host saves its settings at any moment, and takes no lock. So the old file is swapped out and then
// checked, and is put back if its text is no longer the text that was read.

/**
 * Writes `after` to `file` if the file still holds `before`, and returns whether it did. Null means no file.
 * The new text is staged in `privateFolder` if that is on the same mount, so that a killed process leaves no copy of
 * the user's tokens in a folder that they may publish.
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
      chownToOwner(staged, file);
    }
    if (readForEditing(file) !== before) return false;
    if (before === null) return createIfAbsent(staged, file);
    if (after === null) fs.renameSync(file, staged);
    else {
      const exchange = renameSafely(toBytes(staged), toBytes(file), "exchange");
      if (exchange === "blocked") return false;
      if (exchange === "unsupported") {
        // Some file systems, such as NFS, cannot swap two files.
        fs.renameSync(staged, file);
        return true;
      }
    }
    // `staged` now holds the old file.
    if (fs.readFileSync(staged).equals(Buffer.from(before))) return true;
    fs.renameSync(staged, file);
    return false;
  } finally {
    fs.rmSync(staging, { recursive: true, force: true });
  }
}

function createIfAbsent(staged: string, file: string): boolean {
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
