import { basename } from "node:path";
import { cachedInBatch, onlyCopy, readEach } from "../../relocate/storage.ts";
import { namesIn } from "../../system/files.ts";
import { dshHome, sessionFolderName } from "./home.ts";
import { type Log, readLog } from "./log.ts";

export interface StoredSession {
  id: string;
  folder: string;
  /** The log in the newest format version (its generation), which is the one that dsh reads. */
  log: Log;
}

const LOG_NAME = /^session(?:\.v([1-9]\d*))?\.jsonl(?:\.zstd)?$/;

export function sessionsRoot(): string {
  return `${dshHome()}/sessions`;
}

/** Every generation, newest first. */
export function logsIn(folder: string): { path: string; generation: number }[] {
  const logs = namesIn(folder).flatMap((name) => {
    const match = LOG_NAME.exec(name);
    return match ? [{ path: `${folder}/${name}`, generation: Number(match[1] ?? 0) }] : [];
  });
  return logs.sort((a, b) => b.generation - a.generation);
}

export function findStored(id: string): StoredSession | null {
  const foldersByName = cachedInBatch("dsh", () => Map.groupBy(sessionFolders(), (folder) => basename(folder)));
  const candidates = foldersByName.get(sessionFolderName(id)) ?? [];
  const folder = onlyCopy(candidates.filter((candidate) => logsIn(candidate).length > 0));
  return folder ? readStored(folder) : null;
}

/** Tests `origin`, since a fork has a `parentSession` too. */
export function isSubagent({ log }: StoredSession): boolean {
  return log.header.origin === "subagent";
}

export function subagentsOf(id: string): StoredSession[] {
  const children = cachedInBatch("dsh parents", () => Map.groupBy(sessionFolders(), parentIn));
  const found: StoredSession[] = [];
  const parents = new Set([id]);
  for (const parent of parents) {
    for (const child of readEach(children.get(parent) ?? [], readStored)) {
      found.push(child);
      parents.add(child.id);
    }
  }
  return found;
}

/** Null unless the folder holds a subagent. */
function parentIn(folder: string): unknown {
  const [session] = readEach([folder], readStored);
  return session && isSubagent(session) ? session.log.header.parentSession : null;
}

export function sessionFolders(): string[] {
  const projects = namesIn(sessionsRoot()).flatMap((name) => (name === ".segments" ? [] : `${sessionsRoot()}/${name}`));
  return projects.flatMap((project) => namesIn(project).map((name) => `${project}/${name}`));
}

export function readStored(folder: string): StoredSession | null {
  const [newest] = logsIn(folder);
  const log = newest && readLog(newest.path);
  return log ? { id: log.header.id as string, folder, log } : null;
}
