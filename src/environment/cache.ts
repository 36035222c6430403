import { basename } from "node:path";
import type { Guard } from "../session/store/guard-record.ts";
import { hashedName, sessionFolder, temporaryFolder } from "../session/store/locations.ts";
import { folderOfSession, type StateFolder, stateFolder } from "../session/store/state-folder.ts";
import { attempt } from "../system/errors.ts";
import { readText, stat } from "../system/files.ts";
import { parseObject } from "../system/json.ts";
import { fileId } from "../system/native-files.ts";
import type { Layer, LoadResult } from "./source.ts";

// The cache of loaded environments, and the stamps that tell whether a file has changed since a load.

interface Entry {
  loaded: LoadResult;
  stamps: string[];
  expires?: number;
}

/** The last successful load of a source's files, kept as a fallback (problems.ts). */
export interface LastLoad {
  /** Null once the user has revoked trust in one of the files. */
  layer: Layer | null;
  /** The hashes of the files. */
  contents: string[];
  trust?: string[];
}

const ENTRY_LIMIT = 64;
const READ_LIMIT = 1 << 16;
const RESULT_PREFIX = "result-";

/** A session's loaded environments. If the cache is not writable, as in a host's sandbox, each call loads again. */
export class Cache {
  readonly folder: StateFolder;

  /** A guarded command can write its cache, so it gets a separate one, which unguarded calls never read. */
  constructor(id: string, guard: Guard | null) {
    const isGuarded = guard !== null && !guard.isFence;
    this.folder = isGuarded
      ? stateFolder("temporary", `${basename(temporaryFolder(sessionFolder(id)))}/environment`)
      : folderOfSession(id, "environment");
  }

  /** The result stored under this key, if nothing that it depends on has changed. */
  result(key: string): LoadResult | null {
    const entry = this.read<Entry>(RESULT_PREFIX + key);
    if (!Array.isArray(entry?.loaded?.watched)) return null;
    const isUnchanged = entry.loaded.watched.every((path, at) => contentStampOf(path) === entry.stamps?.[at]);
    return isUnchanged && (entry.expires === undefined || Date.now() < entry.expires) ? entry.loaded : null;
  }

  /** Saves nothing if a file changed during the load, since the result may reflect either version. */
  saveResult(key: string, loaded: LoadResult, loadStartedAt: number, expires?: number): void {
    if (loaded.watched === null || loaded.watched.some((path) => (stat(path)?.mtimeMs ?? 0) >= loadStartedAt)) return;
    const names = this.folder.names().filter((name) => name.startsWith(RESULT_PREFIX));
    if (names.length >= ENTRY_LIMIT) for (const name of names) this.folder.remove(name);
    this.write(RESULT_PREFIX + key, { loaded, stamps: loaded.watched.map(contentStampOf), expires } satisfies Entry);
  }

  lastLoad(key: string): LastLoad | null {
    const stored = this.read<LastLoad | Layer>(`last-${key}`);
    // Earlier releases stored the layer alone.
    return stored && "variables" in stored ? { layer: stored, contents: [] } : stored;
  }

  saveLastLoad(key: string, load: LastLoad): void {
    this.write(`last-${key}`, load);
  }

  private read<Value>(name: string): Value | null {
    return attempt(() => parseObject(this.folder.read(name) ?? "") as Value | null);
  }

  /** A failure is passed over: without the cache a call is slower, and still right. */
  private write(name: string, value: unknown): void {
    attempt(() => this.folder.write(name, JSON.stringify(value)));
  }
}

/** A value that changes whenever the file does. It covers a small file's content, as two edits can share an mtime. */
export function contentStampOf(path: string): string {
  const stats = stat(path);
  if (stats === null) return "";
  return `${fileId(path)}:${stats.mtimeMs}:${contentHashOf(path)}`;
}

/** A hash of the content, or just the size of a large file. Unlike a stamp, it is the same for a copy of the file. */
export function contentHashOf(path: string): string {
  const stats = stat(path);
  if (!stats?.isFile() || stats.size > READ_LIMIT) return String(stats?.size);
  return attempt(() => hashedName(readText(path) ?? "")) ?? "unreadable";
}

export function cacheKeyOf(...parts: unknown[]): string {
  return hashedName(JSON.stringify(parts));
}
