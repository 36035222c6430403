import type { Notice } from "../../adapter/notice/notice.ts";
import type { PluginEvent, PluginReply, Sender } from "../../adapter/plugin/protocol.ts";

// What dsh's plugin adds to the common protocol.

/** dsh passes on only variables that start with DSH_. This one holds a `DshShellCall` as JSON. */
export const CALL_VARIABLE = "DSH_CDSH_CALL";

export interface DshShellCall {
  /** Absolute, or "." for none. */
  workdir: string;
  /** Signs the moves that the call reports. A background call has none. */
  secret?: string;
}

/** What the plugin puts before the name of a `bash` or `pwsh` tool that keeps one shell open. */
export const PERSISTENT_PREFIX = "persistent ";

/** `directory` is dsh's own working directory, in the versions that have one. */
export interface DshSender extends Sender {
  directory?: string;
}

export type DshEvent =
  | PluginEvent
  | { event: "recover-relocation" | "confirm-relocation" | "shutdown" }
  /** The plugin has set dsh's own directory, as the last reply asked. */
  | { event: "directory-set" }
  /** `file` is where dsh itself keeps the log. */
  | { event: "relocate"; file: string }
  /** `value` is the tool's structured result, sent when `before-tool` asked for it. */
  | {
      event: "after-tool";
      tool: string;
      call?: string;
      input?: object;
      value?: unknown;
      variables?: Record<string, string>;
    };

/** `notice` is always the whole current text, because dsh itself sends the model only what has changed. */
export interface DshReply extends PluginReply {
  /** The same notice, for working out what has changed in it. */
  noticeParts?: Notice;
  wantsValue?: boolean;
  /** What dsh's own directory is to be set to. */
  directory?: string;
  /** Replaces the tool's result. */
  value?: unknown;
  /** The subagents that were relocated with the conversation. */
  subagentIds?: string[];
}
