import { debug } from "./debug.ts";
import { CdshError, EXIT, errorMessage, succeeds, systemError } from "./errors.ts";
import { readToEnd } from "./files.ts";
import { type JsonObject, parseObject } from "./json.ts";
import { EAGAIN, EINTR, errno, libc } from "./libc.ts";
import { printable } from "./text.ts";

const EPIPE = 32;

/** Prints a result on stdout, with a newline. */
export function print(line: string): void {
  writeTo(1, `${line}\n`);
}

/** Prints a message for people on stderr. Pass names through `printable` first. */
export function tell(message: string): void {
  debug?.("message", message);
  // With stderr broken there is nowhere left to report.
  succeeds(() => writeTo(2, `cdsh: ${message.split("\n").map(printable).join("\n")}\n`));
}

/** Writes straight to the descriptor, since touching `process.stdout` can leave a shared pipe non-blocking. */
export function writeTo(descriptor: number, text: string | Buffer): void {
  let rest = Buffer.from(text);
  while (rest.length > 0) {
    const count = Number(libc.write(descriptor, rest, rest.length));
    const failure = count < 0 ? errno() : 0;
    if (failure === 0) rest = rest.subarray(count);
    else if (failure === EPIPE) return;
    else if (failure === EAGAIN || failure === EINTR) Bun.sleepSync(1);
    else throw systemError(descriptor === 1 ? "standard output" : `descriptor ${descriptor}`, failure);
  }
}

/** Ends the process with a message and no stack trace. */
export function exitWith(error: unknown, exitCode?: number): never {
  if (errorMessage(error) !== "") tell(errorMessage(error));
  process.exit(exitCode ?? (error instanceof CdshError ? error.exitCode : EXIT.failed));
}

const STDIN_LIMIT = 64 << 20;

/** The JSON object on standard input. `what` names it in the error. */
export function readJsonInput(what: string): JsonObject {
  const value = parseObject(new TextDecoder().decode(readToEnd(0, "standard input", STDIN_LIMIT)));
  if (value === null) throw new CdshError(`expected ${what} as one JSON object on standard input`, EXIT.usage);
  return value;
}

/** Ends a call whose command has not run. */
export function refuse(error: unknown): never {
  if (error instanceof CdshError && error.exitCode !== EXIT.failed) exitWith(error);
  exitWith(`not run: ${errorMessage(error)}`, EXIT.refused);
}
