import { type Effect, effectsOfKind } from "../script/effects.ts";
import type { Config } from "../session/config.ts";
import type { SessionRecord } from "../session/store/record.ts";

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
   * One key, never shown, for each thing that would be harmed, such as a file and its owner. The call is stopped once,
   * and runs when the agent repeats it, unless the repeat has a new key. With no keys, the call is not stopped and the
   * message is only shown.
   */
  harmKeys: string[];
  /** Once the agent has repeated the call, its other calls with the same keys are not stopped either, for a while. */
  repeatCoversOtherCalls?: boolean;
}

/** The revisions whose commits these effects bring into the branch. A range gives its end. Null means unknown. */
export function mergedRevisions(effects: Effect[]): (string | null)[] {
  return effectsOfKind(effects, "write-history")
    .flatMap(({ sources, rewrite }) => sources ?? rewrite?.base ?? [])
    .map((source) => source?.replace(/.*\.\./, "") ?? null);
}
