import { debug } from "../../system/debug.ts";
import { attempt } from "../../system/errors.ts";
import { removeFile } from "../../system/files.ts";
import { changeTimeIn, stampOf } from "../../system/stamps.ts";
import { type ByteString, toBytes } from "../../system/text.ts";
import { byPath } from "../scan/entry.ts";
import { inStore } from "../store/layout.ts";
import { Attribution, type Candidate, type Owners, ownersOfGitEvent, sharersOf } from "./attribution.ts";
import { withoutBuildFolders } from "./changes.ts";
import type { RepositoryChanges } from "./git-events.ts";
import { appendRecords, changeIdOf, claimChangeId, newChangeId, readRecords } from "./log.ts";
import type { CallFile } from "./open-calls.ts";
import { differencesOf, type LogRecord, type RecordHead } from "./record.ts";
import { hasNoContent, UnfinishedSaves } from "./unfinished-saves.ts";

/** An open call, as one checkpoint sees it. */
export interface Participant extends CallFile, Candidate {
  /** The host has reported that the call ran, or the call needs no such report. */
  isConfirmed: boolean;
}

export type RecordLocation = Pick<RecordHead, "root" | "repository" | "branch">;

/** Turns what one checkpoint finds into records, in each of the logs that it touches. */
export class Recording {
  /** The records written so far. */
  readonly records: LogRecord[] = [];
  private idOfChangeWithoutCall: number | undefined;

  /** Logs what was found, in one record for each combination of call, `isNamed` and `sharedWith`. */
  write(location: RecordLocation, calls: Participant[], found: RepositoryChanges): void {
    const recordsByOwner = new Map<string, { call: Participant | null; record: LogRecord }>();
    const recordsFor = (owners: Owners, changedAt: () => number = Date.now, id?: number): LogRecord[] =>
      (owners.calls.length > 0 ? (owners.calls as Participant[]) : [null]).map((call) => {
        const sharedWith = call ? sharersOf(call, owners, changedAt) : [];
        const key = `${call?.origin.name} ${id} ${owners.isNamed} ${sharedWith.length > 0 && JSON.stringify(sharedWith)}`;
        if (!recordsByOwner.has(key))
          recordsByOwner.set(key, { call, record: { id, ...newRecord(location, call, owners.isNamed, sharedWith) } });
        return recordsByOwner.get(key)?.record as LogRecord;
      });
    const attribution = new Attribution(calls);
    const isInGitDirectory = location.root === location.repository;
    const unfinishedSaves = new UnfinishedSaves(location.root);
    for (const difference of found.differences.sort(byPath)) {
      const owners = attribution.ownersOf(difference, isInGitDirectory);
      const changedAt = (): number => changeTimeOf(difference.path);
      const earlierId = owners.calls.length === 0 ? unfinishedSaves.finishedBy(difference, changedAt) : undefined;
      for (const record of recordsFor(owners, changedAt, earlierId)) record.differences.push(difference);
    }
    for (const move of found.moves ?? []) {
      const possibleMovers = calls.filter(
        ({ root, traits }) => (move.checkout ?? root) === root || traits.includes("moves-refs"),
      );
      for (const record of recordsFor(ownersOfGitEvent(possibleMovers))) record.moves = [...(record.moves ?? []), move];
    }
    const { droppedStashes, losses, pruned } = found;
    if (droppedStashes || losses)
      for (const record of recordsFor(ownersOfGitEvent(calls))) Object.assign(record, { droppedStashes, losses });
    for (const source of pruned ?? [])
      for (const record of recordsFor(attribution.ownersOf({ path: toBytes(source), after: null }, true)))
        record.pruned = [...(record.pruned ?? []), source];
    for (const { call, record } of recordsByOwner.values())
      if (isListed(record)) record.id ??= this.idFor(call, record);
    this.append(
      location.root,
      [...recordsByOwner.values()].map(({ record }) => record),
    );
  }

  /** Logs that a call has run to its end, if it has a change. An undo or a landing always has one. */
  complete(location: RecordLocation, { origin }: Participant): void {
    const id = changeIdOf(origin.name) ?? (origin.undoes?.length || origin.losses ? claimChangeId(origin.name) : null);
    if (id !== null)
      this.append(location.root, [
        { id, at: Date.now(), call: origin, ...location, isComplete: true, differences: [] },
      ]);
  }

  private append(root: string, records: LogRecord[]): void {
    for (const { id, call, differences } of records)
      debug?.("change", `${id ?? "unlisted"} in ${root}: ${differences.length} paths, by ${call?.session ?? "nobody"}`);
    appendRecords(root, records);
    this.records.push(...records);
  }

  private idFor(call: Participant | null, record: LogRecord): number {
    if (call === null) {
      this.idOfChangeWithoutCall ??= newChangeId();
      return this.idOfChangeWithoutCall;
    }
    const { name } = call.origin;
    const id = changeIdOf(name);
    if (id !== null && canExtendChange(call, id, record)) return id;
    removeFile(inStore("ids", name));
    return claimChangeId(name);
  }
}

function newRecord(
  location: RecordLocation,
  call: Participant | null,
  isNamed: boolean,
  sharedWith: (string | null)[],
): LogRecord {
  return {
    at: Date.now(),
    call: call?.origin ?? null,
    ...location,
    isNamed: isNamed || undefined,
    sharedWith: sharedWith.length > 0 ? sharedWith : undefined,
    isProvisional: (call && !call.isConfirmed) || undefined,
    differences: [],
  };
}

/** Whether a record counts as a change. A commit or a switch of branch does not: it is logged only for its author. */
function isListed({ differences, moves, droppedStashes, losses, pruned }: LogRecord): boolean {
  return Boolean(
    withoutBuildFolders(differences).length > 0 ||
      moves?.some(({ isLossy, isDropped }) => isLossy || isDropped) ||
      droppedStashes ||
      losses ||
      pruned,
  );
}

/**
 * Whether a record may join the call's change `id`: not if it overwrites a file that the change already has. A change
 * keeps only the first and last state of each path, and the state in between may be somebody else's save. The call
 * then goes on in a new change, from which that state can be restored. An empty file is no such state: the call was
 * still writing it.
 */
function canExtendChange(call: Participant, id: number, { root, differences }: LogRecord): boolean {
  if (differences.length === 0) return true;
  const earlier = readRecords(root, root === call.root ? call.logOffset : 0).filter((each) => each.id === id);
  const changed = new Set(earlier.flatMap(differencesOf).map(({ path }) => path));
  return !differences.some(
    ({ path, before }) => changed.has(path) && !hasNoContent(before) && before?.kind !== "folder",
  );
}

/** The file's ctime, or the present for a file that is gone. */
function changeTimeOf(path: ByteString): number {
  const stamp = attempt(() => stampOf(path));
  return stamp ? changeTimeIn(stamp) : Date.now();
}
