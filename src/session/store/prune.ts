import { basename } from "node:path";
import { writeAtomically } from "../../system/atomic.ts";
import { attempt } from "../../system/errors.ts";
import { namesIn, stat } from "../../system/files.ts";
import { livePid } from "../../system/processes.ts";
import { DAY_MS, HOUR_MS } from "../../system/time.ts";
import { prunePresence } from "../activity/presence.ts";
import { isCallingProcess } from "../calling-process.ts";
import { FILES, sessionFile, sessionFolder, sessionsDirectory, statePath } from "./locations.ts";
import { readRecordFile, type SessionRecord } from "./record.ts";
import { deleteSessionFolder, readRecord, withSessionLock } from "./store.ts";
import { writeTombstone } from "./tombstone.ts";

// Removes the sessions that nobody uses any more.

const UNUSED_MS = 30 * DAY_MS;
const BUDGET_MS = 50;

/** Prunes briefly, at most once an hour. Called for each new session, since those are what make the store grow. */
export function pruneIfDue(): void {
  const lastPrunedFile = statePath("pruned");
  if (Date.now() - (stat(lastPrunedFile)?.mtimeMs ?? 0) < HOUR_MS) return;
  writeAtomically(lastPrunedFile, "");
  pruneSessions(BUDGET_MS);
}

/** Forgets sessions unused for 30 days that no process has open, keeping their guards. */
export function pruneSessions(budgetMs: number = Number.POSITIVE_INFINITY): void {
  const root = sessionsDirectory();
  const names = namesIn(root);
  const deadline = performance.now() + budgetMs;
  // A random start lets runs that end early cover the whole store between them.
  const first = Math.floor(Math.random() * names.length);
  for (let step = 0; step < names.length && performance.now() < deadline; step++) {
    const folder = `${root}/${names[(first + step) % names.length]}`;
    // A session stays if its lock is held, or its record is read-only, damaged or from a newer cdsh.
    if (isUnused(folder) || hasOutlivedProcess(folder)) attempt(() => pruneFolder(folder));
  }
  prunePresence(() => performance.now() < deadline);
}

function isUnused(folder: string): boolean {
  const stats = stat(`${folder}/${FILES.record}`) ?? stat(folder);
  return stats !== null && Date.now() - stats.mtimeMs > UNUSED_MS;
}

/** Whether the session was made for a calling process that has ended. It can then never be used again. */
function hasOutlivedProcess(folder: string): boolean {
  const record = attempt(() => readRecordFile(`${folder}/${FILES.record}`));
  return record?.owner !== undefined && isCallingProcess(record) && livePid(record.owner) === null;
}

function pruneFolder(folder: string): void {
  if (hasOutlivedProcess(folder)) {
    withSessionLock(folder, () => deleteSessionFolder(folder, { preservesGuard: false }), { waitMs: 0 });
    return;
  }
  const stored = readRecordFile(`${folder}/${FILES.record}`);
  const isNeeded = (): boolean => {
    if (stored === null) return stat(`${folder}/${FILES.record}`) !== null;
    return [stored, ...notedAliases(folder, stored.id)].some(isInUse);
  };
  const prune = (): void => {
    // The session may have been used while the lock was being taken.
    if (isNeeded()) return;
    // Read it again by its id, to include the moves that wait in its inbox.
    if (stored) writeTombstone(readRecord(stored.id) ?? stored, "pruned");
    deleteSessionFolder(folder, { preservesGuard: true });
  };
  if (!isNeeded()) withSessionLock(folder, prune, { waitMs: 0 });
}

function isInUse({ id, openIn, turn, owner }: SessionRecord): boolean {
  const hasLiveProcess = [openIn, turn, owner].some((process) => process && livePid(process) !== null);
  return hasLiveProcess || !isUnused(sessionFolder(id));
}

/** Lists an alias in the folder of the session that it stands for, so that pruning need not read the whole store to find it. */
export function noteAlias(target: string, alias: string): void {
  writeAtomically(`${sessionFile(target, "aliases")}/${basename(sessionFolder(alias))}`, "", { parents: "make" });
}

function notedAliases(folder: string, target: string): SessionRecord[] {
  return namesIn(`${folder}/${FILES.aliases}`)
    .map((name) => readRecordFile(`${sessionsDirectory()}/${name}/${FILES.record}`))
    .filter((record): record is SessionRecord => record?.aliasOf === target);
}
