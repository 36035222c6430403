import { collectGarbageAfter } from "../../system/garbage.ts";
import { parseJson } from "../../system/json.ts";
import type { ProcessMark } from "../../system/processes.ts";
import type { FileKind } from "../../system/stamps.ts";
import type { ByteString } from "../../system/text.ts";
import type { Difference, Entry, SkipReason } from "../scan/entry.ts";

// What a timeline's log holds, and its form there.

/** A git command that undo runs before it restores files, unless git succeeds with the arguments `unless`. */
export interface GitStep {
  directory: string;
  args: string[];
  unless?: string[];
}

/** A git command that brings back what a call dropped or moved. Undo only prints it. */
export interface GitLoss {
  root: string;
  args: string[];
  /** The object that the command needs, which git may have collected since. */
  object?: string;
}

/** Who made a call, and where. */
export interface Origin {
  /** A name that only this call has, the same in all of its timelines. */
  name: string;
  /** Null for the user's own cdsh command. */
  session: string | null;
  /** The sessions that the calling one works for. A subagent's changes are its parent's too. */
  owners: string[];
  at: number;
  command: string;
  directory: string;
  checkout: string | null;
  repository: string | null;
  /** The start of the prompt that the agent was answering. */
  prompt?: string;
  /** For one of cdsh's own commands: what undo runs first, and what it prints. */
  steps?: GitStep[];
  losses?: GitLoss[];
  /** For a landing: the target branch, its commit before, and the commits below and on top of the landed ones. */
  landing?: { into: string; from: string; onto: string; result: string };
  /** For a carry: the root of the checkout whose files it moved to `checkout`. */
  carriedFrom?: string;
  /** For an undo, the changes that it takes back. Empty for a shell command that runs an undo: see `inferUndoes`. */
  undoes?: number[];
}

/** A call between its first checkpoint in a timeline and its last. */
export interface OpenCall {
  origin: Origin;
  /**
   * How its end is known. `process`: its shell exits. `report`: an adapter reports it. `write`: nobody will report it,
   * so it counts as ended once it has written. `job`: it has ended, and left a program running.
   */
  ends: "process" | "report" | "write" | "job";
  /** The call's shell; when an adapter reports the end, its host. */
  process: ProcessMark | null;
  /**
   * What the call can write. `targets`: only the paths in `targets`. `git`: also what its git commands write.
   * `background`: anything, at some later time.
   */
  reach: "targets" | "git" | "anything" | "background";
  /** The paths that the call names to write or delete, each with all below it. */
  targets: ByteString[];
  /** The paths that the command's text mentions, whatever it does with them. */
  mentions: ByteString[];
  /** What the session's guard lets the call write. Null for anything. */
  writable: ByteString[] | null;
  traits: Trait[];
  /** The root of the session's own checkout. */
  home: string | null;
}

/** What a call's text shows that it does. */
export type Trait =
  | "git"
  | "moves-refs"
  | "discards"
  | "drops-staged"
  | "takes-stash"
  | "redirects"
  | "shreds"
  | "leaves-job"
  | "only-deletes";

/** A reference's move. `from` and `to` are commits, or for HEAD also a branch's full name. Null: it did not exist. */
export interface RefMove {
  ref: string;
  from: string | null;
  to: string | null;
  /** The checkout whose HEAD it is, or that has the branch. */
  checkout: string | null;
  /** No reference leads to `from` any more. */
  isLossy: boolean;
  /** A branch or tag that no checkout has was deleted, or moved other than forward. */
  isDropped?: boolean;
  /** The commits that were made meanwhile, and that `to` leads to. */
  commits?: string[];
}

export interface Stash {
  commit: string;
  subject: string;
}

/** What happened in a repository, beside differences of its files. */
export interface GitEvents {
  moves?: RefMove[];
  droppedStashes?: Stash[];
  losses?: GitLoss[];
  /** The folders of objects that have lost some. */
  pruned?: string[];
}

/** What one checkpoint found of one call's work, or of the work of no call. */
export interface RecordHead extends GitEvents {
  /**
   * The id of the change that the record is part of. A record without one is listed only with its call's change, if
   * there is any.
   */
  id?: number;
  at: number;
  call: Origin | null;
  /** The timeline's root, and the repository that it is of or in. */
  root: string;
  repository: string | null;
  branch?: string | null;
  /** The call named or mentioned these paths. */
  isNamed?: boolean;
  /** Who else may have done this. Null is the user. */
  sharedWith?: (string | null)[];
  /** The host had not yet said that the call ran. Until it does, this is shared with the user. */
  isProvisional?: boolean;
  /** From format 1: remarks on how exact the change is, and whether it may well be the user's own work. */
  notes?: string[];
  isDoubtful?: boolean;
  /** The last record of a change from format 1. */
  isMigrated?: boolean;
  /** The call has run to its end. For an undo, it took back all of its changes. */
  isComplete?: boolean;
}

export interface LogRecord extends RecordHead {
  differences: Difference[];
}

/** A record whose differences are decoded only when they are needed. */
export interface StoredRecord extends RecordHead {
  body: Buffer;
}

/** Roughly, in an encoded record. */
const BYTES_PER_DIFFERENCE = 200;
const KINDS: Record<string, FileKind> = { f: "file", d: "folder", l: "link" };

/** Encodes a record as one line. The newline comes first, so that a line cut short by a full disk spoils no other. */
export function encodeRecord({ differences, ...head }: LogRecord): string {
  const body = differences.flatMap(({ path, before, after }) => [path, encodeEntry(before), encodeEntry(after)]);
  return `\n${JSON.stringify(head)}\t${JSON.stringify(body)};`;
}

function encodeEntry(entry: Entry | null): string {
  if (entry === null) return "";
  const { kind, mode, size, identity, content = "", skipped = "" } = entry;
  return `${kind === "folder" ? "d" : kind[0]} ${mode.toString(8)} ${size} ${identity} ${content} ${skipped}`;
}

/** Null for a line that is not whole. */
export function decodeRecord(line: Buffer): StoredRecord | null {
  const tab = line.indexOf("\t");
  const head =
    tab > 0 && line.toString("latin1", line.length - 2) === "];" ? parseJson(line.toString("utf8", 0, tab)) : null;
  const isRecord = typeof head === "object" && head !== null && "call" in head && "root" in head;
  return isRecord ? { ...(head as RecordHead), body: line.subarray(tab + 1, -1) } : null;
}

export function differencesOf(record: StoredRecord | LogRecord): Difference[] {
  if ("differences" in record) return record.differences;
  collectGarbageAfter(record.body.length / BYTES_PER_DIFFERENCE);
  const fields = (parseJson(record.body.toString()) ?? []) as string[];
  return Array.from({ length: fields.length / 3 }, (_, index) => ({
    path: fields[index * 3] as ByteString,
    before: decodeEntry(fields[index * 3 + 1]),
    after: decodeEntry(fields[index * 3 + 2]),
  }));
}

function decodeEntry(text: string | undefined): Entry | null {
  if (!text) return null;
  const [kind = "", mode = "", size, identity = "", content, skipped] = text.split(" ");
  return {
    kind: KINDS[kind] ?? "file",
    mode: Number.parseInt(mode, 8),
    size: Number(size),
    identity,
    content: content || undefined,
    skipped: (skipped || undefined) as SkipReason | undefined,
  };
}
