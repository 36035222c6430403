import { moveSession } from "../../call/move.ts";
import { queueForUser } from "../../relocate/requests.ts";
import { loadConfig } from "../../session/config.ts";
import { isInsideCommand } from "../../session/identity.ts";
import { describeMove } from "../../session/move/move.ts";
import { isAlias } from "../../session/session.ts";
import { CdshError, swallow } from "../../system/errors.ts";
import { printable } from "../../system/text.ts";
import type { Adapter } from "../contract.ts";
import type { Answer, HostEvent } from "../event.ts";
import { describeStatus, statusOf } from "../notice/status.ts";
import { runCdTool } from "../tools/cd-tool.ts";
import { openingOf } from "./names.ts";
import { openCaller } from "./sessions.ts";
import { saveState } from "./state.ts";

/** The model's `cd` tool, where a plugin provides it. */
export async function onCdTool(adapter: Adapter, event: HostEvent & { kind: "cd-tool" }): Promise<Answer> {
  // A new subagent must get its parent's directory before it moves. The move itself copes with a damaged record.
  await openCaller(adapter, event).catch(swallow);
  return { text: await runCdTool(openingOf(adapter, event), event.input) };
}

/** Handles the user's `/cd [DIR]`. Typing it approves the relocation, unless another agent started this host. */
export async function onUserCd(adapter: Adapter, event: HostEvent & { kind: "user-cd" }): Promise<Answer> {
  const session = await openCaller(adapter, event);
  const target = event.path.trim().replace(/^(["'])(.*)\1$/s, "$2");
  if (target === "") return { text: describeStatus(statusOf(session, loadConfig())) };
  if (isAlias(session)) {
    throw new CdshError(
      `this conversation shares the directory of ${printable(session.record.id)}, and cannot move it.`,
    );
  }
  const byAgent = isInsideCommand();
  const result = await moveSession(session, { target, byAgent, isFromOutside: true, relocate: { confirmed: false } });
  const moveText = describeMove(result).replace(/^./, (first) => first.toUpperCase());
  const { relocation } = result.record;
  if (relocation === null) return { text: moveText };
  if (byAgent)
    return { text: `${moveText}. An agent started this host, so only \`cdsh relocate\` can change its workspace.` };
  queueForUser(session.id, result.directory, relocation.requestId);
  const queuedText = adapter.describeQueued?.(printable(result.directory));
  if (queuedText) saveState(session, { announced: relocation.requestId });
  return { text: queuedText ? `${moveText}. ${queuedText}` : moveText, relocation: "queued" };
}
