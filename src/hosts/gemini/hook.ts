import { keepAdapterState, unseenNotice } from "../../adapter/adapter-state.ts";
import { conversationId, eventDirectory, hostRoot, openAtRoot, textIn, toolInput } from "../../adapter/hook-session.ts";
import { seemsToEndInCd } from "../../script/directory-commands.ts";
import { loadConfig } from "../../session/config.ts";
import { faultOf, sessionPosition } from "../../session/directory.ts";
import { readGuard } from "../../session/guard-record.ts";
import { DamagedRecord } from "../../session/record.ts";
import { findSession, type Session } from "../../session/session.ts";
import { updateRecord } from "../../session/store.ts";
import { errorMessage } from "../../system/errors.ts";
import { isObject, type JsonObject } from "../../system/json.ts";
import { isWithin } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";
import { callName, leaveHandoff, removeHandoff } from "./handoff.ts";
import { CD_PROMPT, FILE_TOOLS } from "./names.ts";
import { beforeCommand, isShellOurs } from "./shell-tool.ts";

const TOOLS = "run_shell_command, read_file, write_file, replace, list_directory, glob and grep_search";
const NOT_THE_SHELL =
  "Gemini CLI was not started with `cdsh run -- gemini`, so a shell `cd` does not move the session.";

/** Any other failure exits 1, which Gemini CLI shows as a warning and then goes on. */
export async function handleHook(event: JsonObject): Promise<JsonObject | null> {
  const name = textIn(event, "hook_event_name");
  switch (name) {
    case "BeforeTool":
      return beforeTool(event).catch((error) => refusal(`not run: ${errorMessage(error)}`));
    case "AfterTool":
      return afterTool(event);
    case "BeforeAgent":
      return startOfTurn(event);
    case "AfterAgent":
      (await import("../../session/turn.ts")).endTurn(await withoutSubagents(event));
      return null;
    case "PreCompress":
      // The summary may drop the notice.
      forgetNotice(await open(event));
      return null;
    case "SessionStart":
      return startOfSession(event);
    case "SessionEnd":
      return endOfSession(event);
    default:
      return null;
  }
}

function open(event: JsonObject): Promise<Session> {
  return openAtRoot({ id: conversationId(event), host: "gemini", workspace: eventDirectory(event) });
}

async function beforeTool(event: JsonObject): Promise<JsonObject | null> {
  const input = await rewritten(event, textIn(event, "tool_name"));
  // No decision is given, so the user's policies and prompts follow as usual.
  return input === event.tool_input ? null : { hookSpecificOutput: { hookEventName: "BeforeTool", tool_input: input } };
}

async function rewritten(event: JsonObject, tool: string): Promise<unknown> {
  if (tool.startsWith("mcp_cdsh_")) return { ...toolInput(event), session: conversationId(event) };
  if (tool === "invoke_agent") return beforeSubagent(await open(event), toolInput(event));
  if (tool === "run_shell_command") {
    const session = await open(event).catch((error) => afterDamage(event, error));
    return session ? beforeCommand(session, loadConfig(), toolInput(event)) : event.tool_input;
  }
  if (!FILE_TOOLS.includes(tool)) return event.tool_input;
  const session = await open(event);
  const config = loadConfig();
  const { record } = session;
  const isInPlace = sessionPosition(record, config).directory === hostRoot(session) && faultOf(record, config) === null;
  if (isInPlace && readGuard(session.id) === null) return event.tool_input;
  return (await import("./file-tools.ts")).rebaseFileTool(session, config, tool, toolInput(event));
}

/** The shell knows which commands may run with a damaged record. */
function afterDamage(event: JsonObject, error: unknown): null {
  if (!(error instanceof DamagedRecord) || !isShellOurs()) throw error;
  leaveHandoff(() => ({ id: conversationId(event), wayOut: null }));
  return null;
}

/** A subagent's calls look like its parent's, so the session holds still until it is done. It is told where it is. */
async function beforeSubagent(session: Session, input: JsonObject): Promise<JsonObject> {
  countSubagents(session, 1);
  const { noticeFor } = await import("../../session/notice.ts");
  const { statusOf } = await import("../../session/status.ts");
  const notice = noticeFor({ ...statusOf(session, loadConfig()), relocation: null }, TOOLS);
  return notice === "" ? input : { ...input, prompt: `${textIn(input, "prompt")}\n\n${notice}` };
}

