import { type Guard, readGuard, writeGuard } from "../session/guard-record.ts";
import { renameInHistory } from "../session/history.ts";
import type { Place, SessionRecord } from "../session/record.ts";
import { updateRecord } from "../session/store.ts";
import { renamedPath } from "./records.ts";
import type { Rename } from "./storage.ts";

// Any session may name paths in a renamed folder, wherever its own workspace is: in a worktree of it, for one.

const POINTER = "gitdir: ";

export function namesOldPaths(record: SessionRecord, rename: Rename): boolean {
  const guard = readGuard(record.id);
  return !Bun.deepEquals([record, guard], [renamedRecord(record, rename), guard && renamedGuard(guard, rename)]);
}

/** Repeating it changes nothing more. The record goes last, since it is what shows that there is work to do. */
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
  return {
    ...record,
    override: override && renamedPlace(override, rename),
    previous: previous && renamedPath(previous, rename),
  };
}

function renamedPlace({ directory, checkout }: Place, rename: Rename): Place {
  const pointer =
    checkout?.identity.startsWith(POINTER) && renamedPath(checkout.identity.slice(POINTER.length), rename);
  return {
    directory: renamedPath(directory, rename),
    checkout: checkout && {
      root: renamedPath(checkout.root, rename),
      identity: pointer ? POINTER + pointer : checkout.identity,
    },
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
