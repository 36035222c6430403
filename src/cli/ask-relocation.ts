import type { OnProgress, Outcome, RelocationPlan } from "../relocate/relocation.ts";
import { CdshError, EXIT } from "../system/errors.ts";
import { NO_TERMINAL } from "./questions.ts";

/** Shows the plan, and calls `move` on a yes. Throws with `EXIT.cancelled` otherwise; a no also clears the request. */
export async function askRelocation(
  plan: RelocationPlan,
  move: (onProgress: OnProgress) => Promise<Outcome>,
): Promise<Outcome> {
  const terminal = (await import("../tui/terminal.ts")).openTerminal();
  if (terminal === null) throw new CdshError(NO_TERMINAL);
  const outcome = await (await import("../tui/confirm.tsx")).confirm(terminal, plan, move);
  if (outcome === null) throw new CdshError("", EXIT.cancelled);
  return outcome;
}
