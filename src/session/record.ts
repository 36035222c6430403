import { CdshError, errorMessage } from "../system/errors.ts";
import { readText } from "../system/files.ts";
import { isAbsolutePath, isObject, isPathList, type JsonObject, parseObject } from "../system/json.ts";
import { printable } from "../system/text.ts";
import type { Checkout } from "./checkout.ts";

export const FORMAT_VERSION = 1;

export interface Place {
  directory: string;
  checkout: Checkout | null;
}

export interface Relocation {
  target: string;
  state: "awaiting-user" | "queued" | "failed";
  error: string | null;
  /** Names this request, so that an approval cannot land on a later one. */
  requestId: string;
  approvedBy: "agent" | "user" | null;
}

export interface Turn {
  pid: number | null;
  /** Tells the process from a later one with the same id. */
  processStart: string | null;
}

export interface SessionRecord {
  version: typeof FORMAT_VERSION;
  id: string;
  host: string | null;
  /** The session that this one was forked from. */
  parent: string | null;
  /** When set, the directory is that session's, and the fields below are unused. */
  aliasOf: string | null;
  workspace: string;
  /** Oldest first. A host may still start its calls in one of them. */
  formerWorkspaces: string[];
  override: Place | null;
  previous: string | null;
  /** Counts moves, so that a call can tell that the session moved while it ran. */
  revision: number;
  /** The call that made the last move, which may therefore move again. */
  movedBy: string | null;
  /** Inbox entries already applied, in case removing them was interrupted. */
  settled: string[];
  relocation: Relocation | null;
  turn: Turn | null;
  /** The host process that has the conversation open, where an adapter can tell. */
  openIn?: Turn | null;
  /** What the host's adapter keeps between calls. */
  adapter: JsonObject;
}

/** A file of ours that cannot be understood. */
export class DamagedRecord extends CdshError {}

export function newRecord(id: string, host: string | null, workspace: string): SessionRecord {
  return {
    version: FORMAT_VERSION,
    id,
    host,
    parent: null,
    aliasOf: null,
    workspace,
    formerWorkspaces: [],
    override: null,
    previous: null,
    revision: 0,
    movedBy: null,
    settled: [],
    relocation: null,
    turn: null,
    adapter: {},
  };
}

export function readRecordFile(path: string): SessionRecord | null {
  const wayOut = "Run `cd` with an absolute path to start the session afresh; the damaged file is kept aside.";
  return readVersioned(path, isSessionRecord, wayOut) as SessionRecord | null;
}

/** A versioned JSON file, or null when there is none. One from a newer cdsh is refused, and never counts as damaged. */
export function readVersioned(
  path: string,
  isValid: (value: JsonObject) => boolean,
  wayOut: string,
): JsonObject | null {
  let text: string | null;
  try {
    text = readText(path);
  } catch (error) {
    throw new DamagedRecord(`${printable(path)} is unreadable (${errorMessage(error)}).\n${wayOut}`);
  }
  if (text === null) return null;
  const value = parseObject(text);
  if (typeof value?.version === "number" && value.version > FORMAT_VERSION) {
    throw new CdshError(
      `${printable(path)} was written by a newer cdsh (format ${value.version}; this one reads ${FORMAT_VERSION}).\nUpgrade cdsh to use this session.`,
    );
  }
  if (value?.version === FORMAT_VERSION && isValid(value)) return value;
  throw new DamagedRecord(`${printable(path)} is damaged.\n${wayOut}`);
}

function isSessionRecord(value: JsonObject): boolean {
  const { relocation } = value;
  return (
    typeof value.id === "string" &&
    [value.host, value.parent, value.aliasOf, value.movedBy].every(
      (text) => text === null || typeof text === "string",
    ) &&
    isAbsolutePath(value.workspace) &&
    isPathList(value.formerWorkspaces) &&
    (value.override === null || isPlace(value.override)) &&
    (value.previous === null || isAbsolutePath(value.previous)) &&
    Number.isInteger(value.revision) &&
    Array.isArray(value.settled) &&
    (relocation === null || (isObject(relocation) && isAbsolutePath(relocation.target))) &&
    (value.turn === null || isObject(value.turn)) &&
    isObject(value.adapter)
  );
}

export function isPlace(value: unknown): value is Place {
  if (!isObject(value) || !isAbsolutePath(value.directory)) return false;
  const { checkout } = value;
  return (
    checkout === null || (isObject(checkout) && isAbsolutePath(checkout.root) && typeof checkout.identity === "string")
  );
}
