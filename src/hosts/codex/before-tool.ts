import { eventDirectory, hostRoot, textIn, toolInput } from "../../adapter/hook-session.ts";
import { loadConfig } from "../../session/config.ts";
import { sessionPosition } from "../../session/directory.ts";
import { readGuard } from "../../session/guard-record.ts";
import { DamagedRecord } from "../../session/record.ts";
import { callSecret } from "../../session/relay.ts";
import type { Session } from "../../session/session.ts";
import { CdshError } from "../../system/errors.ts";
import type { JsonObject } from "../../system/json.ts";
import { rewriteCommand } from "./command.ts";
import { openThread, threadId } from "./threads.ts";

export interface Verdict {
  /** Left out when the call is to run as it is. */
  input?: JsonObject;
  remarks?: string[];
}

/** Throws when the call must not run. */
export async function beforeTool(event: JsonObject): Promise<Verdict> {
  const tool = textIn(event, "tool_name");
  if (tool.startsWith("mcp__cdsh__")) {
    // The cd tool is a way out of a damaged record.
    await openThread(event).catch(() => {});
    return { input: { ...toolInput(event), session: threadId(event) } };
  }
  if (tool === "Bash") return beforeCommand(event, toolInput(event));
  if (tool === "apply_patch" || tool === "view_image") return beforeFileTool(event, toolInput(event));
  return {};
}

async function beforeCommand(event: JsonObject, input: JsonObject): Promise<Verdict> {
  const given = input.command === "" ? "" : textIn(input, "command");
  const session = await openThread(event).catch((error) => afterDamage(event, given, error));
  if (session === null || isRemote(event, session)) return {};
  const secret = callSecret(session.record, textIn(event, "tool_use_id"));
  const call = { session, config: loadConfig(), command: given, cwd: eventDirectory(event), secret };
  const { command, remarks } = await rewriteCommand(call);
  return command === given ? { remarks } : { input: { ...input, command }, remarks };
}

/** A lone `cd /path` starts the record afresh. Null lets another way out run as it is. */
async function afterDamage(event: JsonObject, command: string, error: unknown): Promise<Session | null> {
  if (!(error instanceof DamagedRecord)) throw error;
  const { wayOut } = await import("../../script/way-out.ts");
  const { literalTarget } = await import("../../script/directory-commands.ts");
  const { parseCommands } = await import("../../script/parser.ts");
  const script = Buffer.from(command).toString("latin1");
  const [first, second] = parseCommands(script) ?? [];
  if (first === undefined || wayOut(script, null) === null) throw error;
  const target = second === undefined ? literalTarget(first) : null;
  const opening = { id: threadId(event), host: "codex", workspace: eventDirectory(event) };
  if (target === null) {
    if (readGuard(opening.id) !== null) throw error;
    return null;
  }
  (await import("../../session/move.ts")).changeDirectory(opening, { target, byAgent: true });
  return openThread(event);
}

async function beforeFileTool(event: JsonObject, input: JsonObject): Promise<Verdict> {
  const session = await openThread(event);
  if (isRemote(event, session)) return {};
  const config = loadConfig();
  const cwd = eventDirectory(event);
  // A patch that came as a shell command has been given its directory already.
  const hasOwnDirectory = event.parent_tool_use_id !== undefined || cwd !== hostRoot(session);
  const isInPlace =
    hasOwnDirectory || (!session.record.override && sessionPosition(session.record, config).directory === cwd);
  if (isInPlace && readGuard(session.id) === null) return {};

  const { rebasePath } = await import("../../guard/tool-call.ts");
  const own = (path: string): string => (hasOwnDirectory && !path.startsWith("/") ? `${cwd}/${path}` : path);
  if (event.tool_name === "view_image")
    return { input: { ...input, path: rebasePath(session, config, own(textIn(input, "path")), "read") } };
  const { rebasePatch } = await import("../../adapter/patch.ts");
  const command = rebasePatch(textIn(input, "command"), (path) => rebasePath(session, config, own(path), "write"));
  return command === input.command ? {} : { input: { ...input, command } };
}

/** The session's paths mean nothing on another machine. */
function isRemote(event: JsonObject, session: Session): boolean {
  if (event.tool_target_is_remote !== true) return false;
  if (readGuard(session.id) === null) return true;
  throw new CdshError("the guard cannot be enforced in a remote environment.");
}
