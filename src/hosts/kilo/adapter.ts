import type { Adapter } from "../../adapter/contract.ts";
import { type ToolTable, toolsOfKind } from "../../call/tool-call.ts";
import { adapterFor } from "../opencode/adapter.ts";
import type { Brand } from "../opencode/home.ts";
import { beforeBackgroundProcess } from "./background-process.ts";

/** Kilo is a fork of OpenCode, and takes the same plugin. */
export const KILO: Brand = { name: "kilo", title: "Kilo" };

const OWN_TOOLS: ToolTable = {
  background_process: { kind: "shell", workdir: "workdir" },
  notebook_read: { kind: "read", path: "path" },
  notebook_edit: { kind: "write", path: "path" },
  generate_image: { kind: "write", path: "path" },
  send_file: { kind: "read", path: "path" },
  repo_overview: { kind: "read", path: "path" },
  notebook_execute: { kind: "runner" },
  // The search's index is of the workspace.
  semantic_search: { kind: "runner" },
  ...toolsOfKind(
    "harmless",
    "agent_manager_models board_post board_read browser_open cancel_wakeup chart goal_report kilo_local_recall " +
      "kilo_memory_recall kilo_memory_save notify_user open_plan schedule_wakeup suggest",
  ),
};

export const adapter: Adapter = {
  ...adapterFor(KILO, OWN_TOOLS),
  aroundCall: (context, tool, next) =>
    tool.kind === "shell" && context.call.tool === "background_process"
      ? beforeBackgroundProcess(context, tool)
      : next(),
};
