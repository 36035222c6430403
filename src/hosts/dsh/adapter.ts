import type { Adapter } from "../../adapter/contract.ts";
import type { Answer, HostEvent } from "../../adapter/event.ts";
import { noticeText } from "../../adapter/notice/notice.ts";
import { statusOf } from "../../adapter/notice/status.ts";
import { noticeOf } from "../../adapter/notice/text.ts";
import type { Sender } from "../../adapter/plugin/protocol.ts";
import { decodePlugin, encodePlugin, fromSession, relocationState } from "../../adapter/plugin/server.ts";
import { COMMON_TOOLS, type ToolTable, toolsOfKind } from "../../call/tool-call.ts";
import { loadConfig } from "../../session/config.ts";
import type { JsonObject } from "../../system/json.ts";
import {
  afterCommand,
  amendResult,
  isCommandResult,
  outputOf,
  placeCommand,
  placeSearch,
  secretIn,
  shellFault,
} from "./calls.ts";
import { withHeldLines } from "./held-lines.ts";
import { directoryToSet, noteDirectorySet, withOwnDirectory } from "./own-directory.ts";
import { type DshEvent, type DshReply, PERSISTENT_PREFIX } from "./protocol.ts";

const TOOLS: ToolTable = {
  ...COMMON_TOOLS,
  str_replace_editor: { kind: "write", path: "path" },
  "str_replace_editor view": { kind: "read", path: "path" },
  apply_patch: { kind: "patch", text: "input" },
  terminal_open: { kind: "runner", workdir: "cwd" },
  [`${PERSISTENT_PREFIX}bash`]: { kind: "runner" },
  [`${PERSISTENT_PREFIX}pwsh`]: { kind: "runner" },
  lsp: { kind: "read", path: "file_path" },
  ...toolsOfKind("mover", "working_directory"),
  ...toolsOfKind("code", "run_code workflow cordis_run terminal_send"),
  ...toolsOfKind(
    "harmless",
    "cd ask_user_question exit_plan_mode todo_write skill web_fetch web_search create_goal get_goal update_goal " +
      "job_kill job_list job_output subagent subagent_fork ralph report send_message interrupt_agent list_agents " +
      "cordis_inspect_list cordis_inspect_query cordis_inspect_self cordis_stop cordis_undefine " +
      "schedule_create schedule_delete schedule_list schedule_update list_subagent_models spawn_teammate wait_agent " +
      "team_task_create team_task_get team_task_list team_task_update terminal_close terminal_list terminal_read " +
      "terminal_signal list_mcp_resources list_mcp_resource_templates read_mcp_resource session_event_read " +
      "session_event_search session_event_trace session_search session_trace",
  ),
};

const RELOCATION_STEPS = ["relocate", "revert-relocation", "recover-relocation", "confirm-relocation", "shutdown"];

export const adapter: Adapter = {
  name: "dsh",
  title: "dsh",
  tools: TOOLS,
  toolsInNotice: "bash, read, write, edit, read_image, glob and grep",
  decode,
  encode,
  answerOtherMessage,
  aroundEvent: async (event, next) => withHeldLines(adapter, event, await next()),
  writesOnlyInProject: () => true,
  shellFault,
  placeCommand,
  placeSearch,
  amendResult,
};

function decode(payload: JsonObject): HostEvent | null {
  const common = decodePlugin(payload);
  const event = common && withOwnDirectory(common, payload);
  if (event?.kind === "after-tool")
    return { ...event, result: payload.value, output: outputOf(payload.value), secret: secretIn(payload.variables) };
  if (event?.kind !== "before-tool") return event;
  const isView = event.call.tool === "str_replace_editor" && event.call.input.command === "view";
  return isView ? { ...event, call: { ...event.call, tool: "str_replace_editor view" } } : event;
}

async function encode(answer: Answer, payload: JsonObject): Promise<JsonObject> {
  const { event, tool, value, session } = payload;
  const isSearch = TOOLS[String(tool)]?.kind === "search" && answer.changes !== undefined;
  const wasInterrupted =
    event === "open" && (await import("./relocation.ts")).hasInterruptedRelocation(String(session));
  const wantsValue =
    event === "before-tool" && (isSearch || tool === "pwsh" || secretIn(answer.variables) !== undefined);
  return {
    ...encodePlugin({ ...answer, context: undefined }, payload),
    wantsValue: wantsValue || undefined,
    value: isCommandResult(tool, value) ? afterCommand(value, answer) : answer.result,
    ...commonReplyFields(payload),
    ...(wasInterrupted && { isQueued: true }),
  };
}

function answerOtherMessage(payload: JsonObject): Promise<JsonObject> | undefined {
  if (payload.event === "directory-set") {
    noteDirectorySet(payload);
    return Promise.resolve({ ...commonReplyFields(payload) });
  }
  if (!RELOCATION_STEPS.includes(String(payload.event))) return undefined;
  return import("./relocation.ts").then(async ({ answerStep }) => ({
    ...(await answerStep(payload as unknown as Sender & DshEvent)),
    ...commonReplyFields(payload),
  }));
}

/** Every reply has the notice and the relocation's state, which saves the plugin a call. */
function commonReplyFields(payload: JsonObject): DshReply {
  return fromSession(payload, (session) => {
    const config = loadConfig();
    const notice = noticeOf(statusOf(session, config), config, adapter.toolsInNotice);
    return {
      notice: noticeText(notice),
      noticeParts: notice,
      directory: directoryToSet(session, config, payload),
      ...relocationState(session),
    };
  });
}
