import { resolve } from "node:path";
import { isAbsolutePath, isObject, parseObject } from "../../system/json.ts";
import { isPlace, type Move, type Relocation, type SessionRecord } from "../store/record.ts";

// What a move does to a session's record, as pure functions. A move is a `cd`: it changes the working directory. A
// relocation changes the workspace, which the conversation belongs to, and a move can only ask for one.

interface MoveOptions {
  /** The agent's word that the user has agreed is enough to queue a relocation. */
  agentMayConfirm?: boolean;
}

/** Whether another command moved the session while this move's command ran. A stale move is dropped. */
export function isStale(record: SessionRecord, { call }: Move): boolean {
  return call !== null && call.revision !== record.revision && call.id !== record.movedBy;
}

/** The directory that a move leaves. */
export function departure(record: SessionRecord, move: Move): string {
  return record.override?.directory ?? move.defaultDirectory ?? record.workspace;
}

export function applyMove(
  record: SessionRecord,
  move: Move,
  { agentMayConfirm = false }: MoveOptions = {},
): SessionRecord {
  if (isStale(record, move)) return record;
  const { directory } = move.to;
  const from = departure(record, move);
  const moved = from !== directory;
  // Going back to the workspace withdraws a request to relocate.
  const earlierRequest = moved && directory === record.workspace ? null : record.relocation;
  const isBackAtDefault = directory === record.workspace && move.defaultDirectory === null;
  return {
    ...record,
    lost: undefined,
    override: isBackAtDefault ? null : move.to,
    previous: moved ? from : record.previous,
    revision: record.revision + (moved ? 1 : 0),
    movedBy: moved ? (move.call?.id ?? null) : record.movedBy,
    relocation: move.relocate
      ? relocationRequest(record, move, agentMayConfirm && move.relocate.confirmed)
      : earlierRequest,
  };
}

/** The record once its turn is over, with the move that waited for that. */
export function afterTurn({ waitingMove, ...record }: SessionRecord): SessionRecord {
  const idle = { ...record, turn: null };
  // A request that came with the move was recorded at once, and may have been answered since.
  return waitingMove ? applyMove(idle, { ...waitingMove, relocate: null }) : idle;
}

/** Defers a move to the turn's end. A request to relocate changes no directory, so that part need not wait. */
export function deferMove(record: SessionRecord, move: Move, options: MoveOptions): SessionRecord {
  const { relocation } = move.relocate ? applyMove(record, move, options) : record;
  return { ...record, waitingMove: move, relocation };
}

function relocationRequest(record: SessionRecord, { id, to }: Move, agreed: boolean): Relocation | null {
  if (to.directory === record.workspace) return null;
  return {
    target: to.directory,
    state: agreed ? "queued" : "awaiting-user",
    error: null,
    requestId: id,
    approvedBy: agreed ? "agent" : null,
  };
}

const FIELD_LIMIT = 8192;

/** A move written by a confined command, which is untrusted: only known, bounded fields come through. */
export function parseMove(text: string): Move | null {
  const { id, to, defaultDirectory, call, relocate } = parseObject(text) ?? {};
  const isShort = (value: unknown): value is string => typeof value === "string" && value.length <= FIELD_LIMIT;
  const isPath = (value: unknown): value is string =>
    isShort(value) && isAbsolutePath(value) && resolve(value) === value;
  if (!isShort(id) || !isPlace(to) || !isPath(to.directory)) return null;
  if (to.checkout && !(isPath(to.checkout.root) && isShort(to.checkout.identity))) return null;
  if (defaultDirectory !== null && !isPath(defaultDirectory)) return null;
  return {
    id,
    to: {
      directory: to.directory,
      checkout: to.checkout && { root: to.checkout.root, identity: to.checkout.identity },
    },
    defaultDirectory,
    call:
      isObject(call) && isShort(call.id) && Number.isSafeInteger(call.revision)
        ? { id: call.id, revision: Number(call.revision) }
        : null,
    relocate: isObject(relocate) ? { confirmed: relocate.confirmed === true } : null,
  };
}
