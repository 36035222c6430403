import { findCheckout } from "../checkout/checkout.ts";
import { namesIn, stat } from "../system/files.ts";
import { removeNote, touchNote } from "../system/notes.ts";
import { livePid } from "../system/processes.ts";
import { FILES, hashedName, sessionFile, sessionsDirectory, stateDirectory } from "./locations.ts";
import { readRecordFile, type SessionRecord } from "./record.ts";
import { readRecord } from "./store.ts";
import { isMidTurn, openingProcess } from "./turn.ts";

// Each checkout has a folder with an empty file for every session that has been in it, so that nobody need read all
// sessions. An entry is only a lead: whoever reads one checks it against the record, and removes it if it is out of date.

export function presenceFolders(): string {
  return `${stateDirectory()}/present`;
}

export function presenceFolder(root: string): string {
  return `${presenceFolders()}/${hashedName(root)}`;
}

/** The root of the checkout that the session is in. */
export function checkoutOf({ override, workspace }: SessionRecord): string | null {
  return (override ? override.checkout : findCheckout(workspace))?.root ?? null;
}

/** True when the session is new to its checkout. */
export function markPresent(record: SessionRecord): boolean {
  const root = checkoutOf(record);
  return root !== null && touchNote(`${presenceFolder(root)}/${hashedName(record.id)}`);
}

export type Activity = "working" | "idle" | "asking" | "ended";

const RECENT_MS = 15 * 60_000;
const LEAD_LIMIT = 256;
const OTHERS_LIMIT = 32;
const ANCESTOR_LIMIT = 16;

export function activityOf(record: SessionRecord): Activity {
  if (!isLive(record)) return "ended";
  const isWorking = isMidTurn(record) || (isSubagent(record) && record.adapter.root !== undefined);
  // Any later call sets the record's time.
  const isPrompting = isWorking && timeOf(record.id, "asking") >= timeOf(record.id, "record");
  return isPrompting || record.relocation?.state === "awaiting-user" ? "asking" : isWorking ? "working" : "idle";
}

/** While its adapter has it open, or its process runs. Any other session is live for a while after each call. */
export function isLive(record: SessionRecord): boolean {
  const holder = (record.adapter.root !== undefined && ancestorsOf(record).at(-1)) || record;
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
  const folder = presenceFolder(root);
  const kin = [own, ...ancestorsOf(own)].map(({ id }) => id);
  const others: SessionRecord[] = [];
  for (const name of namesIn(folder, LEAD_LIMIT).slice(0, LEAD_LIMIT)) {
    if (name.startsWith(".")) continue;
    const stored = soundRecord(() => readRecordFile(`${sessionsDirectory()}/${name}/${FILES.record}`));
    if (stored && kin.includes(stored.id)) continue;
    // With the moves that wait in its inbox.
    const record = stored && soundRecord(() => readRecord(stored.id));
    if (!record || checkoutOf(record) !== root || !isLive(record)) removeNote(`${folder}/${name}`);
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
