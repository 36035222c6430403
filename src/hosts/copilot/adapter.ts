import type { Adapter } from "../../adapter/contract.ts";
import type { Answer, HostEvent } from "../../adapter/event.ts";
import { decodeHook, type HookFormat, optionalText } from "../../adapter/hook-format.ts";
import { rewriteCommand } from "../../adapter/rewrite/command.ts";
import { plainCommand, type Wording } from "../../adapter/rewrite/wording.ts";
import { type ToolTable, toolsOfKind } from "../../call/tool-call.ts";
import { hashedName } from "../../session/locations.ts";
import { ECHO_START } from "../../session/relay.ts";
import { CdshError } from "../../system/errors.ts";
import { namesIn, readText } from "../../system/files.ts";
import { isObject, type JsonObject } from "../../system/json.ts";
import { copilotHome, EVENT_VARIABLE, EVENTS, isCopilot } from "./home.ts";

const TOOLS: ToolTable = {
  bash: { kind: "shell" },
  powershell: { kind: "runner" },
  view: { kind: "read", path: "path" },
  create: { kind: "write", path: "path" },
  edit: { kind: "write", path: "path" },
  apply_patch: { kind: "patch", text: "patch" },
  glob: { kind: "search", path: "paths", pattern: "pattern" },
  grep: { kind: "search", path: "paths" },
  rg: { kind: "search", path: "paths" },
  ...toolsOfKind("own", "cdsh-cd cdsh-resolve"),
  ...toolsOfKind(
    "harmless",
    "ask_user exit_plan_mode fetch_copilot_cli_documentation list_agents list_bash read_agent read_bash report_intent " +
      "session_store_sql skill sql stop_bash store_memory task task_complete update_todo web_fetch web_search write_agent",
  ),
};

const FORMAT: HookFormat = { host: "copilot", events: EVENTS, isHost: isCopilot, rewrite: (input) => input };

/** Its rules ask about `exit` and about any program, but not about `cd` and `echo`. */
const WORDING: Wording = {
  entering: (stops, command) => `${stops.map((stop) => `${plainCommand("cd", stop)} && `).join("")}{\n${command}\n\n}`,
  report: (secret) => `echo ${ECHO_START}${secret} "$PWD"`,
  avoidsPaths: true,
};

const ADDED_WORDS = new RegExp(
  `^exec .* --cdsh-call .*\\n|^cd .* && \\{\\n|\\n\\n\\}$| && echo ${ECHO_START}\\w+ "\\$PWD"`,
  "g",
);

export const adapter: Adapter = {
  name: "copilot",
  title: "Copilot CLI",
  tools: TOOLS,
  isHeldToProject: () => !process.env.CDSH_POOL,
  toolsInNotice: "bash (which gets its cd added for you), view, create, edit, apply_patch, glob and grep",
  decode,
  encode,
  directCommand: (call) => rewriteCommand(call, WORDING),
  notes: () => [`${copilotHome()}/session-state`],
  titleOf: ({ conversation }) =>
    /^name: (.+)/m
      .exec(readText(`${copilotHome()}/session-state/${conversation}/workspace.yaml`) ?? "")?.[1]
      ?.replace(/^["'](.*)["']$|^[|>].*/, "$1"),
  hookSettings: (root) =>
    [`${copilotHome()}/hooks`, `${root}/.github/hooks`]
      .flatMap((folder) => namesIn(folder).map((name) => readText(`${folder}/${name}`)))
      .join("\0"),
  describeQueued: (target) => `This conversation moves to ${target} when you exit; then continue it there.`,
};

function decode(payload: JsonObject): HostEvent | null {
  const { toolName, toolArgs, toolResult } = payload;
  const event = decodeHook(FORMAT, {
    ...payload,
    hook_event_name: process.env[EVENT_VARIABLE],
    session_id: payload.parentAgentId ?? payload.sessionId,
    agent_id: payload.agentId,
    tool_name: toolName,
    tool_input: typeof toolArgs === "string" ? { patch: toolArgs } : toolArgs,
  });
  if (event?.kind !== "before-tool" && event?.kind !== "after-tool") return event;
  // A call has no id, so a command is known by its text, which the hook after it gets with our words in it.
  const command = event.call.tool === "bash" ? optionalText(event.call.input, "command") : undefined;
  const id = command && hashedName(command.replace(ADDED_WORDS, ""));
  // An MCP server's tools are named SERVER-TOOL.
  const call = { ...event.call, id, isForeign: event.call.tool.includes("-") };
  return { ...event, call, ...(isObject(toolResult) && { output: String(toolResult.textResultForLlm) }) };
}

function encode({ denial, failure, changes = {}, context = [] }: Answer, { toolArgs }: JsonObject): JsonObject | null {
  const fault = denial ?? failure;
  if (fault !== undefined && process.env[EVENT_VARIABLE] !== "preToolUse") throw new CdshError(fault);
  if (fault !== undefined) return { permissionDecision: "deny", permissionDecisionReason: `cdsh: not run: ${fault}` };
  const modifiedArgs = isObject(toolArgs) ? { ...toolArgs, ...changes } : changes.patch;
  return {
    ...(Object.keys(changes).length > 0 && { modifiedArgs }),
    ...(context.length > 0 && { additionalContext: context.join("\n") }),
  };
}
