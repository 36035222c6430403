import type { HostCommand } from "../adapter/contract.ts";
import type { Call } from "../call/call.ts";
import type { Opening } from "../session/types.ts";

/** A call, with what is known of the real shell that will run it. */
export interface ShellCall extends Call {
  opening: Opening;
  shellPath: string;
  /** The shell runs a file of the user's before the command. */
  readsStartUp: boolean;
  /** The script must set the directory's environment again, after a start-up file or a host's snapshot. */
  restores: boolean;
  hasEnvironment: boolean;
  /** Set when the command is the agent's part of a host's wrapper. */
  wrapped: HostCommand | null;
}
