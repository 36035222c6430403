import { CdshError, EXIT, errorMessage } from "../system/errors.ts";
import { exitWith } from "../system/stdio.ts";

/** Ends a call whose command has not run. */
export function refuse(error: unknown): never {
  if (error instanceof CdshError && error.exitCode !== EXIT.failed) exitWith(error);
  exitWith(`not run: ${errorMessage(error)}`, EXIT.refused);
}
