import { resolve } from "node:path";
import type { Adapter, CallContext } from "../../adapter/contract.ts";
import type { Answer, HostEvent, ToolCall } from "../../adapter/event.ts";
import { decodeHook, encodeHook, type HookFormat } from "../../adapter/hook-format.ts";
import { findCheckout } from "../../checkout/checkout.ts";
import { type Access, checkAccess } from "../../guard/check.ts";
import { lacksPool } from "../../session/calling-process.ts";
import { attempt, CdshError } from "../../system/errors.ts";
import { readText, stat } from "../../system/files.ts";
import { isObject, type JsonObject } from "../../system/json.ts";
import { isWithin } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";
import { commandKey } from "./command-end.ts";
import { removeHandoff } from "./handoff.ts";
import { CD_PROMPT, GEMINI, geminiHome, SHELL_TOOL, TOOLS } from "./home.ts";
import { hiddenWorktreeLines, placeSearch } from "./nested-worktrees.ts";
import { placeCommand, shellFault } from "./shell-tool.ts";
import { beforeSubagent, countEndedSubagents } from "./subagents.ts";

const FORMAT: HookFormat = {
  host: "gemini",
  events: {
    SessionStart: "start",
    PreCompress: "start",
    BeforeAgent: "turn-start",
    BeforeTool: "before-tool",
    Notification: "asking",
    AfterTool: "after-tool",
    AfterAgent: "turn-end",
    SessionEnd: "close",
  },
  isHost: GEMINI.isHost,
  // No decision is given, so the user's policies and prompts follow as usual.
  rewrite: (tool_input) => ({ tool_input }),
  deny: (reason) => ({ decision: "deny", reason }),
};

export const adapter: Adapter = {
  name: "gemini",
  title: GEMINI.title,
  tools: TOOLS,
  toolsInNotice: "run_shell_command, read_file, write_file, replace, list_directory, glob and grep_search",
  decode,
  encode,
  async aroundEvent(event, next) {
    await countEndedSubagents(adapter, event);
    return next();
  },
  aroundCall: async (context, tool, next) => (tool.kind === "subagent" ? beforeSubagent(context) : next()),
  writesOnlyInProject: lacksPool,
  shellFault,
  placeCommand,
  placeSearch,
  denials: async (project, words) => (await import("./denials.ts")).denialsIn(project, words),
  contentSearch: { tool: "grep_search", filter: "include_pattern" },
  readPath,
  writePath,
  notes: () => [`${geminiHome()}/tmp`, `${geminiHome()}/GEMINI.md`],
  addToNotice,
  hookSettings: (root) =>
    [geminiHome(), `${root}/.gemini`].map((folder) => readText(`${folder}/settings.json`)).join("\0"),
  describeQueued: () => "The conversation moves there when you quit; then run `cdsh run -- gemini --resume` in it.",
};

function addToNotice(directory: string, root: string): string[] {
  if (isWithin(directory, root)) return hiddenWorktreeLines(directory, root);
  const command = JSON.stringify(printable(`/directory add ${findCheckout(directory)?.root ?? directory}`));
  return [
    `If tools refuse that directory as outside the workspace, ask the user to allow it with ${command}, or cd back.`,
  ];
}

function decode(payload: JsonObject): HostEvent | null {
  const event = decodeHook(FORMAT, payload);
  switch (event?.kind) {
    case "start":
      return {
        ...event,
        reachesModel: false,
        cause: payload.hook_event_name === "PreCompress" ? "compact" : event.cause,
      };
    case "turn-start":
      return isUserCd(payload)
        ? { ...event, kind: "user-cd", path: String(payload.prompt).slice(CD_PROMPT.length) }
        : event;
    case "before-tool":
      return { ...event, call: withCommandKey(event.call) };
    case "after-tool": {
      const output = String(isObject(event.result) ? event.result.llmContent : "");
      return { ...event, call: withCommandKey(event.call), output };
    }
    case "close":
      return { ...event, isExiting: payload.reason !== "clear" };
    default:
      return event;
  }
}

function withCommandKey(call: ToolCall): ToolCall {
  return call.tool === SHELL_TOOL ? { ...call, key: commandKey(String(call.input.command)) } : call;
}

function encode(answer: Answer, payload: JsonObject): JsonObject | null {
  if (payload.hook_event_name === "SessionEnd") removeHandoff();
  // Stopping the prompt is what keeps a `/cd` from the model.
  if (isUserCd(payload)) return { decision: "deny", reason: `cdsh: ${answer.failure ?? answer.text}` };
  return encodeHook(FORMAT, answer, payload);
}

function isUserCd({ hook_event_name, prompt }: JsonObject): boolean {
  return hook_event_name === "BeforeAgent" && String(prompt).startsWith(CD_PROMPT);
}

/** Gemini CLI drops the `@` of a file mention, unless a name really starts with one. */
function readPath(given: string, { call, directory }: CallContext): string {
  const isMention = given === call.input.file_path && /^@./.test(given);
  return isMention && !stat(`${directory}/${given.split("/")[0]}`) ? given.replace(/^@\/*/, "") : given;
}

/** Gemini CLI percent-decodes a path. Throws if the session's directory would so turn it into another file's. */
function writePath(path: string, { call, session, directory }: CallContext, access: Access): string {
  const opened = percentDecoded(path);
  if (opened === path) return path;
  checkAccess(session, access, resolve(opened));
  const isAsTyped = Object.values(call.input).includes(path);
  if (isAsTyped || percentDecoded(directory ?? "") === (directory ?? "")) return path;
  throw new CdshError(`Gemini CLI would read ${printable(path)} as ${printable(opened)}. Use a shell command instead.`);
}

function percentDecoded(path: string): string {
  return attempt(() => decodeURIComponent(path), URIError) ?? path;
}
