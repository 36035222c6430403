import { isDeepStrictEqual } from "node:util";
import { readGuard, writeGuard } from "../session/guard-record.ts";
import { newRecord, placeAt, type SessionRecord } from "../session/record.ts";
import { readRecord, updateRecord } from "../session/store.ts";
import { stat } from "../system/files.ts";
import { isWithin } from "../system/paths.ts";
import type { Journal } from "./journal.ts";
import type { UndoList } from "./swap.ts";

type Shift = Pick<Journal, "from" | "to" | "renamed">;

const FORMER_KEPT = 20;

/** What a move makes of a path. */
export function shifted(path: string, { from, to, renamed }: Shift): string {
  if (path === from) return to;
  return renamed && isWithin(path, from) ? to + path.slice(from.length) : path;
}

/** A path's name after a rename. The new name may lie below the old one, so a path that is there already stays. */
export function renamedPath(path: string, { from, to }: Pick<Shift, "from" | "to">): string {
  return isWithin(to, from) && isWithin(path, to) ? path : shifted(path, { from, to, renamed: true });
}

/** cdsh's own part of a move. Repeating it changes nothing more. */
export function relocateRecords(journal: Journal, undo: UndoList): void {
  for (const id of [journal.id, ...journal.followers.filter((follower) => readRecord(follower))]) {
    let before: SessionRecord | undefined;
    undo.push(() => before && updateRecord(id, (record) => ({ ...record, ...placeOf(before ?? record) })));
    const change = (record: SessionRecord): SessionRecord => {
      before = record;
      return relocated(record, journal);
    };
    try {
      // A conversation that cdsh had never seen gets a record, which is what `--undo` reads.
      updateRecord(id, change, { fresh: () => newRecord(id, journal.host, journal.from) });
    } catch (error) {
      if (readRecord(id)?.workspace !== journal.to) undo.pop();
      throw error;
    }
  }
  for (const { id, before, after } of journal.guards) {
    // One that was set anew since the move was agreed stands.
    if (!isDeepStrictEqual(readGuard(id), before)) continue;
    undo.push(() => isDeepStrictEqual(readGuard(id), after) && writeGuard(id, before));
    writeGuard(id, after);
  }
}

export function relocated(record: SessionRecord, move: Shift & Pick<Journal, "host" | "requestId">): SessionRecord {
  const { workspace, override, previous, relocation } = record;
  const isSettled = relocation?.target === move.to || (!move.renamed && relocation?.requestId === move.requestId);
  if (workspace === move.to) return isSettled ? { ...record, relocation: null } : record;
  const former = [...record.formerWorkspaces.filter((path) => path !== move.to && path !== workspace), workspace];
  const moved: SessionRecord = {
    ...record,
    host: record.host ?? move.host,
    workspace: move.to,
    workspaceIdentity: stat(move.to)?.identity,
    formerWorkspaces: former.slice(-FORMER_KEPT),
    revision: record.revision + 1,
    movedBy: null,
    relocation: isSettled ? null : relocation,
  };
  if (move.renamed) {
    const directory = override && shifted(override.directory, move);
    const isShifted = directory !== null && directory !== override?.directory;
    return {
      ...moved,
      override: isShifted ? placeAt(directory) : override,
      previous: previous && shifted(previous, move),
    };
  }
  const left = override?.directory ?? workspace;
  // A request made during the move has re-based the session already, and that stands.
  if (moved.relocation) return moved;
  return { ...moved, lost: undefined, override: null, previous: left === move.to ? previous : left };
}

/** The fields that a move changes. */
function placeOf(record: SessionRecord): Partial<SessionRecord> {
  const { workspace, workspaceIdentity, formerWorkspaces, override, previous, relocation } = record;
  return { workspace, workspaceIdentity, formerWorkspaces, override, previous, relocation };
}
