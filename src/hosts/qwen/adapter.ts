import type { Adapter, CallChanges, CommandCall } from "../../adapter/contract.ts";
import type { HostEvent } from "../../adapter/event.ts";
import { decodeHook, encodeHook, type HookFormat, USUAL_EVENTS } from "../../adapter/hook-format.ts";
import { quoted } from "../../adapter/notice/text.ts";
import { recordCaller } from "../../adapter/tools/mcp-caller.ts";
import { sourceMarkedIn } from "../../adapter/transcripts.ts";
import { type ToolTable, toolsOfKind } from "../../call/tool-call.ts";
import { isFirstBash } from "../../session/shell-links.ts";
import { CdshError } from "../../system/errors.ts";
import type { JsonObject } from "../../system/json.ts";
import { projectFolder, QWEN, qwenHome } from "./home.ts";
import { noteLaunch, worktreeOf } from "./subagent-worktrees.ts";
import { requireUnchanged } from "./unchanged-calls.ts";
import { followWorktreeTool } from "./worktree-tools.ts";

const TOOLS: ToolTable = {
  run_shell_command: { kind: "shell", workdir: "directory" },
  monitor: { kind: "runner", workdir: "directory" },
  read_file: { kind: "read", path: "file_path" },
  zoom_image: { kind: "read", path: "file_path" },
  display_image: { kind: "read", path: "file_path" },
  artifact: { kind: "read", path: "file_path" },
  lsp: { kind: "read", path: "filePath" },
  write_file: { kind: "write", path: "file_path" },
  edit: { kind: "write", path: "file_path" },
  notebook_edit: { kind: "write", path: "notebook_path" },
  list_directory: { kind: "search", path: "path" },
  glob: { kind: "search", path: "path", pattern: "pattern" },
  grep_search: { kind: "search", path: "path" },
  agent: { kind: "subagent" },
  ...toolsOfKind("own", "mcp__cdsh__cd mcp__cdsh__resolve"),
  // The call that `tool_call` makes comes as an event of its own.
  ...toolsOfKind(
    "harmless",
    "ask_user_question cron_create cron_delete cron_list enter_plan_mode exit_plan_mode get_goal list_agents " +
      "propose_goal read_mcp_resource report_findings save_memory send_message skill structured_output task_create " +
      "task_list task_stop task_update todo_write tool_search update_goal web_fetch web_search " +
      "loop_wakeup record_artifact record_source request_shutdown team_create team_delete team_plan_approval tool_call " +
      "omni_recall_media_memory",
  ),
};

const FORMAT: HookFormat = {
  host: "qwen",
  events: { ...USUAL_EVENTS, PostToolUseFailure: "after-tool", SubagentStop: "subagent-end" },
  isHost: QWEN.isHost,
  rewrite: () => ({}),
};

export const adapter: Adapter = {
  name: "qwen",
  title: QWEN.title,
  tools: TOOLS,
  toolsInNotice: "run_shell_command",
  decode,
  encode: (answer, payload) => encodeHook(FORMAT, answer, payload),
  async aroundEvent(event, next) {
    if (event.kind === "after-tool") await followWorktreeTool(adapter, event);
    return next();
  },
  async aroundCall(context, tool, next) {
    const rewrite = await next();
    // Qwen Code ignores a hook's changes, so the session's id goes through a file, and the model makes any other.
    if (tool.kind === "own") recordCaller(context);
    else requireUnchanged(context, tool, rewrite.changes);
    return { ...rewrite, changes: undefined };
  },
  subagentIds: "per-conversation",
  shellFault,
  placeCommand,
  denials: async (project, words) => (await import("./denials.ts")).denialsIn(project, words),
  contentSearch: { tool: "grep_search", filter: "glob" },
  addToNotice: (directory, root) => (directory === root ? [] : ["Give file and search tools absolute paths under it."]),
  notes: (workspace) => [`${qwenHome()}/plans`, `${qwenHome()}/memories`, `${projectFolder(workspace)}/memory`],
  describeQueued: (target) => `This conversation moves to ${target} when you quit; then continue it there.`,
};

function decode(payload: JsonObject): HostEvent | null {
  const event = decodeHook(FORMAT, payload);
  if (event?.subagent !== undefined) event.ownRoot = worktreeOf(event, payload, TOOLS);
  else if (event) event.source = () => sourceMarkedIn(event.transcript);
  switch (event?.kind) {
    case "before-tool":
      if (event.call.tool === "agent") noteLaunch(event, event.call, payload);
      return event;
    // Qwen Code also sends an empty prompt after each tool.
    case "turn-start":
      return event.prompt === undefined ? null : event;
    case "subagent-start":
      return { ...event, kind: "start", cause: "new", reachesModel: false };
    case "after-tool":
      return { ...event, output: JSON.stringify(payload.tool_response ?? payload.error ?? "") };
    default:
      return event;
  }
}

function shellFault(): string | null {
  return isFirstBash() ? null : "cdsh is not Qwen Code's shell.\nStart it with `cdsh run -- qwen`.";
}

/**
 * Changes nothing while cdsh is the shell, which starts a command in the session's directory. But the shell cannot tell
 * a `directory` argument that is the workspace from none, so such a call is refused.
 */
function placeCommand({ workdir, directory, hostDirectory, changes }: CommandCall): CallChanges {
  if (shellFault()) return { changes };
  if (workdir !== hostDirectory || directory === hostDirectory) return {};
  throw new CdshError(
    `a \`directory\` that is the workspace counts as none.\nStart the command with cd ${quoted(workdir)} &&`,
  );
}
