import { dirname, resolve } from "node:path";
import { otherHooksIn } from "../../adapter/rewrite/other-hooks.ts";
import { filesMatching } from "../../adapter/settings.ts";
import { type ToolTable, toolsOfKind } from "../../call/tool-call.ts";
import { type HostSignature, programOf } from "../../relocate/host-processes.ts";
import { homeDirectory } from "../../system/paths.ts";

export const SHELL_TOOL = "run_shell_command";
export const SUBAGENT_TOOL = "invoke_agent";

export const TOOLS: ToolTable = {
  [SHELL_TOOL]: { kind: "shell", workdir: "dir_path" },
  read_file: { kind: "read", path: "file_path" },
  write_file: { kind: "write", path: "file_path" },
  replace: { kind: "write", path: "file_path" },
  list_directory: { kind: "search", path: "dir_path" },
  glob: { kind: "search", path: "dir_path", pattern: "pattern" },
  grep_search: { kind: "search", path: "dir_path" },
  // The patterns of read_many_files cannot be re-based or judged.
  read_many_files: { kind: "runner" },
  [SUBAGENT_TOOL]: { kind: "subagent" },
  ...toolsOfKind("own", "mcp_cdsh_cd mcp_cdsh_resolve"),
  ...toolsOfKind(
    "harmless",
    "activate_skill ask_user complete_task enter_plan_mode exit_plan_mode get_internal_docs google_web_search web_fetch " +
      "list_background_processes read_background_output list_mcp_resources read_mcp_resource update_topic write_todos " +
      "tracker_add_dependency tracker_create_task tracker_get_task tracker_list_tasks tracker_update_task tracker_visualize",
  ),
};

/** What `/cd` expands to. The text reads as a request in case no hook is there to catch it. */
export const CD_PROMPT = "cdsh /cd: change to this directory:";

export function geminiHome(env: NodeJS.ProcessEnv = process.env): string {
  return resolve(env.GEMINI_CLI_HOME || env.HOME || homeDirectory(), ".gemini");
}

/** The folders whose settings and policies count for a start in `root`. */
export function settingsFolders(root: string): string[] {
  const extensions = filesMatching(`${geminiHome()}/extensions`, "*/gemini-extension.json").map(dirname);
  return [geminiHome(), `${root}/.gemini`, "/etc/gemini-cli", ...extensions];
}

export function hasOtherCommandHook(folders: string[]): boolean {
  const files = folders.flatMap((folder) => [`${folder}/settings.json`, `${folder}/hooks/hooks.json`]);
  return otherHooksIn(files, [SHELL_TOOL]) !== "";
}

export const GEMINI: HostSignature = {
  title: "Gemini CLI",
  isHost: (argv) => /(^|\/)gemini(\.js)?$|\/gemini-cli\/dist\/index\.js$/.test(programOf(argv)),
  homeOf: ({ env }) => geminiHome(env),
};
