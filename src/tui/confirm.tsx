import { decline, type Outcome, type RelocationPlan } from "../relocate/relocation.ts";
import { type Dialog, type DialogEvent, reduceDialog } from "./dialog.ts";
import { carryOut, type Move } from "./moving.ts";
import { Screen } from "./screen.tsx";
import type { Terminal } from "./terminal.ts";
import { displayedHome } from "./text.ts";
import { DialogView } from "./views/dialog.tsx";

/** Turns of the event loop in which to read, and so discard, what was typed before the question. */
const TYPE_AHEAD_TURNS = 4;

/** The dialog on its own. Null when the user did not approve. */
export async function confirm(terminal: Terminal, plan: RelocationPlan, move: Move): Promise<Outcome | null> {
  const ending = Promise.withResolvers<Outcome | null>();
  const home = displayedHome();
  let dialog: Dialog | null = { phase: "planning", session: plan.id, target: plan.to, requestId: plan.requestId };
  const screen = new Screen(terminal, {
    extent: "any",
    onKey: (key) => dispatch({ type: "key", key }),
    onResize: draw,
  });

  function draw(): void {
    screen.draw(dialog?.plan && <DialogView dialog={dialog} size={screen.largestSize} home={home} />);
  }

  function dispatch(event: DialogEvent): void {
    if (dialog === null) return;
    const [next, effect] = reduceDialog(dialog, event);
    dialog = next;
    draw();
    if (effect?.type === "approve") ending.resolve(carryOut(move, screen, { current: () => dialog, dispatch }));
    else if (effect?.type === "decline") ending.resolve(Promise.try(decline, effect.plan).then(() => null));
    else if (next === null) ending.resolve(null);
  }

  try {
    draw();
    for (let turn = 0; turn < TYPE_AHEAD_TURNS; turn++) await Bun.sleep(5);
    dispatch({ type: "planned", plan });
    return await ending.promise;
  } finally {
    dialog = null;
    screen.close();
  }
}
