import { staysLine } from "../../call/follow.ts";
import { moveRemarks, moveSession } from "../../call/move.ts";
import { toolNamed } from "../../call/tool-call.ts";
import { findTrustedCheckout, isLinked } from "../../checkout/checkout.ts";
import { dropSpentHeads, linkedWorktrees } from "../../checkout/repository.ts";
import { foreseenDenial, showsRefusal } from "../../guard/check.ts";
import { guardInForce } from "../../guard/fence.ts";
import { readCommand } from "../../script/command.ts";
import { loadConfig } from "../../session/config.ts";
import { sessionPosition } from "../../session/directory.ts";
import { FILES } from "../../session/locations.ts";
import type { Session } from "../../session/session.ts";
import { folderOfSession } from "../../session/state-folder.ts";
import { isWithin } from "../../system/paths.ts";
import { toBytes } from "../../system/text.ts";
import { hasOpenCall } from "../../undo/store/layout.ts";
import { isUnfinished } from "../../worktree/unfinished.ts";
import type { Adapter, CallContext } from "../contract.ts";
import { caughtUp } from "../conversation/host-directory.ts";
import { openingOf } from "../conversation/names.ts";
import { openCaller, standInFor } from "../conversation/sessions.ts";
import { adapterState, keepState } from "../conversation/state.ts";
import type { Answer, FinishedCall, ToolCall } from "../event.ts";
import { forgetNotice, unseenNotice } from "../notice/delivery.ts";
import { afterRewrite } from "../rewrite/lost-rewrite.ts";
import { callContext } from "./before.ts";
import { callToken, hostCallOf, type PendingCall, reportToken, takePending } from "./pending-calls.ts";
import { mayReportMoves, saveRelayedMoves } from "./relayed-moves.ts";

/** Saves what the call did to the session, and tells the model what it does not know yet. */
export async function afterTool(adapter: Adapter, event: FinishedCall): Promise<Answer> {
  const { call } = event;
  const config = loadConfig();
  const kind = toolNamed(adapter.tools, call.tool)?.kind;
  // The way out of a damaged record is a `cd`, whose report may be in this output.
  let session = await openCaller(adapter, event).catch((error) => standInFor(adapter, event, error));
  folderOfSession(session.id).remove(FILES.asking);
  const startedIn = sessionPosition(session.record, config).directory;
  if (event.isCompacted) session = forgetNotice(session);
  if (kind === "subagent" && adapter.hidesSubagents) {
    const owner = { ...session, id: session.record.id };
    const { record } = keepState(owner, (state) => ({
      unnamedSubagents: Math.max(0, (state.unnamedSubagents ?? 0) - 1),
    }));
    session = { ...session, record };
  }

  const pending = adapter.hookSettings || kind === "shell" ? pendingOf(adapter, session, call) : null;
  const reporter = event.reported ? takePending(reportToken(session.id, event.reported)) : null;
  const relayed = reporter
    ? await saveRelayedMoves(session, { ...event, call: { ...call, id: reporter.id } }, reporter)
    : kind === "shell" && mayReportMoves(event, pending)
      ? await saveRelayedMoves(session, event, pending)
      : null;
  if (event.entered ?? event.left) session = await followWorktreeTool(adapter, event, session);
  session = caughtUp(adapter, event, relayed?.session ?? session, config);

  const context = callContext(adapter, event, session, config);
  if (kind === "shell" && context.directory !== null) await tidyAfterSandbox(context.directory, event.output);
  const lost = pending && adapter.hookSettings ? afterRewrite(context, pending) : {};
  const amended = (await adapter.amendResult?.(context, event.result, startedIn)) ?? {};
  // A notice given while such a subagent runs would reach it alone.
  const notice = session.record.adapter.unnamedSubagents ? [] : unseenNotice(adapter, event, session, config);
  const { remark, unfollowedCd } = adapterState(session);
  if (remark || unfollowedCd !== undefined) keepState(session, { remark: undefined, unfollowedCd: undefined });
  // A move that cdsh's shell has announced came with its dangers already.
  const directory = kind === "shell" && !relayed?.isAnnounced ? (context.directory ?? startedIn) : startedIn;
  const notes = hasOpenCall(session.id)
    ? await (await import("../../undo/end-call.ts")).endCall(session.id, hostCallOf(session.id, call), config.undoLimit)
    : [];
  const lines = [
    relayed
      ? !(relayed.isMoved && notice.length > 0) && relayed.remark
      : unfollowedCd === session.record.revision && unfollowedLine(context),
    remark,
    ...notes.map(({ text }) => text),
    ...(directory === startedIn ? [] : await moveRemarks({ record: session.record, directory }, config)),
    context.isGuarded && showsRefusal(event.output) && (await guardHint(context, event.output, startedIn)),
  ];
  return {
    context: [
      ...(lost.context ?? []),
      ...lines.filter(Boolean).map((line) => `cdsh: ${line}`),
      ...notice,
      ...(amended.context ?? []),
    ],
    text: [lost.text, ...notes.map(({ text, isLoss }) => isLoss && text)].filter(Boolean).join("\n") || undefined,
    result: amended.result,
    withoutReports: relayed?.withoutReports,
  };
}

/** Does for git what the command's sandbox could not. */
async function tidyAfterSandbox(directory: string, output: string): Promise<void> {
  const checkout = findTrustedCheckout(directory);
  if (checkout === null) return;
  // The command may have visited another worktree.
  if (output.includes("packed-refs.lock")) linkedWorktrees(checkout.commonDirectory).forEach(dropSpentHeads);
  else if (isLinked(checkout)) dropSpentHeads(checkout);
  if (isUnfinished(checkout)) await (await import("../../worktree/prepare.ts")).recordFinishedFiles(checkout);
}

function pendingOf({ hookOrder }: Adapter, { id }: Session, call: ToolCall): PendingCall | null {
  const own = takePending(callToken(id, call));
  const latest = hookOrder === "chain" && call.id ? takePending(callToken(id, { tool: call.tool })) : null;
  return own ?? (latest && { changes: latest.changes, trial: latest.trial });
}

async function followWorktreeTool(adapter: Adapter, event: FinishedCall, session: Session): Promise<Session> {
  const { override, previous, workspace } = session.record;
  const isInside = (path: string | null | undefined): boolean => isWithin(path ?? "/", event.left ?? "");
  if (event.entered === undefined && !isInside(override?.directory)) return session;
  const target = event.entered ?? (previous === null || isInside(previous) ? workspace : previous);
  const { record } = await moveSession(openingOf(adapter, event), { target, byAgent: true });
  return { ...session, record };
}

/** A shell that is not cdsh keeps no `cd`. */
function unfollowedLine(context: CallContext): string | null {
  const fault = context.adapter.shellFault?.();
  return fault ? `${staysLine(context)}: ${fault.replace("\n", " ")} The cd tool does move it.` : null;
}

/** Null when the shell has foreseen the denial, and explained it already. */
async function guardHint(
  { session, config, call }: CallContext,
  output: string,
  start: string,
): Promise<string | null> {
  const guard = guardInForce(session, config);
  const command = await readCommand(toBytes(String(call.input.command ?? "")));
  const { denialHint } = await import("../../guard/denial.ts");
  const effects = command.effectsFrom(start);
  return guard && !foreseenDenial(session, effects) ? denialHint(guard, output, start, effects) : null;
}
