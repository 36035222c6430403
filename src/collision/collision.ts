import { type Effect, effectsOfKind } from "../script/effects.ts";
import type { Config } from "../session/config.ts";
import type { SessionRecord } from "../session/record.ts";

// A collision is harm that an agent's call would do to the work of another session, or of the user.

/** The call that each rule checks. */
export interface CheckedCall {
  record: SessionRecord;
  config: Config;
  /** The directory where the call starts. */
  directory: string;
  effects: Effect[];
  /** The command. Null for a file tool. */
  text: string | null;
}

export interface Collision {
  /** Says who would be harmed and how, and names a safer way. */
  message: string;
  /**
   * A key for each thing at stake. The call is stopped once, and its repeat runs unless that has a new cause. A collision
   * with no causes is only a remark.
   */
  causes: string[];
  /** Once the session has repeated the call, its other calls with the same causes run too. */
  staysAccepted?: boolean;
}

/** The revisions whose commits these effects bring into the branch. Of a range, its end. */
export function mergedRevisions(effects: Effect[]): (string | null)[] {
  return effectsOfKind(effects, "write-history")
    .flatMap(({ sources, rewrite }) => sources ?? rewrite?.base ?? [])
    .map((source) => source?.replace(/.*\.\./, "") ?? null);
}
