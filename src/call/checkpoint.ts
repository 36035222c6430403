import type { Effect } from "../script/effects.ts";
import { type Config, configOrDefaults } from "../session/config.ts";
import { readGuard } from "../session/guard-record.ts";
import { hasAdapter } from "../session/record.ts";
import type { Session } from "../session/session.ts";
import { folderOfSession } from "../session/state-folder.ts";
import { hasOpenCall, PROMPT_FILE } from "../undo/store/layout.ts";
import type { Intent } from "./start.ts";

const WRITES: Effect["kind"][] = ["write", "delete", "unknown", "unproven"];
const DELETES: Effect["kind"][] = ["delete", "delete-within", "delete-unsettled"];

/** Comes before any stop that a repeat gets past. */
export async function refuseForGood({ session, effects }: Intent): Promise<void> {
  if (effects.some(({ kind }) => DELETES.includes(kind)))
    (await import("../undo/last-stops.ts")).refuseWhatCannotComeBack(effects, session.record.workspace);
}

/** Takes the checkpoints before a call that could write. Throws to stop a call for which that fails, or returns what is to be said. */
export async function checkpointCall(intent: Intent, hasArrived: boolean): Promise<string[]> {
  const { session, config, directory, effects, command, isHook, hostCall } = intent;
  if (!config.undo) return [];
  const wasHooked = !isHook && hasAdapter(session.record);
  if (!effects.some((effect) => WRITES.includes(effect.kind) || "checkouts" in effect)) {
    if (wasHooked || hostCall || !(hasArrived || hasOpenCall(session.id))) return [];
    const { closeLapsedCalls, prepareCheckout } = await import("../undo/end-call.ts");
    if (hasArrived) prepareCheckout(directory, config.undoLimit);
    await closeLapsedCalls(session.id, config.undoLimit);
    return [];
  }
  const guard = intent.guard ?? readGuard(session.id);
  const writable = guard && (await import("../guard/policy.ts")).policyFor(session, guard).write;
  const runs = hostCall ?? (isHook ? "later" : "here");
  const call = { session, command, directory, effects, writable, runs, wasHooked } as const;
  return (await import("../undo/start-call.ts")).checkpointBefore(call, config.undoLimit);
}

/** `prompt` is one short line, by which the turn's changes are grouped. */
export async function checkpointTurnStart(session: Session, config: Config, prompt = ""): Promise<void> {
  if (!config.undo) return;
  folderOfSession(session.id).writeLine(PROMPT_FILE, prompt);
  await closeCalls(session.id);
  (await import("../undo/end-call.ts")).markTurn(session, config, "start");
}

export async function checkpointTurnEnd(session: Session, config: Config): Promise<void> {
  await closeCalls(session.id);
  if (config.undo) (await import("../undo/end-call.ts")).markTurn(session, config, "end");
}

/** Those that the host has reported no end of. */
export async function closeCalls(session: string): Promise<void> {
  if (hasOpenCall(session))
    await (await import("../undo/end-call.ts")).abandonCalls(session, configOrDefaults().undoLimit);
}
