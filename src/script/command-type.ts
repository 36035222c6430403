import type { ByteString } from "../system/text.ts";
import type { Effect } from "./effects.ts";
import type { Script } from "./parser.ts";

/** An agent's command, parsed once. Callers use its effects, its script or tokens.ts, and never search the text. */
export interface Command {
  text: ByteString;
  /** Null when the parser does not understand the text. A lone read-only program is not parsed, and has no commands. */
  script: Script | null;
  /** For a text that is not bash, the target of a `cd` that is its first statement. */
  openingCd?: string | null;
  /** Whether it may leave something running in the background. */
  leavesJob: boolean;
  effectsFrom(directory: string): Effect[];
  /** The absolute paths that its arguments, here-documents and inline code seem to name. None if it is not parsed. */
  mentionsFrom(directory: string): string[];
}
