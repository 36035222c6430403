import type { Command } from "../script/command.ts";
import type { Effect } from "../script/effects.ts";
import type { Session } from "../session/types.ts";

/** A call whose end an adapter will report. */
export interface HostCall {
  /** The adapter's name for the call, which pairs its start with its end. Without `id`, calls may share a token. */
  token: string;
  /** The host's own id for the call, if it gives one. */
  id?: string;
  /** The host runs it in the background. */
  isBackground?: boolean;
}

export interface AgentCall {
  session: Session;
  /** Null for a file tool. */
  command: Command | null;
  directory: string;
  effects: Effect[];
  /** The paths that the session's guard lets the call write. Null when any path is allowed. */
  writable: string[] | null;
  /** `here`: this process becomes the command. `later`: the host runs it after this hook, and will not report its end. */
  runs: HostCall | "here" | "later";
  /** A hook of the host has already checked the call, and has had its chance to stop it. */
  wasHooked: boolean;
}
