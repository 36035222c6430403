import type { ProcessMark } from "../system/processes.ts";
import type { Identity } from "./identity.ts";
import type { SessionRecord } from "./store/record.ts";

export interface Session extends Identity {
  /** The record that holds the directory. For an alias, that is its owner's record. */
  record: SessionRecord;
}

/** Who calls, and what to record if the session is new. */
export interface Opening extends Identity {
  workspace?: string;
  /** The process that a new session is made for. */
  owner?: ProcessMark;
}
