import type { ByteString } from "../../system/text.ts";
import type { SkipReason } from "../scan/entry.ts";
import type { OpenCall } from "./record.ts";

// What a caller asks of a checkpoint, and what it gets back.

/** A request for a checkpoint in one timeline. */
export interface CheckpointRequest {
  root: string;
  /** The store's size limit, in bytes. */
  limit: number;
  /** A call that is open from this checkpoint on. */
  start?: OpenCall;
  /** The names of the calls that end at this checkpoint. */
  end?: string[];
  /**
   * How the calls in `end` ended. `reported`: they have just run to their end. `ambiguous`: the host has not said which of
   * them has ended, so all stay open. `stopped`: they may have been cut short. `abandoned`: their host has gone on
   * without reporting them.
   */
  ending?: "reported" | "ambiguous" | "stopped" | "abandoned";
  /** Nobody will read the reply's notes, so they wait for the session's next call. */
  isUnheard?: boolean;
  /** The name of an open call that has not run yet, and that `start` takes the place of. */
  replaces?: string;
  /** The reply's `uncovered` lists whatever lacks a copy among these paths, their ancestors and their descendants. */
  inspect?: ByteString[];
  /** The targets that `start` destroys. Outside a checkout, their copies are allowed to fill the store. */
  needed?: ByteString[];
  /** The checkout has just been moved here, to be deleted. What was written in it until then is logged first. */
  movedTo?: string;
}

export interface Uncovered {
  path: ByteString;
  reason: SkipReason;
}

export interface CheckpointReply {
  uncovered: Uncovered[];
  /** Why a copy failed. */
  failure: string | null;
  /** The number by which `cdsh undo` takes back the call that has ended. Null if it changed nothing. */
  id: number | null;
  /** What the model has to learn of a call whose end was reported. */
  notes: Note[];
}

export interface Note {
  text: string;
  /** Something is lost for good, so the user is told too. */
  isLoss: boolean;
}

/** Says which folders may have changed. Hints never decide what a checkpoint finds there. */
export interface ChangeHints {
  /** Changes whenever events may have been lost. */
  readonly epoch: number;
  /** Takes in every event up to now. */
  drain(): void;
  /** The folders for which `isWanted` holds and that may have changed since they were last visited. */
  suspects(isWanted: (folder: ByteString) => boolean): ByteString[];
  /** Called just before a folder is read. With `renews`, it is watched anew, since it may have been replaced. */
  visit(folder: ByteString, renews: boolean): void;
  forget(folder: ByteString): void;
  /** Makes a folder a suspect at every checkpoint, since files there can change with no event. */
  distrust(folder: ByteString): void;
}
