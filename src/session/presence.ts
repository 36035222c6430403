import { rmdirSync } from "node:fs";
import { findCheckout } from "../checkout/checkout.ts";
import { stat } from "../system/files.ts";
import { parseObject } from "../system/json.ts";
import { livePid } from "../system/processes.ts";
import { configOrDefaults } from "./config.ts";
import { defaultPosition } from "./directory.ts";
import { FILES, hashedName, sessionFile, sessionsDirectory } from "./locations.ts";
import { hasAdapter, readRecordFile, type SessionRecord } from "./record.ts";
import { folderOfSession, StateFolder } from "./state-folder.ts";
import { readRecord } from "./store.ts";
import { isMidTurn, openingProcess } from "./turn.ts";

// Each checkout has a folder with an empty file for every session that has been in it, so that nobody need read all
// sessions. An entry may be old, so whoever reads one checks it against the record, and removes it if it is out of date.

const KEPT_DAYS = 30;
/** In a session's folder. A default directory may come from its host's variables, which no other session has. */
const DEFAULT_FILE = "default-directory";

function presenceFolder(name: string): StateFolder {
  return new StateFolder(`present/${name}`, KEPT_DAYS);
}

/** Removes the folders of checkouts that nobody has been in for a month. */
export function prunePresence(hasTime: () => boolean): void {
  for (const name of new StateFolder("present").names()) {
    if (!hasTime()) return;
    const folder = presenceFolder(name);
    folder.sweep();
    try {
      if (folder.names(1).length === 0) rmdirSync(folder.path);
    } catch {
      // A session has just arrived.
    }
  }
}

/** The root of the checkout that the session is in. */
export function checkoutOf({ id, override, workspace }: SessionRecord): string | null {
  if (override) return override.checkout?.root ?? null;
  const byDefault = parseObject(folderOfSession(id).readLine(DEFAULT_FILE))?.directory;
  return findCheckout(typeof byDefault === "string" ? byDefault : workspace)?.root ?? null;
}

/** True when the session is new to its checkout. Those outside any checkout have a folder too. */
export function markPresent(record: SessionRecord): boolean {
  const root = record.override ? checkoutOf(record) : (findCheckout(keepDefault(record))?.root ?? null);
  return presenceFolder(hashedName(root ?? "")).touch(hashedName(record.id)) && root !== null;
}

/** Where the session is when it has no override. */
function keepDefault(record: SessionRecord): string {
  const directory = defaultPosition(record, configOrDefaults())?.directory;
  if (directory === undefined) folderOfSession(record.id).remove(DEFAULT_FILE);
  else folderOfSession(record.id).writeLine(DEFAULT_FILE, JSON.stringify({ directory }));
  return directory ?? record.workspace;
}

export type Activity = "working" | "idle" | "asking" | "ended";

const RECENT_MS = 15 * 60_000;
const OTHERS_LIMIT = 32;
const ANCESTOR_LIMIT = 16;

export function activityOf(record: SessionRecord): Activity {
  if (!isLive(record)) return "ended";
  const isWorking = isMidTurn(record) || (isSubagent(record) && hasAdapter(record));
  // Any later call sets the record's time.
  const isPrompting = isWorking && timeOf(record.id, "asking") >= timeOf(record.id, "record");
  return isPrompting || record.relocation?.state === "awaiting-user" ? "asking" : isWorking ? "working" : "idle";
}

/** While its adapter has it open, or its process runs. Any other session is live for a while after each call. */
export function isLive(record: SessionRecord): boolean {
  const holder = (hasAdapter(record) && ancestorsOf(record).at(-1)) || record;
  if (holder.openIn !== undefined) return openingProcess(holder) !== null || isMidTurn(holder);
  if (holder.owner) return livePid(holder.owner) !== null;
  return isMidTurn(holder) || Date.now() - timeOf(record.id, "record") < RECENT_MS;
}

/** A conversation that a host has forked stands on its own. */
export function isSubagent({ parent, openIn }: SessionRecord): boolean {
  return parent !== null && openIn === undefined;
}

/** The sessions that this one works for, nearest first. */
export function ancestorsOf(record: SessionRecord): SessionRecord[] {
  const ancestors: SessionRecord[] = [];
  for (let child: SessionRecord | null = record; child && isSubagent(child) && ancestors.length < ANCESTOR_LIMIT; ) {
    child = soundRecord(() => readRecord(child?.parent ?? ""));
    if (child) ancestors.push(child);
  }
  return ancestors;
}

/** Aliases, and a parent and its subagent, do not count against each other. */
export function isKin(own: SessionRecord, id: string): boolean {
  const other = id === own.id ? own : recordOf(id);
  const leadsTo = (child: SessionRecord, parent: SessionRecord): boolean =>
    [child, ...ancestorsOf(child)].some((each) => (each.aliasOf ?? each.id) === parent.id);
  return other !== null && (leadsTo(own, other) || leadsTo(other, own));
}

/** For an alias, its owner's. Null once the session has been closed. */
export function recordOf(id: string): SessionRecord | null {
  const own = soundRecord(() => readRecord(id));
  return own?.aliasOf ? soundRecord(() => readRecord(own.aliasOf ?? "")) : own;
}

export function isLiveId(id: string): boolean {
  const record = recordOf(id);
  return record !== null && isLive(record);
}

/** The other live sessions in a checkout, by id. A crowd is cut short. */
export function othersIn(root: string | null, own: SessionRecord): SessionRecord[] {
  const others: SessionRecord[] = [];
  for (const record of root === null ? [] : liveAmong(hashedName(root)))
    if (!isKin(own, record.id) && others.push(record) === OTHERS_LIMIT) break;
  return others.sort((a, b) => (a.id < b.id ? -1 : 1));
}

/** Every live session in a checkout. */
export function liveIn(root: string): SessionRecord[] {
  return [...liveAmong(hashedName(root))];
}

export function liveSessions(): SessionRecord[] {
  return new StateFolder("present").names().flatMap((name) => [...liveAmong(name)]);
}

/** An ended session's entry is read only once, so any number of them can come before a live one. */
function* liveAmong(checkoutName: string): Generator<SessionRecord> {
  const folder = presenceFolder(checkoutName);
  for (const name of folder.names()) {
    const stored = soundRecord(() => readRecordFile(`${sessionsDirectory()}/${name}/${FILES.record}`));
    // With the moves that wait in its inbox.
    const record = stored && soundRecord(() => readRecord(stored.id));
    if (record && isLive(record) && hashedName(checkoutOf(record) ?? "") === checkoutName) yield record;
    else folder.remove(name);
  }
}

function timeOf(id: string, file: "asking" | "record"): number {
  return stat(sessionFile(id, file))?.mtimeMs ?? 0;
}

/** Another session's damage must not stop this one. */
function soundRecord(read: () => SessionRecord | null): SessionRecord | null {
  try {
    return read();
  } catch {
    return null;
  }
}
