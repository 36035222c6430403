import { startOpaqueTool, startWrites } from "../../call/start.ts";
import { type Tool, toolNamed, writtenPaths } from "../../call/tool-call.ts";
import { loadConfig } from "../../session/config.ts";
import { findSession, useSession } from "../../session/session.ts";
import type { Session } from "../../session/types.ts";
import { CdshError } from "../../system/errors.ts";
import type { JsonObject } from "../../system/json.ts";
import { absolutePath } from "../../system/paths.ts";
import { printable, toBytes } from "../../system/text.ts";
import type { Adapter, CallChanges, CallContext } from "../contract.ts";
import { syncWithHost } from "../conversation/host-directory.ts";
import { conversationId } from "../conversation/names.ts";
import { openCaller, temporarySession } from "../conversation/sessions.ts";
import { adapterState, hostRoot, saveState } from "../conversation/state.ts";
import { refuseDenied } from "../denials/refuse.ts";
import type { Answer, ToolEvent } from "../event.ts";
import { refuseIfMovedUnseen } from "../notice/delivery.ts";
import { beforeRewrite } from "../rewrite/lost-rewrite.ts";
import { beforeCommand, refuseUnsafeCommand } from "./commands.ts";
import { callContext, hostChosenDirectory } from "./context.ts";
import { pathChanges } from "./paths.ts";
import { hostCallOf, storeForAfter } from "./pending-calls.ts";

/** The name of the PowerShell tool, which every host takes from the program. */
const POWERSHELL = /^(pwsh|powershell)$/i;

/** Rewrites a call or throws. A call is never approved here, since that would skip the host's permission rules. */
export async function beforeTool(adapter: Adapter, event: ToolEvent): Promise<Answer> {
  const { call } = event;
  const tool = toolNamed(adapter.tools, call.tool);
  if (tool?.kind === "harmless") return {};
  if (tool === undefined && call.isForeign) return {};
  const context = await openCall(adapter, event);
  const escapesGuard = tool === undefined || call.isRemote || tool.kind === "code" || tool.kind === "runner";
  if (escapesGuard) refuseIfGuarded(context);
  if (call.isRemote) return {};
  if (tool === undefined) return withRemarks(context, {}, await beforeOpaqueTool(context, {}));
  if (tool.kind !== "own") refuseIfMovedUnseen(context);
  await refuseDenied(context, tool);
  if (context.config.worktrees) await adapter.grantWorktrees?.(hostRoot(context.session));
  if (tool.kind === "shell") refuseUnsafeCommand(context);

  const next = (): Promise<CallChanges> => changesTo(context, tool);
  const rewrite = await (adapter.aroundCall?.(context, tool, next) ?? next());
  const { changes, variables, context: lines } = rewrite;
  const remarks = rewrite.remarks ?? (await beforeWrites(context, tool, changes));
  const answer = withRemarks(context, { changes, variables, context: lines }, remarks);
  if (adapter.hookSettings)
    storeForAfter(context.session.id, call, beforeRewrite(context, tool, rewrite), adapter.hookOrder);
  else if (tool.kind === "shell" && rewrite.pending) storeForAfter(context.session.id, call, rewrite.pending);
  return answer;
}

/** Shows the remarks to the user now, and stores them for the model to get with the call's result. */
function withRemarks({ session }: CallContext, answer: Answer, remarks: string[]): Answer {
  const remark = remarks.join("\n");
  if (remark) saveState(session, { remark });
  return { ...answer, text: remark || undefined };
}

/** Builds the call's context. With a damaged record it has no directory, but absolute paths and a `cd` still work. */
async function openCall(adapter: Adapter, event: ToolEvent): Promise<CallContext> {
  const config = loadConfig();
  let session: Session;
  try {
    session = syncWithHost(adapter, event, await openCaller(adapter, event), config);
  } catch (error) {
    const temporary = temporarySession(adapter, event, error);
    const requireDirectory = (): never => {
      throw error;
    };
    return { ...callContext(adapter, event, temporary, config), directory: null, requireDirectory, isDamaged: true };
  }
  useSession(session);
  return callContext(adapter, event, session, config);
}

