import type { Adapter } from "../../adapter/contract.ts";
import type { Answer, HostEvent } from "../../adapter/event.ts";
import { statusOf } from "../../adapter/notice/status.ts";
import { noticeFor } from "../../adapter/notice/text.ts";
import { decodePlugin, encodePlugin, standingOf } from "../../adapter/plugin/format.ts";
import type { Caller } from "../../adapter/plugin/protocol.ts";
import { COMMON_TOOLS, type ToolTable, toolsOfKind } from "../../call/tool-call.ts";
import { loadConfig } from "../../session/config.ts";
import { findSession } from "../../session/session.ts";
import { isObject, type JsonObject } from "../../system/json.ts";
import { directCommand, directSearch, shellFault } from "./calls.ts";
import { type DshEvent, type DshReply, PERSISTENT_SHELL } from "./protocol.ts";
import { afterCommand, amendResult, outputOf, secretIn } from "./results.ts";

const TOOLS: ToolTable = {
  ...COMMON_TOOLS,
  str_replace_editor: { kind: "write", path: "path" },
  "str_replace_editor view": { kind: "read", path: "path" },
  apply_patch: { kind: "patch", text: "input" },
  terminal_open: { kind: "runner", workdir: "cwd" },
  [PERSISTENT_SHELL]: { kind: "runner" },
  ...toolsOfKind("code", "run_code workflow cordis_run terminal_send"),
  ...toolsOfKind(
    "harmless",
    "cd ask_user_question exit_plan_mode todo_write skill web_fetch web_search create_goal get_goal update_goal " +
      "job_kill job_list job_output subagent subagent_fork ralph report send_message interrupt_agent list_agents " +
      "cordis_inspect_list cordis_inspect_query cordis_inspect_self cordis_stop",
  ),
};

export const adapter: Adapter = {
  name: "dsh",
  title: "dsh",
  tools: TOOLS,
  toolsInNotice: "bash, read, write, edit, read_image, glob and grep",
  decode,
  encode,
  answerOwn,
  holdsNotice: true,
  isHeldToProject: () => true,
  shellFault,
  directCommand,
  directSearch,
  amendResult,
};

function decode(payload: JsonObject): HostEvent | null {
  const event = decodePlugin(payload, (tool) => tool.startsWith("mcp__"));
  if (event?.kind === "after-tool")
    return { ...event, result: payload.value, output: outputOf(payload.value), secret: secretIn(payload.variables) };
  if (event?.kind !== "before-tool") return event;
  const isView = event.call.tool === "str_replace_editor" && event.call.input.command === "view";
  return isView ? { ...event, call: { ...event.call, tool: "str_replace_editor view" } } : event;
}

async function encode(answer: Answer, payload: JsonObject): Promise<JsonObject> {
  const { event, tool, value, session } = payload;
  const isSearch = TOOLS[String(tool)]?.kind === "search" && answer.changes !== undefined;
  const isCut = event === "open" && (await import("./moves.ts")).hasInterruptedRelocation(String(session));
  return {
    ...encodePlugin({ ...answer, context: undefined }, payload),
    wantsValue: (event === "before-tool" && (isSearch || secretIn(answer.variables) !== undefined)) || undefined,
    value: tool === "bash" && isObject(value) ? afterCommand(value, answer) : answer.result,
    ...stateOf(payload),
    ...(isCut && { isQueued: true }),
  };
}

function answerOwn(payload: JsonObject): Promise<JsonObject> | undefined {
  if (!["move-live", "revert-move", "recover-live", "confirm-move", "shutdown"].includes(String(payload.event)))
    return undefined;
  return import("./moves.ts").then(async ({ answerStep }) => ({
    ...(await answerStep(payload as unknown as Caller & DshEvent)),
    ...stateOf(payload),
  }));
}

/** Every reply says how the session stands, so that the plugin needs no call of its own for that. */
function stateOf(payload: JsonObject): DshReply {
  try {
    const session = findSession(String(payload.session));
    if (session === null) return {};
    const config = loadConfig();
    return { notice: noticeFor(statusOf(session, config), config, adapter.toolsInNotice), ...standingOf(payload) };
  } catch {
    // The next tool call reports it.
    return {};
  }
}
