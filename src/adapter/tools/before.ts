import { startOpaqueTool, startWrites } from "../../call/start.ts";
import { type Tool, toolNamed, writtenPaths } from "../../call/tool-call.ts";
import { fencedWorktree } from "../../guard/fence.ts";
import { type Config, loadConfig } from "../../session/config.ts";
import { faultOf, sessionDirectory, sessionPosition } from "../../session/directory.ts";
import { readGuard } from "../../session/guard-record.ts";
import { findSession, type Session, useSession } from "../../session/session.ts";
import { CdshError } from "../../system/errors.ts";
import type { JsonObject } from "../../system/json.ts";
import { absolutePath } from "../../system/paths.ts";
import { printable, toBytes } from "../../system/text.ts";
import type { Adapter, CallContext, CommandChanges } from "../contract.ts";
import { caughtUp } from "../conversation/host-directory.ts";
import { conversationId } from "../conversation/names.ts";
import { openCaller, standInFor } from "../conversation/sessions.ts";
import { adapterState, hostRoot, keepState } from "../conversation/state.ts";
import { refuseDenied } from "../denials/refuse.ts";
import type { Answer, HostEvent, ToolCall } from "../event.ts";
import { refuseIfMovedUnseen } from "../notice/delivery.ts";
import { statusOf } from "../notice/status.ts";
import { noticeFor } from "../notice/text.ts";
import { beforeRewrite } from "../rewrite/lost-rewrite.ts";
import { beforeCommand, placedIn } from "./commands.ts";
import { pathChanges } from "./paths.ts";
import { callToken, hostCallOf, keepPending, type PendingCall, reportToken } from "./pending-calls.ts";

/** Every host names this tool after its program. */
const POWERSHELL = /^(pwsh|powershell)$/i;

type ToolEvent = HostEvent & { call: ToolCall };

/** It rewrites a call or throws, and never approves one: that would skip the host's permission rules. */
export async function beforeTool(adapter: Adapter, event: ToolEvent): Promise<Answer> {
  const { call } = event;
  const tool = toolNamed(adapter.tools, call.tool);
  if (tool ? tool.kind === "harmless" : call.isForeign) return {};
  const context = await openCall(adapter, event);
  if (tool === undefined || call.isRemote || tool.kind === "code" || tool.kind === "runner") refuseIfGuarded(context);
  if (call.isRemote) return {};
  if (tool === undefined) return remarking(context, {}, await beforeUnseen(context, {}));
  if (tool.kind !== "own") refuseIfMovedUnseen(context);
  await refuseDenied(context, tool);
  if (context.config.worktrees) await adapter.grantWorktrees?.(hostRoot(context.session));
  const { pending, remarks, writers, ...changed } = await changesTo(context, tool);
  if (adapter.ignoresRewrites)
    (await import("../rewrite/unchanged-calls.ts")).requireUnchanged(context, tool, changed.changes);
  const answer = remarking(context, changed, remarks ?? (await beforeWrites(context, tool, changed.changes)));
  if (adapter.hookSettings) keepForLater(context, beforeRewrite(context, tool, { ...changed, pending, writers }));
  else if (tool.kind === "shell" && pending) keepForLater(context, pending);
  return answer;
}

/** The user is told now, and the model with the call's result. */
function remarking({ session }: CallContext, answer: Answer, remarks: string[]): Answer {
  const remark = remarks.join("\n");
  if (remark) keepState(session, { remark });
  return { ...answer, text: remark || undefined };
}

function keepForLater({ adapter, session, call }: CallContext, pending: PendingCall | undefined): void {
  try {
    if (pending || call.id === undefined) keepPending(callToken(session.id, call), pending);
    if (adapter.hookOrder !== "chain") return;
    // There a command is known by its text, which a later hook may change, and its report may come with another call.
    if (call.id) keepPending(callToken(session.id, { tool: call.tool }), pending?.trial && pending);
    if (pending?.secret) keepPending(reportToken(session.id, pending.secret), { ...pending, id: call.id });
  } catch (error) {
    if (pending?.command) throw error;
  }
}

export function callContext(adapter: Adapter, event: ToolEvent, session: Session, config: Config): CallContext {
  const { record } = session;
  return {
    adapter,
    event,
    call: event.call,
    session,
    config,
    isGuarded: readGuard(session.id) !== null || fencedWorktree(session, config) !== null,
    hostDirectory: event.directory ?? event.call.startsIn ?? hostRoot(session),
    directory: faultOf(record, config) === null ? sessionPosition(record, config).directory : null,
    base: () => sessionDirectory(record, config),
  };
}

