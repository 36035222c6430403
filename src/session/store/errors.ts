import { lstatSync } from "node:fs";
import { attempt, CdshError, errorCode, errorMessage, isSystemError, swallow } from "../../system/errors.ts";
import { isWithin } from "../../system/paths.ts";
import { printable, suggestedWord } from "../../system/text.ts";
import { stateDirectory } from "./locations.ts";

// Errors from a state directory that is read-only, full or another user's.

/** The system would not let cdsh keep its state. */
class UnusableState extends CdshError {
  readonly code: string | undefined;

  constructor(failure: NodeJS.ErrnoException) {
    super(
      `the state directory ${printable(stateDirectory())} cannot be used: ${errorMessage(failure)}.\n${remedyFor(failure)}`,
    );
    this.code = failure.code;
  }
}

/** Runs work on the state directory, and puts the system's refusal into words. */
export function withStateErrors<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw isSystemError(error) ? new UnusableState(error) : error;
  }
}

/** Words an error of work that writes only state. An error with no path, as from a write, is blamed on the state. */
export function describeStateError(error: unknown): string {
  const isOfState = isSystemError(error) && isWithin(error.path ?? stateDirectory(), stateDirectory());
  return errorMessage(isOfState ? new UnusableState(error) : error).replace(/\.?$/, ".");
}

/** Runs work that a call can do without. Returns undefined if state cannot be written, so that the call goes on. */
export function ifWritable<Result>(work: () => Result): Result | undefined {
  try {
    return withStateErrors(work);
  } catch (error) {
    if (!(error instanceof UnusableState)) throw error;
    swallow(error);
    return undefined;
  }
}

export function remedyFor(failure: NodeJS.ErrnoException): string {
  const code = errorCode(failure);
  if (code === "ENOSPC" || code === "EDQUOT") return "Free some space there, or set CDSH_HOME to another disk.";
  if (code === "EFBIG") return "Try again in a command that does not set `ulimit -f`.";
  return code === "EACCES" && isAnotherUsers(failure.path)
    ? `Part of it belongs to another user: run \`sudo chown -R ${process.geteuid?.()} ${suggestedWord(stateDirectory())}\`.`
    : "Make it a directory that you can write, or set CDSH_HOME to one.";
}

/** Whether another user owns a path in the state directory, judged by its innermost part that can be seen. */
function isAnotherUsers(path: string = ""): boolean {
  if (!isWithin(path, stateDirectory())) return false;
  const stats = attempt(() => lstatSync(path));
  return stats ? stats.uid !== process.geteuid?.() : isAnotherUsers(path.slice(0, path.lastIndexOf("/")));
}
