import { rmdirSync } from "node:fs";
import { findCheckout } from "../../checkout/checkout.ts";
import { attempt, succeeds } from "../../system/errors.ts";
import { stat } from "../../system/files.ts";
import { parseObject } from "../../system/json.ts";
import { livePid } from "../../system/processes.ts";
import { MINUTE_MS } from "../../system/time.ts";
import { configOrDefaults } from "../config.ts";
import { defaultPosition } from "../directory.ts";
import { FILES, hashedName, sessionFile, sessionsDirectory } from "../store/locations.ts";
import { hasAdapter, readRecordFile, type SessionRecord } from "../store/record.ts";
import { folderOfSession, type StateFolder, stateFolder } from "../store/state-folder.ts";
import { readRecord } from "../store/store.ts";
import { isMidTurn, liveHostPid } from "./turn.ts";

// Tracks which sessions are in which checkout. Each checkout has a presence folder with an empty file for every session
// that has been in it, so that nobody need read all sessions. A reader checks each entry against the session's record,
// and removes it if it is out of date.

/** Publishes a session's default directory, which can come from variables that other sessions cannot see. */
const DEFAULT_DIRECTORY_FILE = "default-directory";

function presenceFolder(name: string): StateFolder {
  return stateFolder("presence", name);
}

/** Removes the folders of checkouts that nobody has been in for a month. */
export function prunePresence(hasTime: () => boolean): void {
  for (const name of stateFolder("presence").names()) {
    if (!hasTime()) return;
    const folder = presenceFolder(name);
    folder.sweep();
    // The removal fails if a session has just arrived.
    if (folder.names(1).length === 0) succeeds(() => rmdirSync(folder.path));
  }
}

/** The root of the checkout that the session is in. */
export function checkoutOf({ id, override, workspace }: SessionRecord): string | null {
  if (override) return override.checkout?.root ?? null;
  const byDefault = parseObject(folderOfSession(id).readLine(DEFAULT_DIRECTORY_FILE))?.directory;
  return findCheckout(typeof byDefault === "string" ? byDefault : workspace)?.root ?? null;
}

/**
 * Notes that the session is in its checkout, and returns true when it has just arrived. Places outside any checkout
 * share one folder.
 */
export function markPresent(record: SessionRecord): boolean {
  const root = record.override ? checkoutOf(record) : (findCheckout(saveDefaultDirectory(record))?.root ?? null);
  const isNewEntry = presenceFolder(hashedName(root ?? "")).touch(hashedName(record.id));
  return isNewEntry && root !== null;
}

/** Saves the default directory for other sessions to read. Returns where the session is when it has no override. */
function saveDefaultDirectory(record: SessionRecord): string {
  const directory = defaultPosition(record, configOrDefaults())?.directory;
  if (directory === undefined) folderOfSession(record.id).remove(DEFAULT_DIRECTORY_FILE);
  else folderOfSession(record.id).writeLine(DEFAULT_DIRECTORY_FILE, JSON.stringify({ directory }));
  return directory ?? record.workspace;
}

export type Activity = "working" | "idle" | "asking" | "ended";

const RECENT_MS = 15 * MINUTE_MS;
const OTHERS_LIMIT = 32;
const ANCESTOR_LIMIT = 16;

export function activityOf(record: SessionRecord): Activity {
  if (!isLive(record)) return "ended";
  const isWorking = isAtWork(record);
  // The host still waits for the user's answer if the session has made no call since the `asking` file was touched.
  const isPrompting = isWorking && modifiedAt(record.id, "asking") >= modifiedAt(record.id, "record");
  if (isPrompting || record.relocation?.state === "awaiting-user") return "asking";
  return isWorking ? "working" : "idle";
}

/** Whether a session's agent may write at any moment. One that waits for an approval may, too. */
export function isAtWork(record: SessionRecord): boolean {
  return isMidTurn(record) || (isSubagent(record) && hasAdapter(record));
}

/**
 * A session is live while its adapter has it open or its process runs. With neither, it is live for a while after each
 * call.
 */
export function isLive(record: SessionRecord): boolean {
  const topAncestor = hasAdapter(record) ? ancestorsOf(record).at(-1) : undefined;
  const owningSession = topAncestor ?? record;
  if (owningSession.openIn !== undefined) return liveHostPid(owningSession) !== null || isMidTurn(owningSession);
  if (owningSession.owner) return livePid(owningSession.owner) !== null;
  return isMidTurn(owningSession) || Date.now() - modifiedAt(record.id, "record") < RECENT_MS;
}

/** A subagent has a parent and no host process of its own. A conversation that a host has forked has one. */
export function isSubagent({ parent, openIn }: SessionRecord): boolean {
  return parent !== null && openIn === undefined;
}

/** The sessions that this one works for, nearest first. */
export function ancestorsOf(record: SessionRecord): SessionRecord[] {
  const ancestors: SessionRecord[] = [];
  for (let child: SessionRecord | null = record; child && isSubagent(child) && ancestors.length < ANCESTOR_LIMIT; ) {
    child = readOthersRecord(child.parent ?? "");
    if (child) ancestors.push(child);
  }
  return ancestors;
}

/** Whether two sessions are one, or one is the other's alias or subagent. Those do not count against each other. */
export function isRelated(own: SessionRecord, id: string): boolean {
  const other = id === own.id ? own : recordOf(id);
  const belongsTo = (child: SessionRecord, parent: SessionRecord): boolean =>
    [child, ...ancestorsOf(child)].some((each) => (each.aliasOf ?? each.id) === parent.id);
  return other !== null && (belongsTo(own, other) || belongsTo(other, own));
}

/** A session's record; for an alias, its owner's. Null once the session has been closed. */
export function recordOf(id: string): SessionRecord | null {
  const own = readOthersRecord(id);
  return own?.aliasOf ? readOthersRecord(own.aliasOf) : own;
}

export function isLiveId(id: string): boolean {
  const record = recordOf(id);
  return record !== null && isLive(record);
}

/** The other live sessions in a checkout, sorted by id, up to a limit. */
export function othersIn(root: string | null, own: SessionRecord): SessionRecord[] {
  if (root === null) return [];
  const others: SessionRecord[] = [];
  for (const record of liveAmong(hashedName(root))) {
    if (!isRelated(own, record.id)) others.push(record);
    if (others.length === OTHERS_LIMIT) break;
  }
  return others.sort((a, b) => (a.id < b.id ? -1 : 1));
}

/** Every live session in a checkout. */
export function liveIn(root: string): SessionRecord[] {
  return [...liveAmong(hashedName(root))];
}

export function liveSessions(): SessionRecord[] {
  return stateFolder("presence")
    .names()
    .flatMap((name) => [...liveAmong(name)]);
}

/** The live sessions in one presence folder. Stale entries are removed as they are met, so each is read only once. */
function* liveAmong(checkoutHash: string): Generator<SessionRecord> {
  const folder = presenceFolder(checkoutHash);
  for (const name of folder.names()) {
    const stored = attempt(() => readRecordFile(`${sessionsDirectory()}/${name}/${FILES.record}`));
    // Read it again by its id, to include the moves that wait in its inbox.
    const record = stored && readOthersRecord(stored.id);
    if (record && isLive(record) && hashedName(checkoutOf(record) ?? "") === checkoutHash) yield record;
    else folder.remove(name);
  }
}

function modifiedAt(id: string, file: "asking" | "record"): number {
  return stat(sessionFile(id, file))?.mtimeMs ?? 0;
}

/** Null also for a damaged record, since another session's damage must not stop this one. */
function readOthersRecord(id: string): SessionRecord | null {
  return attempt(() => readRecord(id));
}
