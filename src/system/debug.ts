import { appendFileSync } from "node:fs";
import { resolve } from "node:path";
import { printable } from "./text.ts";

/** The file that `CDSH_DEBUG` names. Absolute, since cdsh changes directory. */
export const DEBUG_FILE: string | undefined = process.env.CDSH_DEBUG ? resolve(process.env.CDSH_DEBUG) : undefined;

/** A shorter value, such as `1` or `main`, would match by chance. */
const MIN_SECRET_LENGTH = 6;

type Log = (topic: string, text: string) => void;

/**
 * Appends one line to the debug log. Call it as `debug?.(…)`: with no log, the text is then not even built.
 * The text must hold no variable's value and no command's text, as either can be a secret.
 */
export const debug: Log | undefined = DEBUG_FILE === undefined ? undefined : logTo(DEBUG_FILE);

function logTo(file: string): Log {
  return (topic, text) => {
    try {
      appendFileSync(file, `${new Date().toISOString()} ${process.pid} ${topic}: ${printable(redacted(text))}\n`, {
        mode: 0o600,
      });
    } catch {
      // A sandbox or a guard may deny the log, and the call must run as it would without one.
    }
  };
}

/**
 * Hides credentials in URLs and the value in `NAME=value`, and replaces each environment variable's value with `$NAME`,
 * unless it is a path. Messages and git's arguments can quote any of these.
 */
function redacted(text: string): string {
  let rest = text.replace(/(?<=:\/\/)[^\s/]+(?=@)/g, "…").replace(/(?<=\b[A-Za-z_][\w.]*=)("[^"]*"|'[^']*'|\S+)/g, "…");
  for (const [name, value = ""] of Object.entries(process.env))
    if (value.length >= MIN_SECRET_LENGTH && !value.startsWith("/")) rest = rest.replaceAll(value, () => `$${name}`);
  return rest;
}
