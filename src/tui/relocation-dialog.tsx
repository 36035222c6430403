import type { RelocationOutcome, RunRelocation } from "../relocate/engine.ts";
import type { RelocationPlan } from "../relocate/plan.ts";
import { decline } from "../relocate/relocation.ts";
import { readRecord } from "../session/store/store.ts";
import { CdshError, EXIT } from "../system/errors.ts";
import { Screen } from "./screen.tsx";
import { type Dialog, type DialogEvent, reduceDialog } from "./state/dialog.ts";
import type { Terminal } from "./terminal.ts";
import { displayedHome } from "./text.ts";
import { DialogView } from "./views/dialog.tsx";

/** The number of turns of the event loop in which to read, and so discard, what was typed before the question. */
const TYPE_AHEAD_TURNS = 4;

/** The relocation dialog on its own, for `cdsh relocate`. Null when the user did not approve. */
export async function confirm(
  terminal: Terminal,
  plan: RelocationPlan,
  run: RunRelocation,
): Promise<RelocationOutcome | null> {
  const outcome = Promise.withResolvers<RelocationOutcome | null>();
  const home = displayedHome();
  const title = readRecord(plan.id)?.adapter.title;
  let dialog: Dialog | null = { phase: "planning", session: plan.id, target: plan.to, requestId: plan.requestId };
  const screen = new Screen(terminal, {
    extent: "any",
    onKey: (key) => dispatch({ type: "key", key }),
    onResize: draw,
  });

  function draw(): void {
    screen.draw(dialog?.plan && <DialogView dialog={dialog} title={title} size={screen.dialogSize} home={home} />);
  }

  function dispatch(event: DialogEvent): void {
    if (dialog === null) return;
    const [next, effect] = reduceDialog(dialog, event);
    dialog = next;
    draw();
    if (effect?.type === "approve") outcome.resolve(runWithProgress(run, screen, { current: () => dialog, dispatch }));
    else if (effect?.type === "decline") outcome.resolve(Promise.try(decline, effect.plan).then(() => null));
    else if (next === null) outcome.resolve(null);
  }

  try {
    draw();
    for (let turn = 0; turn < TYPE_AHEAD_TURNS; turn++) await Bun.sleep(5);
    dispatch({ type: "planned", plan });
    return await outcome.promise;
  } finally {
    dialog = null;
    screen.close();
  }
}

interface DialogHandle {
  current(): Dialog | null;
  dispatch(event: DialogEvent): void;
}

/** Runs a relocation and shows its progress. A key or a signal can cancel it only while it is still copying. */
export function runWithProgress(run: RunRelocation, screen: Screen, dialog: DialogHandle): Promise<RelocationOutcome> {
  return screen.withSignalsHeld(() =>
    run((progress) => {
      if (screen.isInterrupted || dialog.current()?.phase === "cancelling") {
        throw new CdshError("cancelled; nothing was relocated", EXIT.cancelled);
      }
      dialog.dispatch({ type: "progress", progress });
    }),
  );
}
