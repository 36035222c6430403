import { staysLine } from "../../call/follow.ts";
import { moveRemarks } from "../../call/move.ts";
import { toolNamed } from "../../call/tool-call.ts";
import { predictedDenial, showsRefusal } from "../../guard/check.ts";
import { guardInForce } from "../../guard/fence.ts";
import { readCommand } from "../../script/command.ts";
import { toBytes } from "../../system/text.ts";
import { hasOpenCall } from "../../undo/store/layout.ts";
import type { Note } from "../../undo/timeline/request.ts";
import type { CallContext } from "../contract.ts";
import { adapterState, saveState } from "../conversation/state.ts";
import type { FinishedCall } from "../event.ts";
import { hostCallOf } from "./pending-calls.ts";
import type { RelayedMoves } from "./relayed-moves.ts";

// The lines that follow a call's result, besides the notice that tells the model where it works.

interface EndedCall extends CallContext {
  event: FinishedCall;
  /** The session's directory before the call. */
  startedIn: string;
  relayed: RelayedMoves | null;
  /** The notice that goes with the result. */
  notice: string[];
}

export async function remarksAfter(ended: EndedCall): Promise<{ forModel: string[]; forUser: string[] }> {
  const { remark, unfollowedCd } = adapterState(ended.session);
  if (remark || unfollowedCd !== undefined) saveState(ended.session, { remark: undefined, unfollowedCd: undefined });
  const undoNotes = await endUndoCall(ended);
  const lines = [
    moveLine(ended, unfollowedCd),
    remark,
    ...undoNotes.map(({ text }) => text),
    ...(await warningsAfterMove(ended)),
    await guardHint(ended),
  ];
  return {
    forModel: lines.filter(Boolean).map((line) => `cdsh: ${line}`),
    forUser: undoNotes.filter(({ isLoss }) => isLoss).map(({ text }) => text),
  };
}

async function endUndoCall({ session, call, config }: EndedCall): Promise<Note[]> {
  if (!hasOpenCall(session.id)) return [];
  return (await import("../../undo/end-call.ts")).endCall(session.id, hostCallOf(session.id, call), config.undoLimit);
}

/** Says whether the command's `cd` moved the session. Null if the notice says so, or there is nothing to say. */
function moveLine(ended: EndedCall, unfollowedCd: number | undefined): string | null {
  const { adapter, session, relayed, notice } = ended;
  if (relayed) return relayed.isSaved && notice.length > 0 ? null : relayed.remark;
  // A shell that is not cdsh saves no `cd`.
  const fault = unfollowedCd === session.record.revision ? adapter.shellFault?.() : null;
  return fault ? `${staysLine(ended)}: ${fault.replace("\n", " ")} The cd tool does move it.` : null;
}

async function warningsAfterMove(ended: EndedCall): Promise<string[]> {
  const { adapter, call, session, config, directory, startedIn, relayed } = ended;
  const hasMoved =
    toolNamed(adapter.tools, call.tool)?.kind === "shell" && directory !== null && directory !== startedIn;
  // A move that cdsh's shell has announced came with its warnings already.
  return hasMoved && !relayed?.isAnnounced ? moveRemarks({ record: session.record, directory }, config) : [];
}

/** Explains a denial by the guard, unless the shell has foreseen it and done so already. */
async function guardHint({ session, config, call, event, isGuarded, startedIn }: EndedCall): Promise<string | null> {
  const guard = isGuarded && showsRefusal(event.output) ? guardInForce(session, config) : null;
  if (guard === null) return null;
  const effects = (await readCommand(toBytes(String(call.input.command ?? "")))).effectsFrom(startedIn);
  if (predictedDenial(session, effects)) return null;
  return (await import("../../guard/denial-hint.ts")).denialHint(guard, event.output, startedIn, effects);
}
