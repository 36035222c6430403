import { isDeepStrictEqual } from "node:util";
import { renamedMark } from "../checkout/renamed.ts";
import { type Guard, readGuard, writeGuard } from "../session/guard-record.ts";
import { renameInHistory } from "../session/history.ts";
import { newRecord, placeAt, type SessionRecord } from "../session/record.ts";
import { readRecord, updateRecord } from "../session/store.ts";
import { fileId } from "../system/native-files.ts";
import { isWithin } from "../system/paths.ts";
import type { UndoList } from "./file-tree.ts";
import type { Journal } from "./journal.ts";
import type { Rename } from "./storage.ts";

// What a relocation or a rename makes of cdsh's own session records and guards.

type PathChange = Pick<Journal, "from" | "to" | "renamed">;

const MAX_FORMER_WORKSPACES = 20;

/** What a relocation makes of a path. */
export function shifted(path: string, { from, to, renamed }: PathChange): string {
  if (path === from) return to;
  return renamed && isWithin(path, from) ? to + path.slice(from.length) : path;
}

/** A path's name after a rename. The new name may lie below the old one, so a path that is there already stays. */
export function renamedPath(path: string, { from, to }: Pick<PathChange, "from" | "to">): string {
  return isWithin(to, from) && isWithin(path, to) ? path : shifted(path, { from, to, renamed: true });
}

/** cdsh's own part of a relocation. Repeating it changes nothing more. */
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

export function relocated(
  record: SessionRecord,
  change: PathChange & Pick<Journal, "host" | "requestId">,
): SessionRecord {
  const { workspace, override, previous, relocation } = record;
  const isSettled = relocation?.target === change.to || (!change.renamed && relocation?.requestId === change.requestId);
  if (workspace === change.to) return isSettled ? { ...record, relocation: null } : record;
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
    relocation: isSettled ? null : relocation,
  };
  if (change.renamed) {
    const directory = override && shifted(override.directory, change);
    const isShifted = directory !== null && directory !== override?.directory;
    return {
      ...next,
      override: isShifted ? placeAt(directory) : override,
      previous: previous && shifted(previous, change),
    };
  }
  const lastDirectory = override?.directory ?? workspace;
  // A request made during the relocation has moved the session's directory already, and that move stays.
  if (next.relocation) return next;
  return { ...next, lost: undefined, override: null, previous: lastDirectory === change.to ? previous : lastDirectory };
}

/** The fields that a relocation changes. */
function relocatedFields(record: SessionRecord): Partial<SessionRecord> {
  const { workspace, workspaceIdentity, formerWorkspaces, override, previous, relocation } = record;
  return { workspace, workspaceIdentity, formerWorkspaces, override, previous, relocation };
}

/** A session whose workspace is elsewhere, such as in a worktree, may still name paths in the renamed folder. */
export function namesOldPaths(record: SessionRecord, rename: Rename): boolean {
  const guard = readGuard(record.id);
  return !Bun.deepEquals([record, guard], [renamedRecord(record, rename), guard && renamedGuard(guard, rename)]);
}

/**
 * Renames the paths in a session's guard, history and record. The record goes last, since it shows that there is work
 * to do.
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
  const each = (paths: string[]): string[] => paths.map((path) => renamedPath(path, rename));
  return {
    ...guard,
    write: each(guard.write),
    read: guard.read && each(guard.read),
    gitWrite: each(guard.gitWrite),
    gitRead: each(guard.gitRead),
    worktree: guard.worktree && renamedPath(guard.worktree, rename),
    otherCheckouts: each(guard.otherCheckouts),
  };
}
