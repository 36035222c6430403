import { hostAbove } from "../relocate/host-processes.ts";
import { CdshError } from "../system/errors.ts";
import { isAbsolutePath, isObject, type JsonObject } from "../system/json.ts";
import { realPathOrGiven } from "../system/native-files.ts";
import { givenName } from "./conversation/names.ts";
import type { Answer, Caller, EventDetails, HostEvent, StartCause, ToolCall } from "./event.ts";

// The JSON that several hosts send to a hook command, and take back from it.

type HookKind = Exclude<EventDetails["kind"], "cd-tool" | "user-cd">;

export interface HookFormat {
  host: string;
  /** The host's name for each event. */
  events: Record<string, HookKind>;
  /** Recognizes the host's own process by its arguments. */
  isHost(argv: string[]): boolean;
  /** The part of a reply that makes a call run with `input`. */
  rewrite(input: JsonObject): JsonObject;
  /** The whole reply that stops a tool call, where that is not a `permissionDecision`. */
  deny?(reason: string): JsonObject;
}

export const USUAL_EVENTS: HookFormat["events"] = {
  SessionStart: "start",
  UserPromptSubmit: "turn-start",
  PreToolUse: "before-tool",
  PermissionRequest: "asking",
  PostToolUse: "after-tool",
  Stop: "turn-end",
  SubagentStart: "subagent-start",
  SessionEnd: "close",
};

const START_CAUSES: StartCause[] = ["resume", "fork", "clear", "compact"];

export function decodeHook(format: HookFormat, payload: JsonObject): HostEvent | null {
  requiredText(payload, "hook_event_name");
  const kind = kindOf(format, payload);
  if (kind === undefined) return null;
  const conversation = requiredText(payload, "session_id");
  if (!isAbsolutePath(payload.cwd)) throw malformed("cwd");
  const caller: Caller = {
    conversation,
    subagent: optionalText(payload, "agent_id"),
    name: givenName(format.host),
    workspace: realPathOrGiven(payload.cwd),
    isRoot: true,
    guessesSource: false,
    transcript: isAbsolutePath(payload.transcript_path) ? payload.transcript_path : undefined,
    hostProcess: () => hostAbove(format.isHost),
  };
  switch (kind) {
    case "start":
      return {
        ...caller,
        kind,
        cause: START_CAUSES.find((cause) => cause === payload.source) ?? "new",
        reachesModel: true,
      };
    case "turn-start":
      return { ...caller, kind, prompt: optionalText(payload, "prompt"), isCompacted: false };
    case "before-tool":
      return { ...caller, kind, call: callIn(payload) };
    case "after-tool": {
      const outcome = { output: "", result: payload.tool_response, hasFailed: false, isCompacted: false };
      return { ...caller, kind, call: callIn(payload), ...outcome };
    }
    case "subagent-end":
      return { ...caller, kind, namedBy: "host" };
    case "close":
      return { ...caller, kind, isExiting: false };
    default:
      return { ...caller, kind };
  }
}

/**
 * The reply to a hook. `fields` go into its `hookSpecificOutput`. Before a tool, a failure denies the call. At any
 * other event it is thrown, so that the hook exits with 1, which the host shows as a warning.
 */
export function encodeHook(
  format: HookFormat,
  answer: Answer,
  payload: JsonObject,
  fields: JsonObject = {},
): JsonObject | null {
  const hookEventName = payload.hook_event_name;
  const fault = answer.denial ?? answer.failure;
  if (fault !== undefined && kindOf(format, payload) === "before-tool") {
    const reason = `cdsh: not run: ${fault}`;
    const denial = { hookEventName, permissionDecision: "deny", permissionDecisionReason: reason };
    return format.deny?.(reason) ?? { hookSpecificOutput: denial };
  }
  if (answer.failure !== undefined) throw new CdshError(answer.failure);
  if (answer.denial !== undefined) return { decision: "block", reason: `cdsh: ${answer.denial}` };

  const isChanged = Object.keys(answer.changes ?? {}).length > 0;
  const hookOutput = {
    ...(isChanged && format.rewrite({ ...(payload.tool_input as JsonObject), ...answer.changes })),
    ...(answer.context?.length && { additionalContext: answer.context.join("\n") }),
    ...fields,
  };
  const reply = {
    ...(answer.text && { systemMessage: `cdsh: ${answer.text}` }),
    ...(Object.keys(hookOutput).length > 0 && { hookSpecificOutput: { hookEventName, ...hookOutput } }),
  };
  return Object.keys(reply).length > 0 ? reply : null;
}

export function optionalText(payload: JsonObject, field: string): string | undefined {
  const value = payload[field];
  return typeof value === "string" && value !== "" ? value : undefined;
}

function kindOf({ events }: HookFormat, { hook_event_name: name }: JsonObject): HookKind | undefined {
  return Object.hasOwn(events, String(name)) ? events[String(name)] : undefined;
}

function callIn(payload: JsonObject): ToolCall {
  const tool = requiredText(payload, "tool_name");
  if (!isObject(payload.tool_input)) throw malformed("tool_input");
  const isForeign = tool.startsWith("mcp_");
  return { tool, input: payload.tool_input, id: optionalText(payload, "tool_use_id"), isForeign, isRemote: false };
}

function requiredText(payload: JsonObject, field: string): string {
  const value = optionalText(payload, field);
  if (value === undefined) throw malformed(field);
  return value;
}

function malformed(field: string): CdshError {
  return new CdshError(`the host's event has no usable \`${field}\`.\nUpgrade cdsh if the host has changed.`);
}
