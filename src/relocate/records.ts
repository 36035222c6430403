import { isDeepStrictEqual } from "node:util";
import { renamedMark } from "../checkout/renamed.ts";
import { type Guard, readGuard, writeGuard } from "../session/store/guard-record.ts";
import { renameInHistory } from "../session/store/history.ts";
import { newRecord, placeAt, type SessionRecord } from "../session/store/record.ts";
import { readRecord, updateRecord } from "../session/store/store.ts";
import { fileId } from "../system/native-files.ts";
import { isWithin } from "../system/paths.ts";
import type { UndoList } from "./file-tree.ts";
import type { Journal } from "./journal.ts";
import type { Rename } from "./storage.ts";

// What a relocation or a rename makes of cdsh's own session records and guards.

type PathChange = Pick<Journal, "from" | "to" | "renamed">;

const MAX_FORMER_WORKSPACES = 20;

/** Returns `to` for `from`. After a rename, paths below `from` move too. Any other path stays. */
export function relocatedPath(path: string, { from, to, renamed }: PathChange): string {
  if (path === from) return to;
  return renamed && isWithin(path, from) ? to + path.slice(from.length) : path;
}

/** A path's name after a rename. `to` may lie below `from`, as for `/a` to `/a/b`: then `/a/b/c` stays as it is. */
export function renamedPath(path: string, { from, to }: Pick<PathChange, "from" | "to">): string {
  return isWithin(to, from) && isWithin(path, to) ? path : relocatedPath(path, { from, to, renamed: true });
}

/** Updates the records and guards of the session and its subagents. Repeating it changes nothing more. */
export function relocateRecords(journal: Journal, undo: UndoList): void {
  for (const id of [journal.id, ...journal.followers.filter((follower) => readRecord(follower))]) {
    let before: SessionRecord | undefined;
    undo.push(() => before && updateRecord(id, (record) => ({ ...record, ...relocatedFields(before ?? record) })));
    const update = (record: SessionRecord): SessionRecord => {
      before = record;
      return relocated(record, journal);
    };
    try {
      // A conversation that cdsh had never seen gets a record, which is what `--undo` reads.
      updateRecord(id, update, { fresh: () => newRecord(id, journal.host, journal.from) });
    } catch (error) {
      // If the record was not written, there is nothing to undo.
      if (readRecord(id)?.workspace !== journal.to) undo.pop();
      throw error;
    }
  }
  for (const { id, before, after } of journal.guards) {
    // A guard that was changed after the plan was made is left alone.
    if (!isDeepStrictEqual(readGuard(id), before)) continue;
    undo.push(() => isDeepStrictEqual(readGuard(id), after) && writeGuard(id, before));
    writeGuard(id, after);
  }
}

/** Returns the record as it is after the relocation. */
export function relocated(
  record: SessionRecord,
  change: PathChange & Pick<Journal, "host" | "requestId">,
): SessionRecord {
  const { workspace, override, previous, relocation } = record;
  const fulfilsRequest =
    relocation?.target === change.to || (!change.renamed && relocation?.requestId === change.requestId);
  if (workspace === change.to) return fulfilsRequest ? { ...record, relocation: null } : record;
  const formerWorkspaces = [
    ...record.formerWorkspaces.filter((path) => path !== change.to && path !== workspace),
    workspace,
  ];
  const next: SessionRecord = {
    ...record,
    host: record.host ?? change.host,
    workspace: change.to,
    workspaceIdentity: fileId(change.to),
    formerWorkspaces: formerWorkspaces.slice(-MAX_FORMER_WORKSPACES),
    revision: record.revision + 1,
    movedBy: null,
    relocation: fulfilsRequest ? null : relocation,
  };
  if (change.renamed) {
    const directory = override && relocatedPath(override.directory, change);
    const isRenamed = directory !== null && directory !== override?.directory;
    return {
      ...next,
      override: isRenamed ? placeAt(directory) : override,
      previous: previous && relocatedPath(previous, change),
    };
  }
  // A request made during the relocation has moved the session's directory already, and that move stays.
  if (next.relocation) return next;
  const lastDirectory = override?.directory ?? workspace;
  return { ...next, lost: undefined, override: null, previous: lastDirectory === change.to ? previous : lastDirectory };
}

/** The fields that a relocation changes. */
function relocatedFields(record: SessionRecord): Partial<SessionRecord> {
  const { workspace, workspaceIdentity, formerWorkspaces, override, previous, relocation } = record;
  return { workspace, workspaceIdentity, formerWorkspaces, override, previous, relocation };
}

/** Whether a session's directories or guard lie in the renamed folder, as they may when its workspace does not. */
export function hasOldPaths(record: SessionRecord, rename: Rename): boolean {
  const guard = readGuard(record.id);
  return !Bun.deepEquals([record, guard], [renamedRecord(record, rename), guard && renamedGuard(guard, rename)]);
}

/**
 * Renames the paths in a session's guard, history and record. The record goes last, since its old paths are how a
 * second run finds the session after an interruption.
 */
export function renamePaths(id: string, rename: Rename): void {
  const guard = readGuard(id);
  const renamed = guard && renamedGuard(guard, rename);
  if (!Bun.deepEquals(guard, renamed)) writeGuard(id, renamed);
  updateRecord(id, (record) => {
    renameInHistory(id, (directory) => renamedPath(directory, rename));
    const changed = renamedRecord(record, rename);
    return Bun.deepEquals(record, changed) ? record : changed;
  });
}

function renamedRecord(record: SessionRecord, rename: Rename): SessionRecord {
  const { override, previous } = record;
  const after = (path: string): string => renamedPath(path, rename);
  const checkout = override?.checkout ? renamedMark(override.checkout, after) : null;
  return {
    ...record,
    override: override && { directory: after(override.directory), checkout },
    previous: previous && after(previous),
  };
}

function renamedGuard(guard: Guard, rename: Rename): Guard {
  const renameAll = (paths: string[]): string[] => paths.map((path) => renamedPath(path, rename));
  return {
    ...guard,
    write: renameAll(guard.write),
    read: guard.read && renameAll(guard.read),
    gitWrite: renameAll(guard.gitWrite),
    gitRead: renameAll(guard.gitRead),
    worktree: guard.worktree && renamedPath(guard.worktree, rename),
    otherCheckouts: renameAll(guard.otherCheckouts),
  };
}
