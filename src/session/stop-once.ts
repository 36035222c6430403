import { hashedName } from "./locations.ts";
import { folderOfSession } from "./state-folder.ts";

const REMEMBERED_MS = 30 * 60_000;

export const SAME_CALL_RUNS = "If this is meant, the same call again will run.";

/**
 * True the first time that a session makes the call that `key` stands for, and false when it insists. A plugin may send
 * one call twice, which `callId` tells from a repeat by the model. A stop that cannot be remembered would be for good,
 * so there is none then.
 */
export function isStoppedNow(session: string, key: string, callId = ""): boolean {
  const [marks, mark] = [folderOfSession(session, "stops"), hashedName(key)];
  try {
    if (Date.now() - (marks.modifiedAt(mark) ?? 0) > REMEMBERED_MS) {
      marks.write(mark, callId);
      return true;
    }
    if (callId !== "" && marks.read(mark) === callId) return true;
    marks.remove(mark);
  } catch {
    // See above.
  }
  return false;
}
