import type { Effect } from "../script/effects.ts";
import { type Config, configOrDefaults } from "../session/config.ts";
import { readGuard } from "../session/guard-record.ts";
import { hasAdapter } from "../session/record.ts";
import type { Session } from "../session/session.ts";
import { hasOpenCall, isJustKept, openNames } from "../undo/open-calls.ts";
import type { Intent } from "./start.ts";

const DESTROY: Effect["kind"][] = [
  "write",
  "delete",
  "discard",
  "write-history",
  "drop-ref",
  "take-stash",
  "unknown",
  "unproven",
];

/** Before any stop that a repeat gets past. */
export async function refuseForGood({ session, effects }: Intent): Promise<void> {
  if (effects.some(({ kind }) => kind === "delete"))
    (await import("../undo/last-stops.ts")).refuseWhatCannotComeBack(effects, session.record.workspace);
}

/**
 * Keeps what a call could destroy, so that undo can bring it back. Throws to stop a call for which that fails, or
 * returns what is to be said.
 */
export async function keep(intent: Intent, hasArrived: boolean): Promise<string[]> {
  const { session, config, directory, effects, command, isHook, hostCall } = intent;
  if (!config.undo) return [];
  const isHooked = !isHook && hasAdapter(session.record);
  if (!effects.some((effect) => DESTROY.includes(effect.kind) || ("changesFiles" in effect && effect.changesFiles))) {
    if (isHooked || hostCall || !(hasArrived || hasOpenCall(session.id))) return [];
    const { closeEndedCalls, prepareFor } = await import("../undo/keep.ts");
    if (hasArrived) prepareFor(session, directory, config.undoLimit);
    return closeEndedCalls(session.id, config.undoLimit);
  }
  const text = command && (command.text || "a script");
  if (isHooked && isJustKept(session.id, text ?? "")) return [];
  const guard = intent.guard ?? readGuard(session.id);
  return (await import("../undo/keep.ts")).keepCall(
    {
      session,
      text,
      directory,
      effects,
      writable: guard && (await import("../guard/policy.ts")).policyFor(session, guard).write,
      runs: hostCall
        ? { ...hostCall, leavesRunning: hostCall.leavesRunning || command?.leavesJob === true }
        : isHook
          ? "later"
          : "here",
      wasHooked: isHooked,
    },
    config.undoLimit,
  );
}

export async function keepAtTurnStart(session: Session, config: Config): Promise<void> {
  if (config.undo) (await import("../undo/ends.ts")).beginTurn(session, config);
}

export async function closeAtTurnEnd(session: string): Promise<void> {
  if (openNames().length > 0) (await import("../undo/ends.ts")).closeCalls(session, configOrDefaults().undoLimit);
}
