import { makePrivateDirectory, uniqueName } from "../system/atomic.ts";
import { factsOf, isDirectory, namesIn } from "../system/files.ts";
import { cString, libc } from "../system/libc.ts";
import { nodeFs } from "../system/node-fs.ts";
import { dirname } from "../system/path-text.ts";

// Small files that matter only while a host runs. They are replaced whole, but not synced: no host outlives a crash.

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
    if (Date.now() - (factsOf(`${folder}/${name}`)?.modifiedAt ?? 0) > ageMs) removeNote(`${folder}/${name}`);
  }
}
