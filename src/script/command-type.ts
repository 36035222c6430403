import type { ByteString } from "../system/text.ts";
import type { Effect } from "./effects.ts";
import type { Script } from "./parser.ts";

/** A command, read once. Rules ask its effects, its script or tokens.ts, and never search the text themselves. */
export interface Command {
  text: ByteString;
  /** Null when the parser does not understand the text. A text that only looks is not parsed, and has no commands here. */
  script: Script | null;
  /** The path of a `cd` that opens it, for a text that is not bash. */
  openingCd?: string | null;
  /** Whether it may leave something running in the background. */
  leavesJob: boolean;
  effectsFrom(directory: string): Effect[];
  /** The absolute paths that its arguments, here-documents and inline code seem to name. None if it is not parsed. */
  mentionsFrom(directory: string): string[];
}
