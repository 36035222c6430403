import { listedOnce } from "../../relocate/batch.ts";
import { CdshError } from "../../system/errors.ts";
import { namesIn } from "../../system/files.ts";
import { basename } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";
import { dshHome } from "./home.ts";
import { type Log, readLog } from "./log.ts";
import { sessionFolderName } from "./names.ts";

export interface StoredSession {
  id: string;
  folder: string;
  /** The newest generation, which is the one that dsh reads. */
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
  const candidates = listedOnce("dsh", () => Map.groupBy(sessionFolders(), basename)).get(sessionFolderName(id)) ?? [];
  const [folder, second] = candidates.filter((candidate) => logsIn(candidate).length > 0);
  if (folder && second) {
    throw new CdshError(
      `dsh has two copies of this session, ${printable(folder)} and ${printable(second)}.\nMove the stale one out of ${printable(sessionsRoot())}.`,
    );
  }
  return folder ? readStored(folder) : null;
}

/** Every session whose header can be read. */
export function allStored(onUnreadable: (folder: string, error: unknown) => void): StoredSession[] {
  return sessionFolders().flatMap((folder) => {
    try {
      return readStored(folder) ?? [];
    } catch (error) {
      onUnreadable(folder, error);
      return [];
    }
  });
}

/** A fork has a parent too, but no origin. */
export function isSubagent({ log }: StoredSession): boolean {
  return log.header.origin === "subagent";
}

export function subagentsOf(id: string): StoredSession[] {
  const children = listedOnce("dsh parents", () => Map.groupBy(sessionFolders(), parentIn));
  const found: StoredSession[] = [];
  const parents = new Set([id]);
  for (const parent of parents) {
    for (const child of (children.get(parent) ?? []).flatMap((folder) => readIfSound(folder) ?? [])) {
      found.push(child);
      parents.add(child.id);
    }
  }
  return found;
}

/** Null unless the folder holds a subagent. */
function parentIn(folder: string): unknown {
  const session = readIfSound(folder);
  return session && isSubagent(session) ? session.log.header.parentSession : null;
}

function readIfSound(folder: string): StoredSession | null {
  try {
    return readStored(folder);
  } catch {
    return null;
  }
}

function sessionFolders(): string[] {
  return projectFolders().flatMap((project) => namesIn(project).map((name) => `${project}/${name}`));
}

function readStored(folder: string): StoredSession | null {
  const [newest] = logsIn(folder);
  const log = newest && readLog(newest.path);
  return log ? { id: log.header.id as string, folder, log } : null;
}

function projectFolders(): string[] {
  const root = sessionsRoot();
  return namesIn(root).flatMap((name) => (name === ".segments" ? [] : `${root}/${name}`));
}
