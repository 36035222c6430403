import type { Effect } from "../script/effects.ts";
import { type Config, configOrDefaults } from "../session/config.ts";
import { readGuard } from "../session/store/guard-record.ts";
import { folderOfSession } from "../session/store/state-folder.ts";
import type { Session } from "../session/types.ts";
import { hasOpenCall, PROMPT_FILE } from "../undo/store/layout.ts";
import type { CountedCall, PlannedCall } from "./call.ts";

// Tells undo when calls and turns start and end. Undo is loaded only when it has work to do.

const WRITES: Effect["kind"][] = ["write", "delete", "unknown", "unproven"];
const DELETES: Effect["kind"][] = ["delete", "delete-within", "delete-unsettled"];

/** Refuses a deletion that undo could not take back. Call it before any check that lets a repeated call through. */
export async function refuseIrreversible({ session, effects }: PlannedCall): Promise<void> {
  if (effects.some(({ kind }) => DELETES.includes(kind)))
    (await import("../undo/refusals.ts")).refuseWhatCannotComeBack(effects, session.record.workspace);
}

/** Takes the checkpoints before a call that could write. Throws when that fails, or returns the lines to print. */
export async function checkpointCall(call: CountedCall): Promise<string[]> {
  const { stage, session, config, directory, effects, command, hostCall, hasArrived } = call;
  if (!config.undo) return [];
  const wasHooked = stage === "shell-after-hook";
  // An effect that has `checkouts` is that of a git command.
  const couldWrite = effects.some((effect) => WRITES.includes(effect.kind) || "checkouts" in effect);
  if (!couldWrite) {
    if (wasHooked || hostCall) return [];
    if (!hasArrived && !hasOpenCall(session.id)) return [];
    const { closeExpiredCalls, prepareCheckout } = await import("../undo/end-call.ts");
    if (hasArrived) prepareCheckout(directory, config.undoLimit);
    await closeExpiredCalls(session.id, config.undoLimit);
    return [];
  }
  const guard = call.guard ?? readGuard(session.id);
  const writable = guard && (await import("../guard/policy.ts")).policyFor(session, guard).write;
  const runs = hostCall ?? (stage === "hook" ? "later" : "here");
  const agentCall = { session, command, directory, effects, writable, runs, wasHooked } as const;
  return (await import("../undo/start-call.ts")).checkpointBefore(agentCall, config.undoLimit);
}

/** `prompt` is one short line, by which the turn's changes are grouped. */
export async function checkpointTurnStart(session: Session, config: Config, prompt = ""): Promise<void> {
  if (!config.undo) return;
  folderOfSession(session.id).writeLine(PROMPT_FILE, prompt);
  await closeCalls(session.id);
  (await import("../undo/end-call.ts")).checkpointAtTurnEdge(session, config, "start");
}

export async function checkpointTurnEnd(session: Session, config: Config): Promise<void> {
  await closeCalls(session.id);
  if (config.undo) (await import("../undo/end-call.ts")).checkpointAtTurnEdge(session, config, "end");
}

/** Ends the session's calls whose end the host has not reported. */
export async function closeCalls(session: string): Promise<void> {
  if (hasOpenCall(session))
    await (await import("../undo/end-call.ts")).abandonCalls(session, configOrDefaults().undoLimit);
}