function countSubagents({ record: { id } }: Session, change: number): Session["record"] {
  return updateRecord(id, ({ adapter, ...record }) => {
    const unnamedSubagents = Math.max(0, Number(adapter.unnamedSubagents ?? 0) + change) || undefined;
    return { ...record, adapter: { ...adapter, unnamedSubagents } };
  });
}

/** A subagent that is denied or cancelled has no AfterTool, so the count ends with the turn. */
async function withoutSubagents(event: JsonObject): Promise<Session> {
  const session = await open(event);
  if (!session.record.adapter.unnamedSubagents) return session;
  return { ...session, record: countSubagents(session, Number.NEGATIVE_INFINITY) };
}

async function afterTool(event: JsonObject): Promise<JsonObject | null> {
  const session = await open(event);
  const record = event.tool_name === "invoke_agent" ? countSubagents(session, -1) : session.record;
  // A notice given now would reach the subagent alone.
  if (record.adapter.unnamedSubagents) return null;
  const { llmContent } = isObject(event.tool_response) ? event.tool_response : {};
  if (event.tool_name === "run_shell_command" && String(llmContent).includes("cdsh-move ")) {
    const remark = (await import("../../adapter/relayed-moves.ts")).saveRelayedMoves(
      session,
      callName(record),
      String(llmContent),
    );
    return withNotice("AfterTool", await open(event), [`cdsh: ${remark}`]);
  }
  const { command } = isObject(event.tool_input) ? event.tool_input : {};
  const missedCd = seemsToEndInCd(String(command)) && !isShellOurs();
  return withNotice("AfterTool", session, missedCd ? [`cdsh: ${NOT_THE_SHELL} Use the cd tool.`] : []);
}

async function startOfTurn(event: JsonObject): Promise<JsonObject | null> {
  const session = await withoutSubagents(event);
  if (typeof event.prompt === "string" && event.prompt.startsWith(CD_PROMPT)) {
    const { userCd } = await import("./user-cd.ts");
    try {
      return refusal(userCd(session, event.prompt.slice(CD_PROMPT.length)));
    } catch (error) {
      return refusal(errorMessage(error));
    }
  }
  try {
    (await import("../../session/turn.ts")).startTurn(session, await hostProcess());
  } catch {
    // With read-only state the model must still get its notice.
  }
  return withNotice("BeforeAgent", session);
}

async function startOfSession(event: JsonObject): Promise<JsonObject | null> {
  const session = await open(event);
  (await import("../../session/turn.ts")).markOpenIn(session, await hostProcess());
  if (event.source !== "startup") forgetNotice(session);
  return isShellOurs() ? null : { systemMessage: `cdsh: ${NOT_THE_SHELL}` };
}

async function endOfSession(event: JsonObject): Promise<null> {
  removeHandoff();
  const session = findSession(conversationId(event));
  if (session === null) return null;
  const { endTurn, markOpenIn } = await import("../../session/turn.ts");
  if (event.reason === "clear") markOpenIn(session, null);
  if (endTurn(session)) (await import("../../relocate/after-exit.ts")).relocateAfterExit(session);
  return null;
}

async function hostProcess(): Promise<number | null> {
  const { hostAbove } = await import("../../relocate/presence.ts");
  return hostAbove((await import("./process.ts")).GEMINI.isHost);
}

/** The next one is then sent even if it has not changed. */
function forgetNotice(session: Session): void {
  if (session.record.adapter.notice) keepAdapterState(session, { notice: "forgotten" });
}

function withNotice(hookEventName: string, session: Session, lines: string[] = []): JsonObject | null {
  const config = loadConfig();
  const notice = unseenNotice(session, config, TOOLS);
  const { directory } = sessionPosition(session.record, config);
  if (notice) lines.push(notice);
  if (notice && !isWithin(directory, hostRoot(session))) {
    lines.push(
      `If tools refuse that directory as outside the workspace, ask the user to allow it with ${JSON.stringify(printable(`/directory add ${directory}`))}, or cd back.`,
    );
  }
  return lines.length === 0 ? null : { hookSpecificOutput: { hookEventName, additionalContext: lines.join("\n") } };
}

function refusal(reason: string): JsonObject {
  return { decision: "deny", reason: `cdsh: ${reason}` };
}
