import { basename, dirname } from "node:path";
import type { Adapter } from "../../adapter/contract.ts";
import { openCaller } from "../../adapter/conversation/sessions.ts";
import type { Answer, HostEvent } from "../../adapter/event.ts";
import { decodeHook, encodeHook, type HookFormat, USUAL_EVENTS } from "../../adapter/hook-format.ts";
import { unenforceableGuard } from "../../adapter/tools/commands.ts";
import { mainCheckoutAround } from "../../checkout/repository.ts";
import { isOurLink } from "../../session/shell-links.ts";
import { readGuard } from "../../session/store/guard-record.ts";
import { isDirectory } from "../../system/files.ts";
import { isObject, type JsonObject, parseObject } from "../../system/json.ts";
import { placeCommand, withholdCommand } from "./command.ts";
import { intendedFilePath } from "./file-path.ts";
import { CLAUDE, claudeHome, isClaude, projectAround, projectKey } from "./home.ts";
import { splitMarker } from "./marker.ts";
import { amendResult, reportedOutput } from "./results.ts";
import { TOOLS } from "./tools.ts";
import { forkedFrom, parentOf, titleIn } from "./transcript.ts";

const FORMAT: HookFormat = {
  host: "claude",
  events: { ...USUAL_EVENTS, PostToolUseFailure: "after-tool", SubagentStop: "subagent-end" },
  isHost: isClaude,
  rewrite: (updatedInput) => ({ updatedInput }),
};

const NOTE_WHILE_ELSEWHERE =
  "This outranks the primary working directory in Claude Code's own notes. Give Edit and Write absolute paths.";

export const adapter: Adapter = {
  name: "claude",
  title: CLAUDE.title,
  tools: TOOLS,
  toolsInNotice: "Bash, Read, Write, Edit, Glob and Grep",
  decode,
  encode,
  subagentIds: "per-conversation",
  aroundEvent,
  async aroundCall(context, tool, next) {
    const withheld = tool.kind === "shell" ? await withholdCommand(context) : null;
    return withheld ?? next();
  },
  shellFault,
  placeCommand,
  readPath: intendedFilePath,
  amendResult,
  denials: async (project, words) => (await import("./denials.ts")).denialsIn(project, words),
  grantWorktrees: async (root) => (await import("./grants.ts")).grantWorktrees(root),
  titleOf: ({ transcript }) => transcript && titleIn(transcript),
  notes: (workspace) => [
    `${claudeHome()}/plans`,
    ...[workspace, mainCheckoutAround(workspace)].map((root) => `${claudeHome()}/projects/${projectKey(root)}/memory`),
  ],
  addToNotice: (directory, hostDirectory) => (directory === hostDirectory ? [] : [NOTE_WHILE_ELSEWHERE]),
  describeQueued: (target) =>
    `This conversation moves to ${target} when Claude Code exits. To move it now: /cd ${target}`,
};

/**
 * Refuses the prompt of a guarded session while cdsh is not the shell. Claude Code runs a command even if the hook
 * before it has failed, so only the shell can enforce a guard.
 */
async function aroundEvent(event: HostEvent, next: () => Promise<Answer>): Promise<Answer> {
  const fault = event.kind === "turn-start" ? shellFault() : null;
  const isRefused = fault !== null && readGuard((await openCaller(adapter, event)).id) !== null;
  return isRefused ? { denial: unenforceableGuard(fault) } : next();
}

function decode(given: JsonObject): HostEvent | null {
  const payload = withParsedToolFields(given);
  const decoded = decodeHook(FORMAT, payload);
  if (decoded === null) return null;
  const { workspace: directory, transcript, subagent } = decoded;
  // The payload's `cwd` is Claude Code's current directory, so the workspace must be found another way. Its own `/cd`
  // sends no event and leaves CLAUDE_PROJECT_DIR stale, but does move the transcript to the new project's folder.
  const transcriptProject = transcript && projectAround(directory, basename(dirname(transcript)));
  const workspaceCandidates = [transcriptProject, process.env.CLAUDE_PROJECT_DIR];
  const event: HostEvent = {
    ...decoded,
    directory,
    workspace: workspaceCandidates.find((path) => path && isDirectory(path)) || directory,
    isRoot: Boolean(transcriptProject) && decoded.kind !== "start",
    hostProcess: () => Number(process.env.CLAUDE_PID) || decoded.hostProcess(),
    source: () => (subagent === undefined ? forkedFrom(event) : parentOf(event)),
    guessesSource: true,
  };
  if (event.kind !== "after-tool") return event;
  // The hook before the call may have put a comment, the marker, on the command's first line (see marker.ts).
  const { marker } = splitMarker(String(event.call.input.command ?? ""));
  const secret = marker.isBackground ? undefined : marker.relay;
  const output = event.call.tool === "Bash" ? reportedOutput(payload) : "";
  return { ...event, secret, output, hasFailed: payload.hook_event_name === "PostToolUseFailure" };
}

function encode(answer: Answer, given: JsonObject): JsonObject | null {
  const payload = withParsedToolFields(given);
  const response = isObject(payload.tool_response) ? payload.tool_response : {};
  // A sandboxed command reports a `cd` by a line in its output. The model is not to see those lines.
  const stdout = typeof response.stdout === "string" ? answer.withoutReports?.(response.stdout) : undefined;
  const hadMoveReports = stdout !== undefined && stdout !== response.stdout;
  const output = hadMoveReports ? { ...response, stdout } : answer.result;
  return encodeHook(FORMAT, answer, payload, output === undefined ? {} : { updatedToolOutput: output });
}

/** A hook that is sent to the MCP server has every field as text. */
function withParsedToolFields(payload: JsonObject): JsonObject {
  const parsed = (value: unknown): unknown => (typeof value === "string" ? (parseObject(value) ?? value) : value);
  return { ...payload, tool_input: parsed(payload.tool_input), tool_response: parsed(payload.tool_response) };
}

/** Why cdsh is not the shell, or null. A hook sees the variables that choose it, even those from project settings. */
function shellFault(): string | null {
  const { CLAUDE_CODE_SHELL, CLAUDE_CODE_SHELL_PREFIX, SHELL } = process.env;
  if (!CLAUDE_CODE_SHELL_PREFIX && isOurLink(CLAUDE_CODE_SHELL || SHELL || "")) return null;
  return "cdsh is not Claude Code's shell.\nAsk the user to run `cdsh doctor`.";
}
