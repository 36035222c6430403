import { type CheckoutMark, checkoutMark } from "../../checkout/checkout.ts";
import { CdshError, errorMessage, isSystemError } from "../../system/errors.ts";
import { readText, stat } from "../../system/files.ts";
import { isAbsolutePath, isObject, isPathList, type JsonObject, parseObject } from "../../system/json.ts";
import type { ProcessMark } from "../../system/processes.ts";
import { printable } from "../../system/text.ts";
import { remedyFor } from "./errors.ts";

// The stored form of a session, and how it is read and checked.

export const FORMAT_VERSION = 1;

/** A directory, and the checkout that it was in when the session moved there. */
export interface Place {
  directory: string;
  checkout: CheckoutMark | null;
}

export interface Relocation {
  target: string;
  state: "awaiting-user" | "queued" | "failed";
  error: string | null;
  /** Names this request, so that an approval cannot land on a later one. */
  requestId: string;
  approvedBy: "agent" | "user" | null;
}

export interface Turn extends ProcessMark {
  /** An adapter began the turn, so the model has been told a directory that must hold until the turn ends. */
  byAdapter?: boolean;
}

/** A `cd`, in a form that can be applied later and by another process. */
export interface Move {
  id: string;
  to: Place;
  /** The default directory in force for the caller, if any. */
  defaultDirectory: string | null;
  /** The shell call that made it, and the session's revision when that began. Null for `cdsh cd` and the tool. */
  call: { id: string; revision: number } | null;
  /** Set when the move also asks for the directory to become the workspace. */
  relocate: { confirmed: boolean } | null;
}

/** What the adapter engine remembers between a host's events. */
export interface AdapterState {
  /** The directory that the host starts its calls in. */
  root?: string;
  /** For a host with a working directory of its own: where that was when cdsh last looked. */
  hostDirectory?: string;
  /** The session's state when a command was last withheld because the host's own directory was in another checkout. */
  withheldAt?: string;
  /** The text that last told the model where it works. */
  notice?: string;
  /** The ids of the facts in that notice, so that the next notice can leave out what the model knows. */
  noticeFacts?: string[];
  /** What the host added to that notice. */
  additions?: string[];
  /** The directory that an alias's model was last told of. The alias's owner can move it meanwhile. */
  toldDirectory?: string;
  /** The key that signs moves on their way out of a sandbox. */
  relayKey?: string;
  /** The sessions of the subagents that have not ended. */
  subagents?: string[];
  /** The session id of the subagent that last asked for a subagent. Unset if the main agent asked last. */
  spawner?: string;
  /** How many subagents are running, in a host that does not say which agent is calling. */
  unnamedSubagents?: number;
  /** The `requestId` of the queued relocation that the user has been told of. */
  announced?: string;
  /** The session that this one was forked from is a guess, until its first tool call. */
  isSourceGuessed?: boolean;
  /** Where the host keeps its plans and memory, which a fence leaves writable. */
  notes?: string[];
  /** The host cannot write cdsh's folder of worktrees, so new worktrees go inside the project. */
  nestsWorktrees?: boolean;
  /** The host's own title for the conversation, else the start of its first prompt. */
  title?: string;
  /** A message from before a call, for a host that passes nothing to the model until the call has run. */
  remark?: string;
  /** The session's revision before a command that ends in a `cd`, to find out afterwards whether cdsh saw the move. */
  unfollowedCd?: number;
}

export interface SessionRecord {
  version: typeof FORMAT_VERSION;
  id: string;
  host: string | null;
  /** The session that this one was forked from. */
  parent: string | null;
  /** The directory where a fork began, if that was not the workspace. */
  forkedIn?: string;
  /** When set, the directory is that session's, and the fields below are unused. */
  aliasOf: string | null;
  workspace: string;
  /** The workspace folder's file id, which survives a rename and not a copy. */
  workspaceIdentity?: string;
  /** Earlier workspaces, oldest first. A host may still start its calls in one of them. */
  formerWorkspaces: string[];
  /** Where `cd` has moved the session. Null while it is in its default directory or workspace. */
  override: Place | null;
  /** Where `cd -` leads. */
  previous: string | null;
  /** Counts moves, so that a call can tell that the session moved while it ran. */
  revision: number;
  /** The call that made the last move, which may therefore move again. */
  movedBy: string | null;
  /** The names of the applied entries of the inbox (see inbox.ts), in case removing them was interrupted. */
  settled: string[];
  relocation: Relocation | null;
  turn: Turn | null;
  /** The host process that has the conversation open, where an adapter can tell. */
  openIn?: ProcessMark | null;
  /** A move from outside that waits for the turn's end. */
  waitingMove?: Move;
  /** The process that the session was made for. It is not pruned while that runs. */
  owner?: ProcessMark;
  /** Set in a record that replaces a lost one. The directory counts as broken until a `cd` confirms or changes it. */
  lost?: "pruned" | "damaged" | "closed";
  adapter: AdapterState;
}

/** A state file that cannot be understood. */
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

/** Why a record that stands in for a lost one cannot be trusted to be in `directory`; null for any other. */
export function describeLoss({ lost }: SessionRecord, directory: string): string | null {
  if (lost === undefined) return null;
  return lost === "pruned"
    ? `this session was pruned after 30 days without use, when it was in ${printable(directory)}`
    : "this session's record was damaged, so its directory is not known";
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
    // Where the folder itself is out of reach, the file cannot be replaced either.
    const remedy = isSystemError(error) && stat(path) === null ? remedyFor(error) : wayOut;
    throw new DamagedRecord(
      `${printable(path)} is unreadable: ${errorMessage(error).replace(` (${path})`, "")}.\n${remedy}`,
    );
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
    (value.waitingMove === undefined || (isObject(value.waitingMove) && isPlace(value.waitingMove.to))) &&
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

/** Whether a host's adapter sees this session's calls before they run. */
export function hasAdapter({ adapter }: SessionRecord): boolean {
  return adapter.root !== undefined;
}

/** What a record stores about a directory that a session goes to. */
export function placeAt(directory: string): Place {
  return { directory, checkout: checkoutMark(directory) };
}
