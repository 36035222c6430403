import { hashedName } from "../session/locations.ts";
import { makePrivateDirectory, writeAtomically } from "../system/atomic.ts";
import { namesIn, readText, stat } from "../system/files.ts";
import { parseObject } from "../system/json.ts";
import { cString, libc } from "../system/libc.ts";
import type { Loaded } from "./source.ts";

interface Entry {
  loaded: Loaded;
  stamps: string[];
  expires?: number;
}

const ENTRY_LIMIT = 64;
const READ_LIMIT = 1 << 16;

/** The result stored under this key, if nothing that it depends on has changed. */
export function readCache(folder: string, key: string): Loaded | null {
  try {
    const entry = parseObject(readText(`${folder}/${key}`, 16 << 20) ?? "") as Entry | null;
    const isFresh = entry?.loaded.watched?.every((path, at) => stampOf(path) === entry.stamps[at]);
    return entry && isFresh && (entry.expires === undefined || Date.now() < entry.expires) ? entry.loaded : null;
  } catch {
    return null;
  }
}

/** Not if a file has changed since `began`: the result may be from before or after. */
export function writeCache(folder: string, key: string, loaded: Loaded, began: number, expires?: number): void {
  if (loaded.watched === null || loaded.watched.some((path) => (stat(path)?.modifiedAt ?? 0) >= began)) return;
  try {
    makePrivateDirectory(folder);
    const names = namesIn(folder);
    if (names.length >= ENTRY_LIMIT) for (const name of names) libc.unlink(cString(`${folder}/${name}`));
    const entry: Entry = { loaded, stamps: loaded.watched.map(stampOf), expires };
    writeAtomically(`${folder}/${key}`, JSON.stringify(entry));
  } catch {
    // Without a cache it is slower, and still right.
  }
}

/** A small file is known by its content too, since two edits can share a time. */
export function stampOf(path: string): string {
  const facts = stat(path);
  if (facts === null) return "";
  const content = facts.kind === "file" && facts.size <= READ_LIMIT ? hashedName(readText(path) ?? "") : facts.size;
  return `${facts.identity}:${facts.modifiedAt}:${content}`;
}
