import type { Adapter, CallChanges, CallContext } from "../../adapter/contract.ts";
import { callerId } from "../../adapter/conversation/names.ts";
import { openCallerEvenIfDamaged } from "../../adapter/conversation/sessions.ts";
import { saveState } from "../../adapter/conversation/state.ts";
import type { HostEvent } from "../../adapter/event.ts";
import { statusOf } from "../../adapter/notice/status.ts";
import { noticeFor } from "../../adapter/notice/text.ts";
import { findSession } from "../../session/session.ts";
import type { Session } from "../../session/types.ts";
import { SUBAGENT_TOOL } from "./home.ts";

// Gemini CLI's hooks cannot tell a subagent's calls from its parent's. So the running subagents are counted, and the
// session cannot move while there is one.

/** Counts a new subagent. It has no event of its own, so the notice of where it works goes into its prompt. */
export function beforeSubagent({ adapter, call, session, config }: CallContext): CallChanges {
  changeCount(session, (count) => count + 1);
  const notice = noticeFor({ ...statusOf(session, config), relocation: null }, config, adapter.toolsInNotice);
  return notice ? { changes: { prompt: `${call.input.prompt}\n\n${notice}` } } : {};
}

export async function countEndedSubagents(adapter: Adapter, event: HostEvent): Promise<void> {
  if (event.kind === "after-tool" && event.call.tool === SUBAGENT_TOOL)
    changeCount(await openCallerEvenIfDamaged(adapter, event), (count) => Math.max(0, count - 1));
  if (event.kind !== "turn-start" && event.kind !== "turn-end") return;
  // A subagent that is denied or cancelled has no event after it, so the count ends with the turn.
  const session = findSession(callerId(adapter, event));
  if (session?.record.adapter.unnamedSubagents) changeCount(session, () => 0);
}

/** Stores the count in the record whose directory must not move. For an alias, that is another session's record. */
function changeCount(session: Session, change: (count: number) => number): void {
  saveState({ ...session, id: session.record.id }, ({ unnamedSubagents = 0 }) => ({
    unnamedSubagents: change(unnamedSubagents),
  }));
}
