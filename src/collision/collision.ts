import type { Effect } from "../script/effects.ts";
import type { Config } from "../session/config.ts";
import type { SessionRecord } from "../session/record.ts";

/** What each rule is given. */
export interface Judged {
  record: SessionRecord;
  config: Config;
  /** Where the call starts. */
  directory: string;
  effects: Effect[];
  /** The command. Null for a file tool. */
  text: string | null;
}

export interface Collision {
  /** Who, what, and a safer way. */
  message: string;
  /** What the message rests on. A repeat of the call runs only if it meets no new fact. With none, it stops nothing. */
  facts: string[];
  /** Once the session has insisted, its other calls that meet these facts run too. */
  lasts?: boolean;
}
