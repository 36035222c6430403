import { basename, dirname } from "node:path";
import { CdshError } from "../../system/errors.ts";
import { isAbsolutePath, isObject, type JsonObject } from "../../system/json.ts";

/** What cdsh uses of a hook's input. */
export interface HookEvent {
  name: string;
  conversation: string;
  agent: string | undefined;
  /** The host's own directory. */
  directory: string;
  transcript: string | null;
  /** The key of the project that the conversation is filed under. */
  store: string | null;
  tool: string;
  input: JsonObject;
  raw: JsonObject;
}

export function readEvent(name: string, raw: JsonObject): HookEvent {
  const { session_id, agent_id, cwd, transcript_path, tool_name, tool_input } = raw;
  if (typeof session_id !== "string" || session_id === "") throw malformed("session_id");
  if (!isAbsolutePath(cwd)) throw malformed("cwd");
  if (name.includes("ToolUse") && typeof tool_name !== "string") throw malformed("tool_name");
  if (name.includes("ToolUse") && !isObject(tool_input)) throw malformed("tool_input");
  const transcript = isAbsolutePath(transcript_path) ? transcript_path : null;
  return {
    name,
    conversation: session_id,
    agent: typeof agent_id === "string" && agent_id !== "" ? agent_id : undefined,
    directory: cwd,
    transcript,
    store: transcript && basename(dirname(transcript)),
    tool: String(tool_name ?? ""),
    input: isObject(tool_input) ? tool_input : {},
    raw,
  };
}

export function malformed(field: string): CdshError {
  return new CdshError(`Claude Code's event has no usable \`${field}\`.\nUpgrade cdsh if Claude Code has changed.`);
}

export function reply({ name }: HookEvent, fields: JsonObject): JsonObject {
  return { hookSpecificOutput: { hookEventName: name, ...fields } };
}
