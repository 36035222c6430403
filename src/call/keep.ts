import type { Effect } from "../script/effects.ts";
import { readGuard } from "../session/guard-record.ts";
import { hasAdapter } from "../session/record.ts";
import { hasOpenCall, isJustKept } from "../undo/open-calls.ts";
import type { Intent } from "./start.ts";

const DESTROY: Effect["kind"][] = ["write", "delete", "discard", "write-history", "drop-ref", "take-stash", "unknown"];

/** Keeps what a call could destroy, so that undo can bring it back. Throws to stop a call for which that fails. */
export async function keep(intent: Intent): Promise<void> {
  const { session, config, directory, effects, command, isHook, hostCall } = intent;
  if (effects.some(({ kind }) => kind === "delete"))
    (await import("../undo/last-stops.ts")).refuseWhatCannotComeBack(effects, session.record.workspace);
  if (!config.undo) return;
  const isHooked = !isHook && hasAdapter(session.record);
  if (!effects.some((effect) => DESTROY.includes(effect.kind) || ("changesFiles" in effect && effect.changesFiles))) {
    if (!isHooked && !hostCall && hasOpenCall(session.id))
      (await import("../undo/keep.ts")).closeEndedCalls(session.id, config.undoLimit);
    return;
  }
  const text = command && (command.text || "a script");
  if (isHooked && isJustKept(session.id, text ?? "")) return;
  const guard = intent.guard ?? readGuard(session.id);
  (await import("../undo/keep.ts")).keepCall(
    {
      session,
      text,
      directory,
      effects,
      writable: guard && (await import("../guard/policy.ts")).policyFor(session, guard).write,
      runs: hostCall ? { ...hostCall, leavesRunning: hostCall.leavesRunning || endsInBackground(intent) } : isHook ? "later" : "here",
      wasHooked: isHooked,
    },
    config.undoLimit,
  );
}

function endsInBackground({ command }: Intent): boolean {
  return /(?<![&>|<])&(?![&>])/.test(command?.text ?? "");
}
