// What a plugin and `cdsh hook HOST` say to each other.

/**
 * An installed plugin outlives the binary that wrote it, so it sends this number. Raise it when an event or a field
 * changes.
 */
export const PROTOCOL = 3;

/** Written into the plugin's file by `init`, as the constant `CDSH`. */
export interface PluginSettings {
  host: string;
  links: { cdsh: string; bash: string; zsh: string };
  cdTool: { description: string; parameters: Record<string, { type: string; description: string }> };
}

/** Sent with every event. */
export interface Sender {
  session: string;
  workspace: string;
  /** The host's process. */
  pid: number;
  /** The session to start from, if this one is new. */
  parent?: string;
  /** A subagent's session is deleted when it closes. */
  isSubagent?: boolean;
  /** The host's own title for the conversation. */
  title?: string;
  /** The host has a footer that can show the directory. */
  wantsLine?: boolean;
}

export type PluginEvent =
  | { event: "open"; cause?: "resume" | "fork" | "clear" }
  /** `peek` only asks whether a relocation is queued. `relocate` carries one out. */
  | { event: "turn-end" | "relocate" | "close" | "peek" | "asking" }
  /** `noticeAgain`: the conversation was compacted, and may have lost the notice. */
  | { event: "turn-start" | "after-tool"; noticeAgain?: boolean; prompt?: string; call?: string }
  /** The form for a command that cdsh has rewritten. */
  | { event: "after-tool"; noticeAgain?: boolean; call: string; tool: string; output: string }
  /** `isForeign`: the tool is not one of the host's own. `call` is the host's id for the call, here and above. */
  | { event: "before-tool"; tool: string; input: Record<string, unknown>; isForeign: boolean; call?: string }
  /** Asks which folders outside the project the host should allow. At its start, it sends the user's rules along. */
  | { event: "folders"; permissions?: unknown }
  | { event: "cd-tool"; input: Record<string, unknown> }
  | { event: "user-cd"; path: string }
  | { event: "revert-relocation"; from: string; to: string; reason: string };

export interface PluginReply {
  /** The event failed, or the tool call is refused. */
  error?: string;
  /** The arguments that changed. */
  changes?: Record<string, unknown>;
  /** For the shell's environment. */
  variables?: Record<string, string>;
  notice?: string;
  /** For the model or the user to read. */
  text?: string;
  folders?: string[];
  /** For the footer. Empty while the host's own directory is the right one. */
  line?: string;
  /** A relocation waits for the host to be idle. */
  isQueued?: boolean;
  /** A file that changes when the user approves a relocation from outside. */
  watch?: string;
  /** The child that was asked is no longer the installed cdsh, and has not handled the event. */
  isOutdated?: boolean;
  /** `file` is the stored conversation's new place. */
  relocated?: { from: string; to: string; file: string | null };
}
