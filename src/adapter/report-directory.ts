import { existingDirectory } from "../session/directory.ts";
import { relayMove, UNMOVED } from "../session/relay.ts";
import { exitWith } from "../system/output.ts";

/** Run by Codex's shell after a `cd`, inside the sandbox. It reads and writes no state: the hook saves the move. */
export function reportDirectory([secret = "", revision, start]: string[]): never {
  try {
    const to = { directory: existingDirectory("."), checkout: null };
    const call = { id: to.directory === start ? UNMOVED : "", revision: Number(revision) };
    // Where the line cannot get out, the hook tells the model that the session stays.
    relayMove(secret, { id: "", to, defaultDirectory: null, call, relocate: null });
  } catch (error) {
    exitWith(error);
  }
  process.exit(0);
}
