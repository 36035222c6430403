import { renameSync, rmSync } from "node:fs";
import { findCheckout } from "../../checkout/checkout.ts";
import { statePath } from "../../session/store/locations.ts";
import { isDirectory, namesIn, readText, stat } from "../../system/files.ts";
import { parseObject } from "../../system/json.ts";
import { takeLock } from "../../system/lock.ts";
import { append, saveGrowth } from "../store/files.ts";
import { inStore, OUTSIDE_CHECKOUTS, timelineFile } from "../store/layout.ts";
import { lockTimeline } from "../timeline/lock.ts";
import { appendRecords, lastChangeId, newChangeId, readAllRecords, registerTimeline } from "../timeline/log.ts";
import type { LogRecord, Origin } from "../timeline/record.ts";
import { type OldChange, OldStore } from "./format-1.ts";

// Migrates an undo store of format 1 to today's format.

const WAIT_MS = 200;

function oldFolder(): string {
  return `${statePath("undo")}/v1`;
}

export function hasOldStore(): boolean {
  return isDirectory(oldFolder());
}

/**
 * Takes the changes of format 1 into the timelines, under the same ids, and then deletes that store. Wherever it is cut
 * short, the next run finishes it.
 */
export function migrate(onProgress: () => void): void {
  for (; hasOldStore(); onProgress()) {
    using lock = takeLock(inStore("locks", "migration"), WAIT_MS);
    if (lock && hasOldStore()) migrateLocked(new OldStore(oldFolder(), onProgress));
  }
}

function migrateLocked(old: OldStore): void {
  const records = readAllRecords();
  const migratedNames = new Set(records.filter(({ isMigrated }) => isMigrated).map(({ call }) => call?.name));
  const takenIds = new Set(records.filter(({ call }) => !call?.name.startsWith("v1-")).map(({ id }) => id));
  const read = (part: string, name: string): OldChange | null =>
    parseObject(readText(`${old.folder}/${part}/${name}`, 1 << 30) ?? "") as OldChange | null;
  const ids = namesIn(`${old.folder}/changes`)
    .map(Number)
    .filter(Number.isInteger)
    .sort((a, b) => a - b);
  const lastOldId = Math.max(stat(`${old.folder}/last`)?.size ?? 0, ...ids.slice(-1));
  // The length of `last` is the id counter, which must be past every old id.
  append(inStore("last"), ".".repeat(Math.max(0, lastOldId - lastChangeId())));
  const closed = ids
    .flatMap((id) => read("changes", String(id)) ?? [])
    .filter(({ differences }) => Array.isArray(differences));
  const open = namesIn(`${old.folder}/open`).flatMap((name) => (!name.includes(".") && read("open", name)) || []);
  const openDifferences = old.differencesOfOpen(open, closed);
  for (const change of [...closed, ...open.sort((a, b) => a.at - b.at)]) {
    const name = `v1-${change.name ?? `${change.id}-${change.at}`}`;
    if (migratedNames.has(name)) continue;
    const differences = openDifferences.get(change) ?? old.converted(change.differences);
    if (change.name && differences.length === 0) continue;
    // An older cdsh that is still running may have started numbering its changes again, so an id may be taken.
    const id = change.id === undefined || takenIds.has(change.id) ? newChangeId() : change.id;
    appendOldChange({ ...change, id }, name, differences, old);
  }
  saveGrowth();
  const trash = `${old.folder}.migrated`;
  rmSync(trash, { recursive: true, force: true });
  renameSync(old.folder, trash);
  rmSync(trash, { recursive: true, force: true });
}

function appendOldChange(
  change: OldChange & { id: number },
  name: string,
  differences: LogRecord["differences"],
  old: OldStore,
): void {
  const { id, directory, checkout, repositories, doubt, isPartial, isWatch } = change;
  // A checkout's log is replayed over its snapshot, so old records may go there only while it has no snapshot.
  const root = checkout !== null && stat(timelineFile(checkout, "snapshot")) === null ? checkout : OUTSIDE_CHECKOUTS;
  const repository = repositories[0] ?? findCheckout(directory)?.commonDirectory ?? null;
  const isDoubtful = doubt === "meanwhile" || isWatch;
  const notes = [
    ...change.notes,
    ...(doubt === "unended" ? ["The host never said that this call ran, so somebody else may have done this."] : []),
    ...(isDoubtful ? ["No call was running, so this may be the user's own work."] : []),
  ];
  const losses = (change.losses ?? []).map(({ root, args, content }) => ({
    root,
    args,
    object: content && old.idOf(content),
  }));
  const { session, owners, at, command, steps, undoes } = change;
  const call: Origin = { name, session, owners, at, command, directory, checkout, repository, steps, undoes };
  if (losses.length > 0) call.losses = losses;
  const head = { id, at: Math.floor(stat(`${old.folder}/changes/${id}`)?.mtimeMs ?? Date.now()), root, call };
  using _ = lockTimeline(root);
  registerTimeline(root);
  appendRecords(root, [
    { ...head, repository, isNamed: !doubt, isDoubtful, differences },
    ...repositories.slice(1).map((other) => ({ ...head, repository: other, differences: [] })),
    { ...head, repository, notes, isComplete: !isPartial, isMigrated: true, differences: [] },
  ]);
}
