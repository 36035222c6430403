import { makePrivateDirectory, uniqueName } from "./atomic.ts";
import { isDirectory, namesIn, nodeFs, stat, touch } from "./files.ts";
import { cString, libc, O_CLOEXEC } from "./libc.ts";
import { dirname } from "./paths.ts";
import { writeTo } from "./stdio.ts";

// Small files that need not outlive a crash. They are replaced whole, but not synced.

const O_WRONLY = 1;
const SWEEP_LIMIT = 200;

export function writeNote(path: string, text: string): void {
  if (!isDirectory(dirname(path))) makePrivateDirectory(dirname(path));
  const temporary = `${dirname(path)}/.${uniqueName()}`;
  nodeFs().writeFileSync(temporary, text, { mode: 0o600 });
  nodeFs().renameSync(temporary, path);
}

export function removeNote(path: string): void {
  libc.unlink(cString(path));
}

/** Removes some of those that nobody came back for. */
export function sweepNotes(folder: string, ageMs: number): void {
  for (const name of namesIn(folder, SWEEP_LIMIT)) {
    if (Date.now() - (stat(`${folder}/${name}`)?.modifiedAt ?? 0) > ageMs) removeNote(`${folder}/${name}`);
  }
}

/** Sets an empty note's time, making it if need be. True when it is new. Read-only state must not stop a call. */
export function touchNote(path: string): boolean {
  if (touch(path) || stat(path)) return false;
  try {
    writeNote(path, "");
    return true;
  } catch {
    return false;
  }
}

/** For a note of one line that changes often: only the first write loads `node:fs`. Old bytes may follow the line. */
export function overwriteLine(path: string, line: string): void {
  const descriptor = libc.open(cString(path), O_WRONLY | O_CLOEXEC);
  try {
    if (descriptor < 0) writeNote(path, `${line}\n`);
    else writeTo(descriptor, `${line}\n`);
  } catch {
    // As above.
  } finally {
    if (descriptor >= 0) libc.close(descriptor);
  }
}
