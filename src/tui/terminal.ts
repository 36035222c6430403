import { openSync } from "node:fs";
import { isatty, ReadStream, WriteStream } from "node:tty";
import { attempt } from "../system/errors.ts";

export interface Terminal {
  input: ReadStream;
  output: WriteStream;
  descriptor: number;
}

/** The terminal itself, so that stdout stays free for the result. Null when nobody sits at one. */
export function openTerminal(): Terminal | null {
  // An agent's command can reach its host's terminal too, but has none of its own streams on it.
  if (![0, 1, 2].some(isatty) || process.env.TERM === "dumb") return null;
  return attempt(() => {
    const descriptor = openSync("/dev/tty", "w");
    // macOS cannot poll /dev/tty, so standard input is the better source when it is the terminal.
    const input = isatty(0) ? process.stdin : new ReadStream(openSync("/dev/tty", "r"));
    return { input, output: new WriteStream(descriptor), descriptor };
  });
}

/** Only the process's own streams follow the window's size by themselves. */
export function refreshSize({ output, descriptor }: Terminal): void {
  const { columns, rows } = new WriteStream(descriptor);
  Object.assign(output, { columns, rows });
}
