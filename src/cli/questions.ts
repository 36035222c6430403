import { createInterface } from "node:readline/promises";
import { isatty } from "node:tty";
import { CdshError, EXIT } from "../system/errors.ts";

export const NO_TERMINAL = "there is no terminal to ask on.\nSee the plan with --dry-run, and agree to it with --yes.";

export function canAsk(): boolean {
  return isatty(0) && isatty(2);
}

/** Asks on a plain line, which may follow a text longer than the screen. Ctrl-C and Ctrl-D cancel the command. */
export async function answerTo(question: string): Promise<string> {
  if (!canAsk()) throw new CdshError(NO_TERMINAL);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(question).catch(() => null);
  terminal.close();
  if (answer === null) throw new CdshError("", EXIT.cancelled);
  return answer.trim();
}

/** On a no, which is the default, ends the command with `message`. */
export async function confirmOrCancel(question: string, message = ""): Promise<void> {
  const answer = await answerTo(`${question} [y/N] `);
  if (!/^y(es)?$/i.test(answer)) throw new CdshError(message, EXIT.cancelled);
}
