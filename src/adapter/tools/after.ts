import { toolNamed } from "../../call/tool-call.ts";
import { findTrustedCheckout, isLinked } from "../../checkout/checkout.ts";
import { linkedWorktrees, removeStalePickHeads } from "../../checkout/repository.ts";
import { loadConfig } from "../../session/config.ts";
import { sessionPosition } from "../../session/directory.ts";
import { FILES } from "../../session/store/locations.ts";
import { folderOfSession } from "../../session/store/state-folder.ts";
import { hasSetupReport, isUnfinished } from "../../worktree/prepare/unfinished.ts";
import type { Adapter } from "../contract.ts";
import { syncWithHost } from "../conversation/host-directory.ts";
import { openCallerEvenIfDamaged } from "../conversation/sessions.ts";
import type { Answer, FinishedCall } from "../event.ts";
import { forgetNotice, unseenNotice } from "../notice/delivery.ts";
import { afterRewrite } from "../rewrite/lost-rewrite.ts";
import { callContext } from "./context.ts";
import { takeStored } from "./pending-calls.ts";
import { saveRelayedMoves } from "./relayed-moves.ts";
import { remarksAfter } from "./remarks.ts";

/** Saves what a call did to the session, and tells the model what it does not know yet. */
export async function afterTool(adapter: Adapter, event: FinishedCall): Promise<Answer> {
  const config = loadConfig();
  const isCommand = toolNamed(adapter.tools, event.call.tool)?.kind === "shell";
  let session = await openCallerEvenIfDamaged(adapter, event);
  const startedIn = sessionPosition(session.record, config).directory;
  folderOfSession(session.id).remove(FILES.asking);
  if (event.isCompacted) session = forgetNotice(session);

  const pending = adapter.hookSettings || isCommand ? takeStored(session.id, event.call, adapter.hookOrder) : null;
  const relayed = await saveRelayedMoves(adapter, event, session, pending);
  session = syncWithHost(adapter, event, relayed?.session ?? session, config);

  const context = callContext(adapter, event, session, config);
  if (isCommand && context.directory !== null) await cleanUpAfterSandbox(context.directory, event.output);
  const lostRewrite = pending && adapter.hookSettings ? afterRewrite(context, pending) : {};
  const amendment = (await adapter.amendResult?.(context, event.result, startedIn)) ?? {};
  // While an unidentified subagent runs, this call may be the subagent's, and the main agent would miss the notice.
  const notice = session.record.adapter.unnamedSubagents ? [] : unseenNotice(adapter, event, session, config);
  const remarks = await remarksAfter({ ...context, event, startedIn, relayed, notice });
  return {
    context: [...(lostRewrite.context ?? []), ...remarks.forModel, ...notice, ...(amendment.context ?? [])],
    notice,
    text: [lostRewrite.text, ...remarks.forUser].filter(Boolean).join("\n") || undefined,
    result: amendment.result,
    withoutReports: relayed?.withoutReports,
  };
}

/** Makes the writes in the git directory that a host's sandbox has denied to the command. */
async function cleanUpAfterSandbox(directory: string, output: string): Promise<void> {
  const checkout = findTrustedCheckout(directory);
  if (checkout === null) return;
  // The command may have visited another worktree.
  if (output.includes("packed-refs.lock")) linkedWorktrees(checkout.commonDirectory).forEach(removeStalePickHeads);
  else if (isLinked(checkout)) removeStalePickHeads(checkout);
  if (hasSetupReport(checkout.root) || isUnfinished(checkout))
    await (await import("../../worktree/prepare/prepare.ts")).recordFinishedSteps(checkout);
}
