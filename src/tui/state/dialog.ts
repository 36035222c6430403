import type { RelocationPlan } from "../../relocate/plan.ts";
import type { Progress } from "../../relocate/stage.ts";
import type { Key } from "../keys.ts";

// The dialog in which the user approves a relocation, as a pure reducer.

export interface DialogResult {
  kind: "relocated" | "queued" | "failed";
  text: string;
}

export interface Dialog {
  /** Only `asking` accepts a yes, so a key typed ahead cannot approve. */
  phase: "planning" | "asking" | "relocating" | "cancelling" | "ended";
  session: string;
  target: string;
  /** The agent's request that this answers; null when the relocation is the user's own idea. */
  requestId: string | null;
  plan?: RelocationPlan;
  progress?: Progress;
  result?: DialogResult;
}

export type DialogEvent =
  | { type: "key"; key: Key }
  | { type: "planned"; plan: RelocationPlan }
  /** Reports the request that is stored for the session now, which may differ from the one on screen. */
  | { type: "request"; requestId: string | null }
  | { type: "progress"; progress: Progress }
  | { type: "ended"; result: DialogResult };

/** An answer carries the plan that was on the screen, and is valid only for that plan. */
export type DialogEffect = { type: "approve" | "decline"; plan: RelocationPlan } | { type: "exit"; choice: null };

/** A null dialog is closed. */
export type DialogTransition = [dialog: Dialog | null, effect?: DialogEffect];

const REQUEST_CHANGED = "The request has changed or been withdrawn since it was shown, so nothing was done.";

export function reduceDialog(dialog: Dialog, event: DialogEvent): DialogTransition {
  const { phase } = dialog;
  switch (event.type) {
    case "key":
      return onKey(dialog, event.key);
    case "planned":
      return [phase === "planning" ? withPlan(dialog, event.plan) : dialog];
    case "request": {
      const isAnsweringRequest = dialog.requestId !== null && (phase === "planning" || phase === "asking");
      const isOutdated = isAnsweringRequest && event.requestId !== dialog.requestId;
      return [isOutdated ? withFailure(dialog, REQUEST_CHANGED) : dialog];
    }
    case "progress":
      return [{ ...dialog, progress: event.progress }];
    case "ended":
      return [phase === "ended" ? dialog : { ...dialog, phase: "ended", result: event.result }];
  }
}

function withPlan(dialog: Dialog, plan: RelocationPlan): Dialog {
  if (plan.id !== dialog.session || plan.requestId !== dialog.requestId) return withFailure(dialog, REQUEST_CHANGED);
  const shown: Dialog = { ...dialog, phase: "asking", target: plan.to, plan };
  return plan.obstacle?.kind === "refused" ? withFailure(shown, plan.obstacle.reason) : shown;
}

function withFailure(dialog: Dialog, text: string): Dialog {
  return { ...dialog, phase: "ended", result: { kind: "failed", text } };
}

function onKey(dialog: Dialog, key: Key): DialogTransition {
  const { phase, plan } = dialog;
  if ("action" in key) {
    const isLeaving = key.action === "quit" || key.action === "back";
    if (phase === "relocating" || phase === "cancelling")
      return [isLeaving ? { ...dialog, phase: "cancelling" } : dialog];
    if (key.action === "quit") return [null, { type: "exit", choice: null }];
    return [isLeaving || key.action === "accept" ? null : dialog];
  }
  const letter = key.typed ? key.text.toLowerCase() : "";
  // The user can also decline a request that was refused, in order to clear it.
  if (plan && letter === "n" && (phase === "asking" || isRefusedRequest(dialog)))
    return [null, { type: "decline", plan }];
  if (plan && letter === "y" && phase === "asking")
    return [
      { ...dialog, phase: "relocating" },
      { type: "approve", plan },
    ];
  return [dialog];
}

export function isRefusedRequest({ plan, requestId }: Dialog): boolean {
  return requestId !== null && plan?.obstacle?.kind === "refused";
}
