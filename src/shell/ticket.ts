import type { Config } from "../session/config.ts";
import type { Opening } from "../session/session.ts";

/** What a call knew when it began. It travels in the script, because the command may change any variable. */
export interface Ticket {
  opening: Opening;
  state: string;
  config: Config;
  call: { id: string; revision: number };
  /** The host runs the command in a subshell, so `$$` is not the shell that reports. */
  inSubshell: boolean;
  /** The directory must still exist. Otherwise a command that removes the one it ends in just moves nothing. */
  endsInCd?: boolean;
  givesNotice?: boolean;
}

/** The recorder's exit code when it has said why. Any other failure is a crash. */
export const NOT_SAVED = 3;
