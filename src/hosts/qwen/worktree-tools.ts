import type { Adapter } from "../../adapter/contract.ts";
import { openingOf } from "../../adapter/conversation/names.ts";
import { openCallerEvenIfDamaged } from "../../adapter/conversation/sessions.ts";
import type { FinishedCall } from "../../adapter/event.ts";
import { moveSession } from "../../call/move.ts";
import type { SessionRecord } from "../../session/store/record.ts";
import { isAbsolutePath, isObject, parseObject } from "../../system/json.ts";
import { realPathOrGiven } from "../../system/native-files.ts";
import { isWithin } from "../../system/paths.ts";

/** `enter_worktree` and `exit_worktree` only tell the model where to work, so the session moves to match. */
export async function followWorktreeTool(adapter: Adapter, event: FinishedCall): Promise<void> {
  const { tool } = event.call;
  if ((tool !== "enter_worktree" && tool !== "exit_worktree") || !isObject(event.result)) return;
  const { worktreePath } = parseObject(String(event.result.llmContent)) ?? {};
  if (!isAbsolutePath(worktreePath)) return;
  const worktree = realPathOrGiven(worktreePath);
  const { record } = await openCallerEvenIfDamaged(adapter, event);
  const target = tool === "enter_worktree" ? worktree : placeAfterLeaving(record, worktree);
  if (target !== null) await moveSession(openingOf(adapter, event), { target, byAgent: true });
}

/** Null when the session is not in that worktree. */
function placeAfterLeaving({ override, previous, workspace }: SessionRecord, worktree: string): string | null {
  if (override === null || !isWithin(override.directory, worktree)) return null;
  return previous === null || isWithin(previous, worktree) ? workspace : previous;
}