/** With a damaged record, absolute paths and the ways out still work. */
async function openCall(adapter: Adapter, event: ToolEvent): Promise<CallContext> {
  const config = loadConfig();
  let session: Session;
  try {
    session = caughtUp(adapter, event, await openCaller(adapter, event), config);
  } catch (error) {
    const standIn = standInFor(adapter, event, error);
    const base = (): never => {
      throw error;
    };
    return { ...callContext(adapter, event, standIn, config), directory: null, base, isDamaged: true };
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

async function changesTo(context: CallContext, tool: Tool): Promise<CommandChanges> {
  switch (tool.kind) {
    case "shell":
      return beforeCommand(context, tool);
    case "runner":
      if (POWERSHELL.test(context.call.tool))
        return (await import("./powershell.ts")).beforePowerShell(context, tool.workdir);
      return tool.workdir ? beforePaths(context, tool) : refuseIfAway(context);
    case "own":
      return beforeOwnTool(context);
    case "subagent":
      return beforeSubagent(context, tool.prompt);
    default:
      return beforePaths(context, tool);
  }
}

function beforePaths(context: CallContext, tool: Tool): CommandChanges {
  const changes = pathChanges(context, tool);
  return Object.keys(changes).length === 0 ? {} : { changes, pending: { changes } };
}

/** `changes` are the engine's own. */
async function beforeWrites(context: CallContext, tool: Tool, changes: JsonObject = {}): Promise<string[]> {
  const { call, directory, hostDirectory } = context;
  if (tool.kind === "runner" || tool.kind === "code")
    return beforeUnseen(context, changes, "workdir" in tool ? tool.workdir : undefined);
  const paths = writtenPaths(tool, { ...call.input, ...changes }).map((path) =>
    absolutePath(path, () => hostDirectory),
  );
  if (paths.length === 0 || directory === null) return [];
  const hostCall = hostCallOf(context.session.id, call);
  return startWrites({ ...context, hostCall, directory: placedIn(context) ?? directory }, call.tool, paths);
}

/** For a tool that can write or run what cdsh does not see: another shell, code, or a tool that the table lacks. */
function beforeUnseen(context: CallContext, changes: JsonObject, workdirField?: string): Promise<string[]> {
  const { call, session, hostDirectory } = context;
  const input = { ...call.input, ...changes };
  const workdir = input[workdirField ?? ""];
  const directory =
    typeof workdir === "string" && workdir !== "" ? absolutePath(workdir, () => hostDirectory) : hostDirectory;
  const text = typeof input.command === "string" ? toBytes(input.command) : null;
  return startOpaqueTool({ ...context, directory, hostCall: hostCallOf(session.id, call) }, call.tool, text);
}

function refuseIfAway({ adapter, call, base, hostDirectory }: CallContext): Answer {
  if (base() === hostDirectory) return {};
  throw new CdshError(
    `${adapter.title}'s ${printable(call.tool)} would run in ${printable(hostDirectory)}, and cannot follow the session to ${printable(base())}.\n` +
      `Use another tool, or return to ${printable(hostDirectory)} with the cd tool.`,
  );
}

/** cdsh's MCP tools are told their caller, whatever the model wrote. */
function beforeOwnTool({ event, call, session }: CallContext): Answer {
  if (event.subagent === undefined || call.input.workspace !== true) return { changes: { session: session.id } };
  throw new CdshError("a subagent cannot relocate the conversation.\nLeave `workspace` out, or ask the main agent.");
}

function beforeSubagent({ adapter, event, call, session, config }: CallContext, promptField?: string): Answer {
  if (adapter.hidesSubagents) {
    // The session holds still until the subagent is done, and no event of its own can tell it where it is.
    keepState({ ...session, id: session.record.id }, (state) => ({
      unnamedSubagents: (state.unnamedSubagents ?? 0) + 1,
    }));
    const notice = noticeFor({ ...statusOf(session, config), relocation: null }, config, adapter.toolsInNotice);
    return notice && promptField ? { changes: { [promptField]: `${call.input[promptField]}\n\n${notice}` } } : {};
  }
  // Where a subagent's events do not name its parent, the agent that last asked for one is taken for it.
  const owner = findSession(conversationId(event));
  const spawner = event.subagent === undefined ? undefined : session.id;
  if (owner && adapterState(owner).spawner !== spawner) keepState(owner, { spawner });
  return {};
}
