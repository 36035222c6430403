import type { Adapter } from "../../adapter/contract.ts";
import { givenName } from "../../adapter/conversation/names.ts";
import type { Answer, HostEvent } from "../../adapter/event.ts";
import { decodeHook, encodeHook, type HookFormat, optionalText, USUAL_EVENTS } from "../../adapter/hook-format.ts";
import { otherHooksIn } from "../../adapter/rewrite/other-hooks.ts";
import { filesMatching } from "../../adapter/settings.ts";
import { type ToolTable, toolsOfKind } from "../../call/tool-call.ts";
import { hostAbove } from "../../relocate/host-processes.ts";
import { lacksPool } from "../../session/calling-process.ts";
import { isObject, type JsonObject } from "../../system/json.ts";
import { suggestedWord } from "../../system/text.ts";
import { placeCommand } from "./command.ts";
import { CODEX, codexHome, isCodex, MANAGED_FILES, settingsFolders } from "./home.ts";
import { threadHeader, threadName } from "./rollouts.ts";
import { restoreRoots } from "./roots.ts";

const TOOLS: ToolTable = {
  Bash: { kind: "shell" },
  apply_patch: { kind: "patch", text: "command" },
  view_image: { kind: "read", path: "path" },
  ...toolsOfKind("code", "js_repl"),
  ...toolsOfKind("own", "mcp__cdsh__cd mcp__cdsh__resolve"),
  ...toolsOfKind(
    "harmless",
    "spawn_agent send_input send_message followup_task resume_agent wait_agent wait close_agent interrupt_agent " +
      "list_agents write_stdin update_plan request_user_input request_permissions create_goal get_goal update_goal " +
      "tool_search web_search list_mcp_resources list_mcp_resource_templates read_mcp_resource " +
      "list_agent_models list_available_plugins_to_install get_context_remaining new_context environment_info " +
      "wait_for_environment request_user_input_async send_message_to_user_async sleep curr_time",
  ),
};

/** A hook gets a tool's name joined to its namespace. */
const NAMESPACE = /^(multi_agent_v\d+|collaboration|clock)\W*_*/;

const FORMAT: HookFormat = {
  host: "codex",
  events: { ...USUAL_EVENTS, Interrupt: "turn-end" },
  isHost: isCodex,
  // Codex takes a rewrite only beside "allow", which approves nothing: its rules and prompts still follow.
  rewrite: (updatedInput) => ({ permissionDecision: "allow", updatedInput }),
};

const SHARED_SERVER_WARNING =
  "CDSH_SESSION cannot name one conversation in Codex's shared server. Unset it and restart the server, or use `codex --no-daemon`.";

export const adapter: Adapter = {
  name: "codex",
  title: CODEX.title,
  tools: TOOLS,
  toolsInNotice: "commands, apply_patch and view_image",
  decode,
  encode,
  placeCommand,
  describeQueued: (target) => `This conversation moves to ${target} once Codex has closed it. Resume it there.`,
  denials: async (project) => (await import("./denials.ts")).denialsIn(project),
  grantWorktrees: restoreRoots,
  writesOnlyInProject: lacksPool,
  titleOf: ({ conversation }) => threadName(conversation),
  notes: () => [`${codexHome()}/memories`],
  // The hook cannot tell a workdir equal to the root from none.
  addToNotice: (directory, root) =>
    directory === root
      ? []
      : [`A \`workdir\` must be absolute. For the workspace, use \`cd ${suggestedWord(root)} && COMMAND\`.`],
  hookSettings: (root, tool) =>
    otherHooksIn(hookFiles(root), tool === "apply_patch" ? [tool, "Edit", "Write"] : [tool]),
  hookOrder: "race",
};

function hookFiles(root: string): string[] {
  return [
    ...settingsFolders(root).flatMap((folder) => [`${folder}/hooks.json`, `${folder}/config.toml`]),
    ...MANAGED_FILES,
    ...filesMatching(`${codexHome()}/plugins/cache`, "*/*/*/hooks/*.json"),
  ];
}

function decode(payload: JsonObject): HostEvent | null {
  const decoded = decodeHook(FORMAT, payload);
  if (decoded === null) return null;
  // A subagent is a thread of its own, which the MCP server learns from the call's metadata.
  const thread = decoded.subagent ?? (isObject(payload._meta) ? optionalText(payload._meta, "threadId") : undefined);
  const subagent = thread === decoded.conversation ? undefined : thread;
  const sourceField = subagent === undefined ? "forked_from_id" : "parent_thread_id";
  const event: HostEvent = {
    ...decoded,
    subagent,
    ...(isNameShared() && { name: undefined, guardedAs: decoded.name }),
    source: () => optionalText(threadHeader(decoded.transcript), sourceField) ?? null,
  };
  if (event.kind !== "before-tool" && event.kind !== "after-tool") return event;

  const tool = event.call.tool.replace(NAMESPACE, "");
  // A subagent ends at `close_agent`, and not when it stops: until it is closed, it can be given more work.
  if (event.kind === "after-tool" && tool === "close_agent")
    return { ...event, kind: "subagent-end", subagent: optionalText(event.call.input, "target"), namedBy: "model" };
  // A tool's `cwd` may be its workdir. A patch that came as a shell command has been given its directory already.
  const placement = { directory: event.workspace, isExplicit: payload.parent_tool_use_id !== undefined };
  const isRemote = payload.tool_target_is_remote === true;
  const call = { ...event.call, tool, placement, isRemote };
  return { ...event, isRoot: false, call, ...(event.kind === "after-tool" && { output: String(event.result) }) };
}

function encode(answer: Answer, payload: JsonObject): JsonObject | null {
  const warning = payload.hook_event_name === "SessionStart" && isNameShared() && SHARED_SERVER_WARNING;
  return encodeHook(FORMAT, { ...answer, text: [answer.text, warning].filter(Boolean).join("\n") }, payload);
}

/** The shared server keeps the variables of the terminal that first started it, for every conversation. */
function isNameShared(): boolean {
  return givenName("codex") !== undefined && hostAbove((argv) => argv.includes("--managed-daemon")) !== null;
}