function refuseIfGuarded({ adapter, call, isGuarded }: CallContext): void {
  if (!isGuarded) return;
  const subject = call.isRemote ? "a call that runs on another machine" : `${adapter.title}'s ${printable(call.tool)}`;
  throw new CdshError(
    `cdsh cannot enforce this session's guard or fence on ${subject}.\nUse the usual shell and file tools.`,
  );
}

async function changesTo(context: CallContext, tool: Tool): Promise<CallChanges> {
  switch (tool.kind) {
    case "shell":
      return beforeCommand(context, tool);
    case "runner":
      if (POWERSHELL.test(context.call.tool))
        return (await import("./powershell.ts")).beforePowerShell(context, tool.workdir);
      return tool.workdir ? beforePaths(context, tool) : refuseIfCannotFollow(context);
    case "own":
      return beforeOwnTool(context);
    case "subagent":
      return beforeSubagent(context);
    default:
      return beforePaths(context, tool);
  }
}

function beforePaths(context: CallContext, tool: Tool): CallChanges {
  const changes = pathChanges(context, tool);
  return Object.keys(changes).length === 0 ? {} : { changes, pending: { changes } };
}

/** Judges a call of a tool other than the shell, with `changes` applied, and takes its checkpoint. Returns remarks. */
async function beforeWrites(context: CallContext, tool: Tool, changes: JsonObject = {}): Promise<string[]> {
  const { call, directory, hostDirectory } = context;
  if (tool.kind === "runner" || tool.kind === "code")
    return beforeOpaqueTool(context, changes, "workdir" in tool ? tool.workdir : undefined);
  const paths = writtenPaths(tool, { ...call.input, ...changes }).map((path) =>
    absolutePath(path, () => hostDirectory),
  );
  if (paths.length === 0 || directory === null) return [];
  const hostCall = hostCallOf(context.session.id, call);
  return startWrites({ ...context, hostCall, directory: hostChosenDirectory(context) ?? directory }, call.tool, paths);
}

/** For a tool that can write or run what cdsh does not see: another shell, code, or a tool that the table lacks. */
function beforeOpaqueTool(context: CallContext, changes: JsonObject, workdirField?: string): Promise<string[]> {
  const { call, session, hostDirectory } = context;
  const input = { ...call.input, ...changes };
  const workdir = input[workdirField ?? ""];
  const directory =
    typeof workdir === "string" && workdir !== "" ? absolutePath(workdir, () => hostDirectory) : hostDirectory;
  const text = typeof input.command === "string" ? toBytes(input.command) : null;
  return startOpaqueTool({ ...context, directory, hostCall: hostCallOf(session.id, call) }, call.tool, text);
}

function refuseIfCannotFollow({ adapter, call, requireDirectory, hostDirectory }: CallContext): Answer {
  if (requireDirectory() === hostDirectory) return {};
  throw new CdshError(
    `${adapter.title}'s ${printable(call.tool)} would run in ${printable(hostDirectory)}, and cannot follow the session to ${printable(requireDirectory())}.\n` +
      `Use another tool, or return to ${printable(hostDirectory)} with the cd tool.`,
  );
}

/** Sets the `session` argument of cdsh's own MCP tools to the caller, whatever the model wrote there. */
function beforeOwnTool({ event, call, session }: CallContext): Answer {
  if (event.subagent === undefined || call.input.workspace !== true) return { changes: { session: session.id } };
  throw new CdshError("a subagent cannot relocate the conversation.\nLeave `workspace` out, or ask the main agent.");
}

/** Records who asked for a subagent. If the subagent's events name no parent, that agent is taken to be the parent. */
function beforeSubagent({ event, session }: CallContext): Answer {
  const owner = findSession(conversationId(event));
  const spawner = event.subagent === undefined ? undefined : session.id;
  if (owner && adapterState(owner).spawner !== spawner) saveState(owner, { spawner });
  return {};
}
