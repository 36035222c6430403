import { openSync } from "node:fs";
import { isatty, ReadStream, WriteStream } from "node:tty";
import { attempt } from "../system/errors.ts";

export interface Terminal {
  input: ReadStream;
  output: WriteStream;
  descriptor: number;
}

/** Opens the terminal device, so that stdout stays free for the result. Null if no user is at a terminal. */
export function openTerminal(): Terminal | null {
  // An agent's command could open its host's terminal too, but none of that command's standard streams is a terminal.
  if (![0, 1, 2].some(isatty) || process.env.TERM === "dumb") return null;
  return attempt(() => {
    const descriptor = openSync("/dev/tty", "w");
    // macOS cannot poll /dev/tty, so standard input is the better source when it is the terminal.
    const input = isatty(0) ? process.stdin : new ReadStream(openSync("/dev/tty", "r"));
    return { input, output: new WriteStream(descriptor), descriptor };
  });
}

/** Reads the window's size again. The runtime keeps it current only for the process's standard streams. */
export function refreshSize({ output, descriptor }: Terminal): void {
  const { columns, rows } = new WriteStream(descriptor);
  Object.assign(output, { columns, rows });
}
