import { unseenNotice } from "../../adapter/adapter-state.ts";
import { textIn } from "../../adapter/hook-session.ts";
import { hostAbove } from "../../relocate/presence.ts";
import { loadConfig } from "../../session/config.ts";
import { openSession, type Session } from "../../session/session.ts";
import { errorMessage } from "../../system/errors.ts";
import { isObject, type JsonObject } from "../../system/json.ts";
import { printable } from "../../system/text.ts";
import { beforeTool } from "./before-tool.ts";
import { cannotMove } from "./rollouts.ts";
import { closeSubagents, ignoredSession, openThread } from "./threads.ts";
import { REPORT_FLAG } from "./words.ts";

const TOOLS = "shell commands, apply_patch and view_image (but not in a `workdir`: leave it out, or make it absolute)";

/** Any other failure exits 1, which Codex shows to the user and then goes on. */
export async function handleHook(event: JsonObject): Promise<JsonObject | null> {
  const name = textIn(event, "hook_event_name");
  switch (name) {
    case "PreToolUse":
      return judge(event);
    case "PostToolUse":
      return afterTool(event);
    case "SessionStart":
      return startOfSession(event);
    case "SubagentStart":
      return withNotice(name, await openThread(event));
    case "UserPromptSubmit":
      return startOfTurn(event);
    case "Stop":
    case "Interrupt":
      (await import("../../session/turn.ts")).endTurn(await openThread(event));
      return null;
    case "SessionEnd":
      await closeSubagents(event);
      return null;
    default:
      return null;
  }
}

async function judge(event: JsonObject): Promise<JsonObject | null> {
  try {
    const { input, remarks = [] } = await beforeTool(event);
    // Codex takes a rewrite only beside "allow", which approves nothing: its rules and prompts still follow.
    return reply("PreToolUse", remarks.map(signed), input && { permissionDecision: "allow", updatedInput: input });
  } catch (error) {
    const permissionDecisionReason = signed(`not run: ${errorMessage(error)}`);
    return reply("PreToolUse", [], { permissionDecision: "deny", permissionDecisionReason });
  }
}

async function afterTool(event: JsonObject): Promise<JsonObject | null> {
  const tool = textIn(event, "tool_name");
  const { command, target } = isObject(event.tool_input) ? event.tool_input : {};
  if (tool.endsWith("close_agent")) await closeSubagents(event, target ?? null);
  if (tool !== "Bash" && !tool.startsWith("mcp__cdsh__")) return null;
  const session = await openThread(event);
  const output = String(event.tool_response);
  // A pipe may have swallowed the line, so a command that tried to move always learns where the session is.
  const triedToMove = String(command).includes(REPORT_FLAG) || /\bcdsh['"]? +cd /.test(String(command));
  if (!triedToMove && !output.includes("cdsh-move ")) return withNotice("PostToolUse", session);
  const { saveRelayedMoves } = await import("../../adapter/relayed-moves.ts");
  const remark = saveRelayedMoves(session, textIn(event, "tool_use_id"), output);
  return withNotice("PostToolUse", openSession(session), [remark]);
}

async function startOfSession(event: JsonObject): Promise<JsonObject | null> {
  const answer = await withNotice("SessionStart", await openThread(event), [], event.source === "compact");
  if (ignoredSession(event) === null) return answer;
  const warning =
    "CDSH_SESSION cannot name one conversation in Codex's shared server. Unset it and restart the server, or use `codex --no-daemon`.";
  return { ...answer, systemMessage: signed(warning) };
}

async function startOfTurn(event: JsonObject): Promise<JsonObject | null> {
  const session = await openThread(event);
  const { startTurn } = await import("../../session/turn.ts");
  try {
    // A subagent's turn has no Stop, and is part of its parent's.
    if (event.agent_id === undefined)
      startTurn(
        session,
        hostAbove(([program = ""]) => /(^|\/)codex[^/]*$/.test(program)),
      );
  } catch {
    // With read-only state the model must still get its notice.
  }
  return withNotice("UserPromptSubmit", session);
}

async function withNotice(
  name: string,
  session: Session,
  remarks: string[] = [],
  again = false,
): Promise<JsonObject | null> {
  const notice = unseenNotice(await withoutRequest(session), loadConfig(), TOOLS, again);
  return reply(name, [...remarks.map(signed), ...(notice ? [notice] : [])]);
}

/** No relocation can succeed, so a request fails at once rather than wait for an answer. */
async function withoutRequest(session: Session): Promise<Session> {
  const { id, relocation } = session.record;
  if (relocation === null || relocation.state === "failed") return session;
  const { amendRequest } = await import("../../relocate/requests.ts");
  const error = cannotMove(printable(relocation.target)).replace("\n", " ");
  amendRequest(id, relocation.requestId, { state: "failed", error, approvedBy: null });
  return openSession(session);
}

function signed(remark: string): string {
  return `cdsh: ${remark}`;
}

function reply(hookEventName: string, context: string[], fields?: JsonObject): JsonObject | null {
  if (context.length === 0 && !fields) return null;
  return { hookSpecificOutput: { hookEventName, ...fields, additionalContext: context.join("\n") || undefined } };
}
