import { loadConfig } from "../../session/config.ts";
import { sessionFile } from "../../session/locations.ts";
import { findSession } from "../../session/session.ts";
import { readRecord } from "../../session/store.ts";
import { CdshError } from "../../system/errors.ts";
import { realPath } from "../../system/files.ts";
import { isAbsolutePath, isObject, type JsonObject } from "../../system/json.ts";
import type { Answer, Caller, HostEvent, ToolCall } from "../event.ts";
import { statusLine, statusOf } from "../notice/status.ts";
import type { Caller as PluginCaller, PluginEvent, PluginReply } from "./protocol.ts";

// cdsh's end of the protocol that its plugins speak.

type Message = PluginCaller & PluginEvent;

const EVENTS = ["open", "turn-start", "before-tool", "after-tool", "turn-end", "close", "asking", "cd-tool", "user-cd"];

/** `isForeign` guesses for a plugin from an earlier release, which does not say. */
export function decodePlugin(payload: JsonObject, isForeign: (tool: string) => boolean): HostEvent | null {
  const message = payload as unknown as Message;
  if (!EVENTS.includes(message.event)) return null;
  const caller = callerIn(message);
  const tool = String(payload.tool ?? "");
  const input = isObject(payload.input) ? payload.input : {};
  const call: ToolCall = { tool, input, isForeign: (payload.isForeign ?? isForeign(tool)) === true };
  switch (message.event) {
    case "open":
      return { ...caller, kind: "start", cause: message.cause ?? "new", hasReader: false };
    case "turn-start":
      return { ...caller, kind: "turn-start", isCompacted: message.noticeAgain, prompt: message.prompt };
    case "before-tool":
      return { ...caller, kind: "before-tool", call };
    case "after-tool":
      return { ...caller, kind: "after-tool", call, output: "", isCompacted: message.noticeAgain };
    case "turn-end":
    case "asking":
      return { ...caller, kind: message.event };
    case "close":
      return { ...caller, kind: message.isSubagent ? "subagent-end" : "close" };
    case "cd-tool":
      return { ...caller, kind: "cd-tool", input };
    case "user-cd":
      return { ...caller, kind: "user-cd", path: message.path };
    default:
      return null;
  }
}

export function encodePlugin(answer: Answer, payload: JsonObject): JsonObject {
  const { denial, failure, changes, variables, context, text, isQueued } = answer;
  const reply: PluginReply = {
    error: denial ?? failure,
    changes,
    variables,
    notice: context?.join("\n") || undefined,
    text,
    isQueued,
    line: payload.wantsLine && payload.event !== "before-tool" ? lineOf(String(payload.session)) : undefined,
  };
  return { ...reply, ...((payload.event === "open" || payload.event === "peek") && standingOf(payload)) };
}

function lineOf(id: string): string {
  try {
    const session = findSession(id);
    const status = session && statusOf(session, loadConfig());
    return status && (status.directory !== status.workspace || status.fence) ? statusLine(status) : "";
  } catch {
    // The next tool call reports it.
    return "";
  }
}

/** The steps of a relocation that the plugin carries out while its host runs. */
export function answerRelocation(payload: JsonObject): Promise<JsonObject> | undefined {
  const message = payload as unknown as Message;
  if (message.event !== "move-live" && message.event !== "revert-move") return undefined;
  return import("./relocate-live.ts").then(async ({ relocateLive, revertMove }) => ({
    ...(await (message.event === "revert-move" ? revertMove(message.session, message) : relocateLive(message.session))),
  }));
}

export function standingOf({ session }: JsonObject): PluginReply {
  try {
    const record = readRecord(String(session));
    if (record === null) return {};
    return {
      watch: sessionFile(record.id, "record"),
      ...(record.relocation?.state === "queued" && { isQueued: true }),
    };
  } catch {
    // The next tool call reports it.
    return {};
  }
}

function callerIn({ session, workspace, pid, parent, isSubagent, title }: PluginCaller): Caller {
  if (typeof session !== "string" || !isAbsolutePath(workspace))
    throw new CdshError("the event needs a `session` and an absolute `workspace`.");
  const real = realPath(workspace);
  return {
    conversation: isSubagent ? (parent ?? session) : session,
    subagent: isSubagent ? session : undefined,
    workspace: real ?? workspace,
    isRoot: real !== null,
    title,
    hostProcess: () => pid,
    source: () => parent ?? null,
  };
}
