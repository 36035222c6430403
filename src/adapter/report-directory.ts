import { existingDirectory } from "../session/directory.ts";
import { bareMove, relayMove } from "../session/relay.ts";
import { exitWith } from "../system/output.ts";

/** Run by a host's own shell after a `cd`, inside the sandbox. It reads and writes no state: the hook saves the move. */
export function reportDirectory([secret = ""]: string[]): never {
  try {
    // Where the line cannot get out, the hook tells the model that the session stays.
    relayMove(secret, bareMove(existingDirectory(".")));
  } catch (error) {
    exitWith(error);
  }
  process.exit(0);
}
