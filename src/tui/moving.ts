import type { OnProgress, Outcome } from "../relocate/relocation.ts";
import { CdshError, EXIT } from "../system/errors.ts";
import type { Dialog, DialogEvent } from "./dialog.ts";
import type { Screen } from "./screen.tsx";

export type Move = (onProgress: OnProgress) => Promise<Outcome>;

export interface DialogHandle {
  current(): Dialog | null;
  dispatch(event: DialogEvent): void;
}

/** Shows a move's progress. A key or a signal cancels it while it copies, and waits for it after that. */
export function carryOut(move: Move, screen: Screen, dialog: DialogHandle): Promise<Outcome> {
  return screen.uninterrupted(() =>
    move((progress) => {
      if (screen.isInterrupted || dialog.current()?.phase === "cancelling") {
        throw new CdshError("cancelled; nothing was moved", EXIT.cancelled);
      }
      dialog.dispatch({ type: "progress", progress });
    }),
  );
}
