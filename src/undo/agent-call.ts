import type { Command } from "../script/command.ts";
import type { Effect } from "../script/effects.ts";
import type { Session } from "../session/session.ts";

/** A call whose end an adapter will report. */
export interface HostCall {
  token: string;
  /** The host's id for the call. Where the host has none, `token` may be that of other calls too. */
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
  /** What its guard lets it write. Null for anything. */
  writable: string[] | null;
  /** `here`: this process becomes the command. `later`: somebody runs it, and will not say when. */
  runs: HostCall | "here" | "later";
  /** A hook has seen it, and would have stopped it. */
  wasHooked: boolean;
}
