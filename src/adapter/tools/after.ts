import { moveRemarks } from "../../call/move.ts";
import { toolNamed } from "../../call/tool-call.ts";
import { denialNote, showsRefusal } from "../../guard/check.ts";
import { guardInForce } from "../../guard/fence.ts";
import { mayHoldCd } from "../../script/may-hold-cd.ts";
import { loadConfig } from "../../session/config.ts";
import { sessionPosition } from "../../session/directory.ts";
import { FILES } from "../../session/locations.ts";
import { folderOfSession } from "../../session/state-folder.ts";
import { printable } from "../../system/text.ts";
import type { Adapter, CallContext } from "../contract.ts";
import { caughtUp } from "../conversation/host-directory.ts";
import { openCaller, standInFor } from "../conversation/sessions.ts";
import { adapterState, keepState } from "../conversation/state.ts";
import type { Answer, FinishedCall } from "../event.ts";
import { forgetNotice, unseenNotice } from "../notice/delivery.ts";
import { checkRewrite } from "../rewrite/lost-rewrite.ts";
import { callContext } from "./before.ts";
import { callToken, keepPending, readPending } from "./pending-calls.ts";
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

  const token = callToken(session.id, call);
  const pending = adapter.hookSettings ? readPending(token) : null;
  if (pending) keepPending(token, undefined);
  const relayed = kind === "shell" && mayReportMoves(event, pending) ? saveRelayedMoves(session, event, pending) : null;
  session = caughtUp(adapter, event, relayed?.session ?? session, config);

  const context = callContext(adapter, event, session, config);
  const lost = pending?.changes ? checkRewrite(context, pending.changes) : {};
  const amended = (await adapter.amendResult?.(context, event.result, startedIn)) ?? {};
  // A notice given while such a subagent runs would reach it alone.
  const notice = session.record.adapter.unnamedSubagents ? [] : unseenNotice(adapter, event, session, config);
  const remarks =
    relayed?.remarks ?? (kind === "shell" && !event.output.includes("cdsh: now in") ? await missedCd(context) : []);
  // A move that cdsh's shell has announced came with these already.
  const isUnannounced = kind === "shell" && context.directory !== startedIn && !event.output.includes("cdsh: now in");
  const move = { outcome: "moved", record: session.record, directory: context.directory ?? startedIn } as const;
  const dangers = isUnannounced ? await moveRemarks(move, config) : [];
  const { remark: collision } = adapterState(session);
  if (collision) keepState(session, { remark: undefined });
  const mayBeDenied = context.isGuarded && showsRefusal(event.output) && !/cdsh: the (guard|fence)/.test(event.output);
  const guard = mayBeDenied ? guardInForce(session, config) : null;
  const denial = guard && denialNote(guard, [event.output]);
  return {
    context: [
      ...(lost.context ?? []),
      ...remarks,
      ...(collision ? [`cdsh: ${collision}`] : []),
      ...dangers.map((line) => `cdsh: ${line}`),
      ...(denial ? [`cdsh: ${denial}`] : []),
      ...notice,
      ...(amended.context ?? []),
    ],
    text: lost.text,
    result: amended.result,
    withoutReports: relayed?.withoutReports,
  };
}

/** A shell that is not cdsh keeps no `cd`. */
async function missedCd({ adapter, event, call, directory }: CallContext): Promise<string[]> {
  const command = String(call.input.command ?? "");
  const fault =
    directory !== null && event.directory === undefined && mayHoldCd(command) ? adapter.shellFault?.() : null;
  if (!fault || !(await import("../../script/directory-commands.ts")).seemsToEndInCd(command)) return [];
  return [
    `cdsh: the session stays in ${printable(directory ?? "")}: ${fault.replace("\n", " ")} The cd tool does move it.`,
  ];
}
