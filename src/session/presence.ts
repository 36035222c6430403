import { findCheckout } from "../checkout/checkout.ts";
import { nodeFs, stat } from "../system/files.ts";
import { livePid } from "../system/processes.ts";
import { FILES, hashedName, sessionFile, sessionsDirectory } from "./locations.ts";
import { hasAdapter, readRecordFile, type SessionRecord } from "./record.ts";
import { StateFolder } from "./state-folder.ts";
import { readRecord } from "./store.ts";
import { isMidTurn, openingProcess } from "./turn.ts";

// Each checkout has a folder with an empty file for every session that has been in it, so that nobody need read all
// sessions. An entry may be old, so whoever reads one checks it against the record, and removes it if it is out of date.

const KEPT_DAYS = 30;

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
      if (folder.names(1).length === 0) nodeFs().rmdirSync(folder.path);
    } catch {
      // A session has just arrived.
    }
  }
}

/** The root of the checkout that the session is in. */
export function checkoutOf({ override, workspace }: SessionRecord): string | null {
  return (override ? override.checkout : findCheckout(workspace))?.root ?? null;
}

/** True when the session is new to its checkout. */
export function markPresent(record: SessionRecord): boolean {
  const root = checkoutOf(record);
  return root !== null && presenceFolder(hashedName(root)).touch(hashedName(record.id));
}

export type Activity = "working" | "idle" | "asking" | "ended";

const RECENT_MS = 15 * 60_000;
const ENTRY_LIMIT = 256;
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

/** The other live sessions in a checkout, by id. A parent and its subagent do not count against each other. */
export function othersIn(root: string | null, own: SessionRecord): SessionRecord[] {
  if (root === null) return [];
  const folder = presenceFolder(hashedName(root));
  const kin = [own, ...ancestorsOf(own)].map(({ id }) => id);
  const others: SessionRecord[] = [];
  for (const name of folder.names(ENTRY_LIMIT).slice(0, ENTRY_LIMIT)) {
    const stored = soundRecord(() => readRecordFile(`${sessionsDirectory()}/${name}/${FILES.record}`));
    if (stored && kin.includes(stored.id)) continue;
    // With the moves that wait in its inbox.
    const record = stored && soundRecord(() => readRecord(stored.id));
    if (!record || checkoutOf(record) !== root || !isLive(record)) folder.remove(name);
    else if (!ancestorsOf(record).some(({ id }) => id === own.id) && others.push(record) === OTHERS_LIMIT) break;
  }
  return others.sort((a, b) => (a.id < b.id ? -1 : 1));
}

function timeOf(id: string, file: "asking" | "record"): number {
  return stat(sessionFile(id, file))?.modifiedAt ?? 0;
}

/** Another session's damage must not stop this one. */
function soundRecord(read: () => SessionRecord | null): SessionRecord | null {
  try {
    return read();
  } catch {
    return null;
  }
}
