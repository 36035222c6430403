import { existingDirectory } from "../session/directory.ts";
import { relayMove } from "../session/relay.ts";
import { exitWith } from "../system/output.ts";

/** Run by a host's own shell after a `cd`, inside the sandbox. It reads and writes no state: the hook saves the move. */
export function reportDirectory([secret = ""]: string[]): never {
  try {
    const to = { directory: existingDirectory("."), checkout: null };
    // Where the line cannot get out, the hook tells the model that the session stays.
    relayMove(secret, { id: "", to, defaultDirectory: null, call: null, relocate: null });
  } catch (error) {
    exitWith(error);
  }
  process.exit(0);
}
