import { debug } from "../../system/debug.ts";
import { attempt } from "../../system/errors.ts";
import { removeFile } from "../../system/files.ts";
import { changeTimeIn, stampOf } from "../../system/stamps.ts";
import { type ByteString, toBytes } from "../../system/text.ts";
import { byPath } from "../scan/entry.ts";
import { inStore } from "../store/layout.ts";
import { Attribution, type Candidate, type Owners, ownersOfGitEvent, sharersOf } from "./attribution.ts";
import { withoutBuilds } from "./changes.ts";
import type { RepositoryChanges } from "./git-events.ts";
import { appendRecords, changeIdOf, claimChangeId, newChangeId, readRecords } from "./log.ts";
import type { CallFile } from "./open-calls.ts";
import { differencesOf, type LogRecord, type RecordHead } from "./record.ts";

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
  private nobodysId: number | undefined;

  write(place: RecordLocation, calls: Participant[], found: RepositoryChanges): void {
    const parts = new Map<string, { call: Participant | null; record: LogRecord }>();
    const recordsFor = (owners: Owners, changedAt: () => number = Date.now): LogRecord[] =>
      (owners.calls.length > 0 ? (owners.calls as Participant[]) : [null]).map((call) => {
        const sharedWith = call ? sharersOf(call, owners, changedAt) : [];
        const key = `${call?.origin.name} ${owners.isNamed} ${sharedWith.length > 0 && JSON.stringify(sharedWith)}`;
        if (!parts.has(key)) parts.set(key, { call, record: newRecord(place, call, owners.isNamed, sharedWith) });
        return parts.get(key)?.record as LogRecord;
      });
    const attribution = new Attribution(calls);
    const isInGitDirectory = place.root === place.repository;
    for (const difference of found.differences.sort(byPath)) {
      const { path } = difference;
      for (const record of recordsFor(attribution.ownersOf(difference, isInGitDirectory), () => changeTimeOf(path)))
        record.differences.push(difference);
    }
    for (const move of found.moves ?? []) {
      const near = calls.filter(
        ({ root, traits }) => (move.checkout ?? root) === root || traits.includes("moves-refs"),
      );
      for (const record of recordsFor(ownersOfGitEvent(near))) record.moves = [...(record.moves ?? []), move];
    }
    const { droppedStashes, losses, pruned } = found;
    if (droppedStashes || losses)
      for (const record of recordsFor(ownersOfGitEvent(calls))) Object.assign(record, { droppedStashes, losses });
    for (const source of pruned ?? [])
      for (const record of recordsFor(attribution.ownersOf({ path: toBytes(source), after: null }, true)))
        record.pruned = [...(record.pruned ?? []), source];
    for (const { call, record } of parts.values()) if (isListed(record)) record.id = this.idFor(call, record);
    this.append(
      place.root,
      [...parts.values()].map(({ record }) => record),
    );
  }

  /** Says that a call has run to its end, where it has a change. An undo or a landing always has one. */
  complete(place: RecordLocation, { origin }: Participant): void {
    const id = changeIdOf(origin.name) ?? (origin.undoes?.length || origin.losses ? claimChangeId(origin.name) : null);
    if (id !== null)
      this.append(place.root, [{ id, at: Date.now(), call: origin, ...place, isComplete: true, differences: [] }]);
  }

  private append(root: string, records: LogRecord[]): void {
    for (const { id, call, differences } of debug ? records : [])
      debug?.("change", `${id ?? "unlisted"} in ${root}: ${differences.length} paths, by ${call?.session ?? "nobody"}`);
    appendRecords(root, records);
    this.records.push(...records);
  }

  private idFor(call: Participant | null, record: LogRecord): number {
    if (call === null) {
      this.nobodysId ??= newChangeId();
      return this.nobodysId;
    }
    const { name } = call.origin;
    const id = changeIdOf(name);
    if (id !== null && continues(call, id, record)) return id;
    removeFile(inStore("ids", name));
    return claimChangeId(name);
  }
}

function newRecord(
  place: RecordLocation,
  call: Participant | null,
  isNamed: boolean,
  sharedWith: (string | null)[],
): LogRecord {
  return {
    id: undefined,
    at: Date.now(),
    call: call?.origin ?? null,
    ...place,
    isNamed: isNamed || undefined,
    sharedWith: sharedWith.length > 0 ? sharedWith : undefined,
    isProvisional: (call && !call.isConfirmed) || undefined,
    differences: [],
  };
}

/** A commit, or a switch of branch, is in the log for who made it, and is no change. */
function isListed({ differences, moves, droppedStashes, losses, pruned }: LogRecord): boolean {
  return Boolean(
    withoutBuilds(differences).length > 0 ||
      moves?.some(({ isLossy }) => isLossy) ||
      droppedStashes ||
      losses ||
      pruned,
  );
}

/**
 * A change gives only the first and the last state of each path, and a state in between may be somebody else's save. So
 * the call goes on in a new change, from which that state can be restored.
 */
function continues(call: Participant, id: number, { root, differences }: LogRecord): boolean {
  if (differences.length === 0) return true;
  const earlier = readRecords(root, root === call.root ? call.logOffset : 0).filter((each) => each.id === id);
  const changed = new Set(earlier.flatMap(differencesOf).map(({ path }) => path));
  return !differences.some(({ path, before }) => changed.has(path) && before !== null && before.kind !== "folder");
}

/** A deletion has no time of its own. */
function changeTimeOf(path: ByteString): number {
  const stamp = attempt(() => stampOf(path));
  return stamp ? changeTimeIn(stamp) : Date.now();
}
