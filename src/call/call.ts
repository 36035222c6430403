import type { Command } from "../script/command.ts";
import type { Effect } from "../script/effects.ts";
import type { Config, Follow } from "../session/config.ts";
import type { Guard } from "../session/store/guard-record.ts";
import type { Opening, Session } from "../session/types.ts";
import type { ByteString } from "../system/text.ts";
import type { HostCall } from "../undo/agent-call.ts";

// The types that the steps in start.ts hand to each other.

/**
 * Which process looks at a call.
 * - `hook`: a host's hook, before the call and outside the host's sandbox. Another process will start the call.
 * - `shell-after-hook`: the shell of a session with an adapter, whose hook has judged the call already.
 * - `shell`: the shell of any other session.
 */
export type Stage = "hook" | "shell-after-hook" | "shell";

export interface CallRequest {
  opening: Opening;
  /** The session, where the caller has opened it already. */
  session?: Session;
  config: Config;
  /** The command. Null when cdsh does not have the text, as for a script. */
  text: ByteString | null;
  /** The command's syntax. By default `CDSH_SHELL` decides. */
  syntax?: "powershell";
  /** The workdir that the call names. */
  workdir?: string;
  /** The process directory. It counts as the call's workdir, unless it is a present or former workspace. */
  startedIn?: string;
  /** Overrides the setting `follow`. With `host`, the host sees a move itself, and its hook records it. */
  follow?: Follow | "host";
  /** `cd OTHER_CHECKOUT && ...` does not move the session, whatever `follow` says. */
  returnsFromVisit?: boolean;
  hostCall?: HostCall;
}

/** Where a call starts, and why there. */
export interface CallPlacement {
  session: Session;
  directory: string;
  /** `recovery`: the session's directory is broken, and this call is one of those that may run anyway. */
  reason: "session" | "workdir" | "recovery";
}

/** A command, or a file tool's call, that is about to run. */
export interface PlannedCall {
  stage: Stage;
  session: Session;
  config: Config;
  directory: string;
  effects: Effect[];
  /** Null for a file tool. */
  command: Command | null;
  /** Null in a hook, which leaves the guard of a command to its shell. */
  guard: Guard | null;
  /** Set by an adapter, which will report the call's end. */
  hostCall?: HostCall;
}

/** A call that has been recorded as a use of its session. */
export interface CountedCall extends PlannedCall {
  /** The session was not live in its checkout before this call. */
  hasArrived: boolean;
}

/** A command that may run. */
export interface Call extends CallPlacement, PlannedCall {
  command: Command;
  /** The command as it was given. `command` differs only for a `cd` out of a directory that is gone. */
  typed: Command;
  follow: Follow | "host";
  returnsFromVisit: boolean;
  /** Lines to print before the command runs. */
  remarks: string[];
}
