import { checkAccess } from "../../guard/check.ts";
import { type Config, loadConfig } from "../../session/config.ts";
import { faultOf, sessionDirectory, sessionPosition } from "../../session/directory.ts";
import { readGuard } from "../../session/guard-record.ts";
import { DamagedRecord } from "../../session/record.ts";
import { firstRecord, type Session, sessionOf, useSession } from "../../session/session.ts";
import { CdshError, errorMessage, isDenied } from "../../system/errors.ts";
import { realPath } from "../../system/files.ts";
import { isAbsolutePath, type JsonObject } from "../../system/json.ts";
import { absolutePath } from "../../system/paths.ts";
import { type HookEvent, reply } from "./event.ts";
import { marked } from "./marker.ts";
import { caughtUp, openingOf, sessionFor } from "./sessions.ts";
import { AGENT_TOOLS, FILE_TOOLS, OWN_TOOLS, SEARCH_TOOLS, SHELL_TOOLS } from "./tools.ts";

export interface ToolCall {
  event: HookEvent;
  session: Session;
  /** The session's directory, or null when it is broken. */
  directory: string | null;
  /** The same, but it throws the reason when it is broken. */
  base(): string;
}

/** It rewrites or denies, and never allows: that would skip the host's permission rules. */
export async function beforeTool(event: HookEvent): Promise<JsonObject | null> {
  try {
    const changes = await changesTo(await toolCall(event, loadConfig()));
    return changes && reply(event, { updatedInput: { ...event.input, ...changes } });
  } catch (error) {
    return reply(event, { permissionDecision: "deny", permissionDecisionReason: `cdsh: ${errorMessage(error)}` });
  }
}

async function toolCall(event: HookEvent, config: Config): Promise<ToolCall> {
  try {
    const session = await caughtUp(await sessionFor(event, config), event, config);
    const { record } = session;
    useSession(session);
    const directory = faultOf(record, config) === null ? sessionPosition(record, config).directory : null;
    return { event, session, directory, base: () => sessionDirectory(record, config) };
  } catch (error) {
    // With read-only state a subagent gets no session of its own, and nothing can move.
    if (isDenied(error) && event.agent !== undefined) return toolCall({ ...event, agent: undefined }, config);
    if (!(error instanceof DamagedRecord)) throw error;
    // A subagent without a record of its own would be without its parent's guard.
    if (event.agent !== undefined) throw error;
    const session = sessionOf(firstRecord(openingOf(event)));
    const base = (): never => {
      throw error;
    };
    return { event, session, directory: null, base };
  }
}

async function changesTo(call: ToolCall): Promise<JsonObject | null> {
  const { event, session } = call;
  if (SHELL_TOOLS.includes(event.tool)) return commandChanges(call);
  if (SEARCH_TOOLS.includes(event.tool)) return searchChanges(call);
  if (OWN_TOOLS.includes(event.tool)) {
    if (event.agent === undefined || event.input.workspace !== true) return { session: session.id };
    throw new CdshError("a subagent cannot move the conversation.\nLeave `workspace` out, or ask the main agent.");
  }
  if (AGENT_TOOLS.includes(event.tool)) (await import("./subagents.ts")).noteSpawner(event, session);
  const spec = FILE_TOOLS[event.tool];
  if (spec === undefined) return null;
  const given = textIn(event.input, spec.field);
  if (given === "") return null;
  const isInStep = call.directory === event.directory;
  const path = isInStep ? absolutePath(given, call.base) : (await import("./file-path.ts")).meantPath(call, given);
  checkAccess(session, spec.access ?? "read", isInStep && isAbsolutePath(given) ? given : path);
  return isInStep || path === given ? null : { [spec.field]: path };
}

async function commandChanges(call: ToolCall): Promise<JsonObject | null> {
  const { event, session, directory } = call;
  const typed = textIn(event.input, "command");
  if (typed === "") return null;
  if (readGuard(session.id) !== null && !isOurShell()) {
    throw new CdshError(
      "this session has a guard, which cannot be enforced because cdsh is not Claude Code's shell.\n" +
        "Ask the user to run `cdsh doctor`.",
    );
  }
  const command = /\bcd\s+['"]?-/.test(typed)
    ? (await import("./steer.ts")).withPreviousShown(typed, session.record)
    : typed;
  const isInStep = directory === event.directory;
  // A command that calls cdsh may need the relay, and one that holds a marker must not be believed.
  if (isInStep && event.agent === undefined && command === typed && !/\bcdsh['":]?\s/.test(command)) return null;
  const { text, showsCd } = isInStep
    ? { text: command, showsCd: false }
    : (await import("./steer.ts")).steered(call, command, isOurShell());
  const background = event.tool !== "Bash" || event.input.run_in_background === true;
  const relay = crypto.randomUUID().slice(-12);
  return { command: marked({ agent: event.agent, relay, background, showsCd }, text) };
}

function searchChanges({ event, session, directory, base }: ToolCall): JsonObject | null {
  const given = textIn(event.input, "path");
  const path = absolutePath(given, base);
  checkAccess(session, "read", isAbsolutePath(given) ? given : path);
  if (event.tool === "Glob") {
    // A pattern can name a directory of its own.
    const fixedPart = textIn(event.input, "pattern").replace(/[^/]*[*?[{].*/s, "");
    checkAccess(
      session,
      "read",
      absolutePath(fixedPart, () => path),
    );
  }
  return directory === event.directory || path === given ? null : { path };
}

/** Hooks get the variables that choose the shell, project settings included. */
function isOurShell(): boolean {
  const { CLAUDE_CODE_SHELL, CLAUDE_CODE_SHELL_PREFIX, SHELL } = process.env;
  return !CLAUDE_CODE_SHELL_PREFIX && realPath(CLAUDE_CODE_SHELL || SHELL || "") === process.execPath;
}

function textIn(input: JsonObject, field: string): string {
  const value = input[field] ?? "";
  if (typeof value === "string" && !value.includes("\0")) return value;
  throw new CdshError(`${field} must be a string, with no NUL character.`);
}
