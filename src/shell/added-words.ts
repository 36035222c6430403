import { dirname } from "node:path";
import { readPending } from "../adapter/tools/pending-calls.ts";
import { existingDirectory } from "../session/directory.ts";
import { bareMove, relayMove } from "../session/move/relay.ts";
import { stateDirectory } from "../session/store/locations.ts";
import { ENTRIES } from "../system/entries.ts";
import { CdshError } from "../system/errors.ts";
import { replaceProcess } from "../system/replace-process.ts";
import { exitWith, refuse } from "../system/stdio.ts";

/** Runs one of the calls of cdsh that a hook adds to a command, for a host whose shell cannot be replaced. */
export function runAddedWords([flag, ...args]: string[]): never {
  if (flag === ENTRIES.reportMove) return reportDirectory(args);
  try {
    if (flag === ENTRIES.encodedCommand)
      return replaceProcess(process.execPath, [process.argv0, ...args.map(decodeURIComponent)], {
        CDSH_FOLLOW: "never",
      });
    return runPendingCommand(args[0] ?? "", args[1]);
  } catch (error) {
    return refuse(error);
  }
}

/**
 * Runs the command that the hook has stored under `token`. The host may not pass on the variables that name the state
 * directory, so that is given as an argument, or found from the link that was called, which usually lies in it.
 */
function runPendingCommand(token: string, givenState?: string): never {
  const state = givenState ?? (process.argv0.includes("/") ? dirname(dirname(process.argv0)) : stateDirectory());
  process.env.CDSH_HOME = state;
  const command = /^\w+$/.test(token) ? readPending(token)?.command : undefined;
  if (!command)
    throw new CdshError(
      "what cdsh's hook kept of this command cannot be read from here.\nAsk the user to run `cdsh doctor`.",
    );
  const { session, workdir, text, secret } = command;
  const argv = [process.argv0, "--session", session, "--workdir", workdir, "-c", text];
  return replaceProcess(process.execPath, argv, { CDSH_HOME: state, CDSH_RELAY: secret });
}

/** Run by a host's own shell after a `cd`, inside the sandbox. No state is read or written: the hook saves the move. */
function reportDirectory([secret = ""]: string[]): never {
  try {
    // This prints the move for the hook to read. If the line is lost, the hook tells the model that the session stays.
    relayMove(secret, bareMove(existingDirectory(".")));
  } catch (error) {
    exitWith(error);
  }
  process.exit(0);
}
