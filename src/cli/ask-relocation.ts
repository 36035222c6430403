import { createInterface } from "node:readline/promises";
import { isatty } from "node:tty";
import type { OnProgress, Outcome, RelocationPlan } from "../relocate/relocation.ts";
import { CdshError, EXIT } from "../system/errors.ts";
import { writeTo } from "../system/output.ts";

const NO_TERMINAL = "there is no terminal to ask on.\nSee the plan with --dry-run, and agree to it with --yes.";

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

/** A plain question, for a list that may be longer than the screen. Null for anything but a yes or a no. */
export async function ask(subject: string): Promise<"yes" | "no" | null> {
  if (!isatty(0) || !isatty(2)) throw new CdshError(NO_TERMINAL);
  writeTo(2, `${subject}\n\n`);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question("Move? [y/N] ").catch(() => "");
  terminal.close();
  return /^y(es)?$/i.test(answer.trim()) ? "yes" : /^no?$/i.test(answer.trim()) ? "no" : null;
}
