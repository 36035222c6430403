import { symlinkSync } from "node:fs";
import { chownToOwner, withFolderOf } from "../../system/atomic.ts";
import { attempt, errorCode } from "../../system/errors.ts";
import { linkTarget, namesIn, stat } from "../../system/files.ts";
import { readBytes } from "../../system/lines.ts";
import { takeLock } from "../../system/lock.ts";
import { fileId } from "../../system/native-files.ts";
import { append, noteGrowth, readStoredObject, writeToStore } from "../store/files.ts";
import { inStore, OUTSIDE_CHECKOUTS, timelineFile } from "../store/layout.ts";
import { decodeRecord, encodeRecord, type LogRecord, type StoredRecord } from "./record.ts";

// A timeline's log: an append-only file of what each checkpoint found. Also the numbering of changes.

/** The most differences in one line, so that no reader has to decode a huge one. */
const MAX_DIFFERENCES_PER_LINE = 5000;
const LOCK_WAIT_MS = 1000;

export interface Timeline {
  root: string;
  /** `files`: a checkout or a workspace. `repository`: a git directory. `named`: paths that calls name elsewhere. */
  kind: "files" | "repository" | "named";
}

/** Leaves out those that are damaged or cannot be read, so that one project's fault stops no other. */
export function timelines(): Timeline[] {
  return namesIn(inStore("timelines")).flatMap((key) => timelineIn(inStore("timelines", `${key}/about`)) ?? []);
}

function timelineIn(file: string): Timeline | null {
  const about = readStoredObject(file) as Timeline | null;
  return typeof about?.root === "string" ? about : null;
}

export function rootsOfKind(wanted: Timeline["kind"]): string[] {
  return timelines().flatMap(({ root, kind }) => (kind === wanted ? root : []));
}

/** The records of every timeline. */
export function readAllRecords(): StoredRecord[] {
  return timelines().flatMap(({ root }) => readRecords(root));
}

/** Notes that a timeline exists. Call this before the first write to its log. */
export function registerTimeline(
  root: string,
  kind: Timeline["kind"] = root === OUTSIDE_CHECKOUTS ? "named" : "files",
): void {
  if (timelineIn(timelineFile(root, "about")) === null)
    writeToStore(timelineFile(root, "about"), JSON.stringify({ root, kind }));
}

export function appendRecords(root: string, records: LogRecord[]): void {
  for (const line of linesOf(records)) {
    append(timelineFile(root, "log"), line);
    noteGrowth(line.length);
  }
}

export function replaceRecords(root: string, records: Iterable<LogRecord>): void {
  writeToStore(timelineFile(root, "log"), linesOf(records));
}

function* linesOf(records: Iterable<LogRecord>): Generator<string> {
  for (const { differences, moves, droppedStashes, losses, pruned, ...rest } of records) {
    const head = { ...rest, body: undefined };
    for (let at = 0; at === 0 || at < differences.length; at += MAX_DIFFERENCES_PER_LINE) {
      const events = at === 0 && { moves, droppedStashes, losses, pruned };
      yield encodeRecord({ ...head, ...events, differences: differences.slice(at, at + MAX_DIFFERENCES_PER_LINE) });
    }
  }
}

/** A timeline's records, oldest first, from the byte `offset` up to `limit`. */
export function readRecords(root: string, offset = 0, limit: number = logSize(root)): StoredRecord[] {
  const bytes = limit > offset ? attempt(() => readBytes(timelineFile(root, "log"), offset, limit - offset)) : null;
  if (bytes === null) return [];
  const records: StoredRecord[] = [];
  for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
    end = bytes.indexOf("\n", start);
    if (end < 0) end = bytes.length;
    const record = decodeRecord(bytes.subarray(start, end));
    if (record) records.push(record);
  }
  return records;
}

export function logSize(root: string): number {
  return stat(timelineFile(root, "log"))?.size ?? 0;
}

export function logIdentity(root: string): string | undefined {
  return fileId(timelineFile(root, "log"));
}

/** The newest change's id. It is stored as a file's length, so no crash can leave it half written. */
export function lastChangeId(): number {
  return stat(inStore("last"))?.size ?? 0;
}

export function newChangeId(): number {
  using _ = takeLock(inStore("locks", "numbering"), LOCK_WAIT_MS);
  append(inStore("last"), ".");
  return lastChangeId();
}

/**
 * The id of a call's change, or null if it has none yet. The id is stored as the target of a symbolic link, which only
 * one process can make, so all of the call's timelines agree on it.
 */
export function changeIdOf(call: string): number | null {
  return Number(linkTarget(inStore("ids", call))) || null;
}

export function claimChangeId(call: string): number {
  const link = inStore("ids", call);
  const id = newChangeId();
  try {
    withFolderOf(link, () => symlinkSync(String(id), link));
    chownToOwner(link);
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
  }
  return changeIdOf(call) ?? id;
}
