import type { Adapter } from "../../adapter/contract.ts";
import type { Answer, Caller, HostEvent } from "../../adapter/event.ts";
import { decodeHook, type HookFormat, optionalText } from "../../adapter/hook-format.ts";
import { rewriteCommand } from "../../adapter/rewrite/command.ts";
import { otherHooksIn } from "../../adapter/rewrite/other-hooks.ts";
import { echoReport, plainCommand, type Wording } from "../../adapter/rewrite/wording.ts";
import { filesMatching, projectFolders, valueAt } from "../../adapter/settings.ts";
import { tailOf } from "../../adapter/transcripts.ts";
import { type ToolTable, toolsOfKind } from "../../call/tool-call.ts";
import { lacksPool } from "../../session/calling-process.ts";
import { ECHO_START } from "../../session/move/relay.ts";
import { hashedName } from "../../session/store/locations.ts";
import { ENTRIES } from "../../system/entries.ts";
import { attempt, CdshError } from "../../system/errors.ts";
import { readText, stat } from "../../system/files.ts";
import { isObject, type JsonObject } from "../../system/json.ts";
import { linesWith } from "../../system/lines.ts";
import { COPILOT, copilotHome, EVENT_VARIABLE, EVENTS } from "./home.ts";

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

const FORMAT: HookFormat = { host: "copilot", events: EVENTS, isHost: COPILOT.isHost, rewrite: (input) => input };

/** Copilot CLI's rules ask about `exit` and about any program, but not about `cd` and `echo`. */
const WORDING: Wording = {
  entering: (directories, command) =>
    `${directories.map((directory) => `${plainCommand("cd", directory)} && `).join("")}{\n${command}\n\n}`,
  report: echoReport,
  avoidsPaths: true,
  readsProfile: false,
};

/** Matches all that cdsh's rewrite can add to a command: the `exec` line, the `cd` and its braces, and the reports. */
const ADDED_WORDS = new RegExp(
  `^exec .* ${ENTRIES.storedCommand} .*\\n|^cd .* && \\{\\n|\\n\\n\\}$| && echo ${ECHO_START}\\w+ "\\$PWD"`,
  "g",
);

const MOVE_REPORT = new RegExp(`${ECHO_START}(\\w+) /`, "g");
const FORKED = /^Forked from .*?\(([\da-f-]{36})\) as .*\(([\da-f-]{36})\)\.$/s;
const TAIL_BYTES = 1 << 16;

export const adapter: Adapter = {
  name: "copilot",
  title: COPILOT.title,
  tools: TOOLS,
  writesOnlyInProject: lacksPool,
  toolsInNotice: "bash (its cd is added for you), view, create, edit, apply_patch, glob and grep",
  decode,
  encode,
  placeCommand: (call) => rewriteCommand(call, WORDING),
  denials: async (project, words) => (await import("./denials.ts")).denialsIn(project, words),
  notes: () => [`${copilotHome()}/session-state`],
  titleOf,
  hookSettings: (root, tool) => otherHooksIn(hookFiles(root), tool === "bash" ? [tool] : [tool, "Edit", "Write"]),
  hookOrder: "chain",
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
  if (event && event.subagent === undefined) event.source = () => forkedFrom(event.conversation);
  if (event?.kind !== "before-tool" && event?.kind !== "after-tool") return event;
  // A call has no id, so a command is known by its text, less what cdsh's rewrite has added to it.
  const command = event.call.tool === "bash" ? optionalText(event.call.input, "command") : undefined;
  const key = command && hashedName(command.replace(ADDED_WORDS, ""));
  // An MCP server's tools are named SERVER-TOOL.
  const call = { ...event.call, key, isForeign: event.call.tool.includes("-") };
  if (event.kind === "before-tool" || !isObject(toolResult)) return { ...event, call };
  const text = String(toolResult.textResultForLlm);
  // The output of a command that was slow, or started in the background, comes with `read_bash`.
  if (!["bash", "read_bash"].includes(call.tool)) return { ...event, call, output: text };
  const output = `${text}\n${endOfSavedOutput(text)}`;
  return { ...event, call, output, secretInOutput: [...output.matchAll(MOVE_REPORT)].at(-1)?.[1] };
}

function titleOf({ conversation }: Caller): string | undefined {
  const text = readText(`${copilotHome()}/session-state/${conversation}/workspace.yaml`) ?? "";
  const details = attempt(() => Bun.YAML.parse(text), SyntaxError);
  const name = valueAt(details, "name");
  return typeof name === "string" ? name : undefined;
}

/** Copilot CLI's hooks call a fork a resume. Only a message in the fork's log names the source. */
function forkedFrom(conversation: string): string | null {
  const log = `${copilotHome()}/session-state/${conversation}/events.jsonl`;
  if (!stat(log)) return null;
  for (const { data } of linesWith(log, '"infoType":"fork"')) {
    const [, source, fork] = FORKED.exec(isObject(data) ? String(data.message) : "") ?? [];
    if (source && fork === conversation) return source;
  }
  return null;
}

/** Long output goes to a file, and the result has only its start. */
function endOfSavedOutput(result: string): string {
  const path = /^Output too large\b.*? Saved to: (\/.*)/.exec(result)?.[1];
  return path === undefined ? "" : tailOf(path, TAIL_BYTES);
}

function hookFiles(root: string): string[] {
  const projects = projectFolders(root);
  const folders = [
    "/etc/github-copilot/policy.d",
    `${copilotHome()}/hooks`,
    ...projects.map((top) => `${top}/.github/hooks`),
  ];
  const settings = projects.flatMap((top) => [`${top}/.github/copilot/settings`, `${top}/.claude/settings`]);
  return [
    ...folders.flatMap((folder) => filesMatching(folder, "*.json")),
    ...[`${copilotHome()}/settings`, ...settings].flatMap((name) => [`${name}.json`, `${name}.local.json`]),
    ...["*/*/hooks.json", "*/*/hooks/hooks.json"].flatMap((each) =>
      filesMatching(`${copilotHome()}/installed-plugins`, each),
    ),
  ];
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
