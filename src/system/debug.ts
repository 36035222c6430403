import { closeSync, constants, openSync, writeSync } from "node:fs";
import { resolve } from "node:path";
import { printable } from "./text.ts";

/** The file that `CDSH_DEBUG` names. Absolute, since cdsh changes directory. */
export const DEBUG_FILE: string | undefined = fileNamedBy(process.env.CDSH_DEBUG);

/** A shorter variable value, such as `1` or `main`, would match by chance, and is not redacted. */
const MIN_SECRET_LENGTH = 6;

/** The two forms in which messages quote a command: see `quotedCommand`. */
const CODE_SPAN = /`` (.*) ``|`([^`]*)`/g;

type Log = (topic: string, text: string) => void;

/**
 * Appends one line to the debug log. Call it as `debug?.(…)`: with no log, the text is then not even built.
 * The text must hold no variable's value and no command's text, as either can be a secret.
 */
export const debug: Log | undefined = DEBUG_FILE === undefined ? undefined : logTo(DEBUG_FILE);

/** People also set the variable as a switch, and would then find a file named `1` in each project. */
function fileNamedBy(setting = ""): string | undefined {
  if (["", "0", "false"].includes(setting)) return undefined;
  return resolve(["1", "true"].includes(setting) ? `${process.env.HOME ?? ""}/cdsh-debug.log` : setting);
}

function logTo(file: string): Log {
  // A pipe with no reader would otherwise block the call.
  const flags = constants.O_WRONLY | constants.O_CREAT | constants.O_APPEND | constants.O_NONBLOCK;
  return (topic, text) => {
    try {
      const descriptor = openSync(file, flags, 0o600);
      try {
        writeSync(descriptor, `${new Date().toISOString()} ${process.pid} ${topic}: ${printable(redacted(text))}\n`);
      } finally {
        closeSync(descriptor);
      }
    } catch {
      // A sandbox or a guard may deny the log, and the call must run as it would without one.
    }
  };
}

/**
 * Hides what messages and git's arguments can quote: a command's arguments, credentials in URLs, the value in
 * `NAME=value`, and each environment variable's value that is no path.
 */
function redacted(text: string): string {
  let rest = text
    .replace(CODE_SPAN, (span, doubled?: string, single = "") => withoutArguments(doubled ?? single) ?? span)
    .replace(/(?<=:\/\/)[^\s/]+(?=@)/g, "…")
    .replace(/(?<=\b[A-Za-z_][\w.]*=)("[^"]*"|'[^']*'|\S+)/g, "…");
  for (const [name, value = ""] of Object.entries(process.env))
    if (value.length >= MIN_SECRET_LENGTH && !value.startsWith("/")) rest = rest.replaceAll(value, () => `$${name}`);
  return rest;
}

function withoutArguments(command: string): string | undefined {
  const program = /^[\w./-]*/.exec(command)?.[0];
  return program === command ? undefined : `\`${program} …\``;
}
