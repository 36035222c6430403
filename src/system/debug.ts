import { appendFileSync } from "node:fs";
import { resolve } from "node:path";
import { printable } from "./text.ts";

/** The file that `CDSH_DEBUG` names. Absolute, since cdsh changes directory. */
export const DEBUG_FILE: string | undefined = process.env.CDSH_DEBUG ? resolve(process.env.CDSH_DEBUG) : undefined;

type Log = (topic: string, text: string) => void;

/**
 * Appends one line to the debug log. Call it as `debug?.(…)`: with no log, the text is then not even built.
 * The text must hold no variable's value and no command's text, as either can be a secret.
 */
export const debug: Log | undefined = DEBUG_FILE === undefined ? undefined : logTo(DEBUG_FILE);

function logTo(file: string): Log {
  return (topic, text) => {
    try {
      appendFileSync(file, `${new Date().toISOString()} ${process.pid} ${topic}: ${printable(text)}\n`, {
        mode: 0o600,
      });
    } catch {
      // A sandbox or a guard may deny the log, and the call must run as it would without one.
    }
  };
}
