import { debug } from "../system/debug.ts";
import { swallow } from "../system/errors.ts";
import { parseObject } from "../system/json.ts";
import { MINUTE_MS } from "../system/time.ts";
import { hashedName } from "./locations.ts";
import { folderOfSession, type StateFolder } from "./state-folder.ts";

// A risky call is stopped once with a warning, and runs when the agent repeats it. This remembers the stops.

const REMEMBERED_MS = 30 * MINUTE_MS;

export const SAME_CALL_RUNS = "If this is meant, the same call again will run.";

interface Stop {
  callId: string;
  facts: string[];
}

/**
 * `stopped` the first time that a session makes the call that `key` stands for, and `insisted` when it repeats it and
 * meets no new fact. A plugin may send one call twice, which `callId` tells from a repeat by the model. A stop that
 * cannot be remembered would be for good, so there is none then.
 */
export function stopOnce(
  session: string,
  key: string,
  callId = "",
  facts: string[] = [],
): "stopped" | "insisted" | "unremembered" {
  const marks = marksOf(session);
  const mark = hashedName(key);
  // A full disk still has room for an empty file in a folder that exists.
  const own = folderOfSession(session);
  const bareMark = `stopped-${mark}`;
  if (own.modifiedAt(bareMark) !== null) {
    own.remove(bareMark);
    return "insisted";
  }
  try {
    const isRecent = Date.now() - (marks.modifiedAt(mark) ?? 0) <= REMEMBERED_MS;
    const last = isRecent ? (parseObject(marks.read(mark) ?? "") as Stop | null) : null;
    const told = new Set(Array.isArray(last?.facts) ? last.facts : []);
    if (last === null || !facts.every((fact) => told.has(fact))) {
      marks.write(mark, JSON.stringify({ callId, facts }));
      return "stopped";
    }
    if (callId !== "" && last.callId === callId) return "stopped";
    marks.remove(mark);
    debug?.("stop", "the call was stopped before, so this repeat runs");
    return "insisted";
  } catch (error) {
    swallow(error);
    return own.touch(bareMark) ? "stopped" : "unremembered";
  }
}

/** The call has run without cause for a stop, so an earlier stop excuses nothing later. */
export function forgetStop(session: string, key: string): void {
  marksOf(session).remove(hashedName(key));
}

function marksOf(session: string): StateFolder {
  return folderOfSession(session, "stops");
}
