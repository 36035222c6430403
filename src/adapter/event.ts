import type { JsonObject } from "../system/json.ts";

// A host's events and the engine's answers, in the form that every wire format is turned into.

export type Awaitable<Value> = Value | Promise<Value>;

/** Who an event is about. */
export interface Caller {
  /** The host's own id. For a subagent, that of the conversation which it works for. */
  conversation: string;
  subagent?: string;
  /** The session that the user named for this conversation when starting the host. */
  name?: string;
  /** A session name that may have been meant for another conversation. Only that session's guard is inherited. */
  guardedAs?: string;
  /** The workspace for a session that is new. */
  workspace: string;
  /** `workspace` is known to be the host's root. If it differs from the stored root, the host has relocated. */
  isRoot: boolean;
  /** For a subagent whose events name its parent's root: the worktree that the host has started it in. */
  ownRoot?: string;
  /** The host's current directory, for a host that tracks one of its own. */
  directory?: string;
  /** The host's own file for this conversation. */
  transcript?: string;
  /** The host's own title for the conversation. */
  title?: string;
  hostProcess(): number | null;
  /** For a new fork or subagent: the id of the conversation or session that it starts from. */
  source?(): Awaitable<string | null>;
  /** `source` can only guess until the first tool call, when it is asked again. */
  guessesSource: boolean;
}

export interface ToolCall {
  tool: string;
  input: JsonObject;
  /** The host's id for the call, where the hooks before and after it get one. */
  id?: string;
  /** For a command with no id: a name made from the command's text, which a repeat of the call has too. */
  key?: string;
  /** For a host that hides the call's workdir. `isExplicit`: the call chose that directory, even if it is the root. */
  placement?: { directory: string; isExplicit: boolean };
  /** The tool comes from another program, such as an MCP server, and not from the host. */
  isForeign: boolean;
  /** The tool runs on another machine, where the session's paths mean nothing. */
  isRemote: boolean;
}

export type StartCause = "new" | "resume" | "fork" | "clear" | "compact";

export type EventDetails =
  /** `reachesModel`: the host passes the answer's `context` on to the model. */
  | { kind: "start"; cause: StartCause; reachesModel: boolean }
  /** `isCompacted`: the history may have lost the notice since the last event. */
  | { kind: "turn-start"; isCompacted: boolean; prompt?: string }
  | { kind: "before-tool"; call: ToolCall }
  | {
      kind: "after-tool";
      call: ToolCall;
      /** The command's whole output, as far as the host tells. */
      output: string;
      /** The secret that signs the command's reports of moves (see relay.ts), if the adapter has made its own. */
      secret?: string;
      /** For a host with no id for a call: the secret of a report in the output, which may be an earlier command's. */
      secretInOutput?: string;
      result?: unknown;
      hasFailed: boolean;
      isCompacted: boolean;
    }
  /** `asking`: the host waits for the user to approve a call. */
  | { kind: "turn-end" | "subagent-start" | "asking" }
  /** `namedBy`: who supplied the subagent's id. An id that the model wrote could be any session's. */
  | { kind: "subagent-end"; namedBy: "host" | "model" }
  /** `isExiting`: the process stays for a moment, and may still write the conversation. */
  | { kind: "close"; isExiting: boolean }
  | { kind: "cd-tool"; input: JsonObject }
  | { kind: "user-cd"; path: string };

export type HostEvent = Caller & EventDetails;
export type ToolEvent = HostEvent & { call: ToolCall };
export type FinishedCall = HostEvent & { kind: "after-tool" };

/** With no field set, the host goes on as it would have. */
export interface Answer {
  /** The call or the prompt must not run, for this reason. */
  denial?: string;
  /** The event could not be handled. Before a tool, that is a denial. */
  failure?: string;
  /** The arguments that change. */
  changes?: JsonObject;
  /** For the command's environment. */
  variables?: Record<string, string>;
  /** Lines for the model to read. */
  context?: string[];
  /** The lines of `context` that belong to the notice, which tells the model where it works. */
  notice?: string[];
  /** A message for the user, or the reply of the `cd` tool. */
  text?: string;
  /** Replaces the tool's result. */
  result?: unknown;
  /** Takes the reports of moves out of a command's output. */
  withoutReports?(output: string): string;
  /** Set while a relocation waits for the host to be idle. */
  relocation?: "queued";
}
