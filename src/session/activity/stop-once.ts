import { debug } from "../../system/debug.ts";
import { swallow } from "../../system/errors.ts";
import { parseObject } from "../../system/json.ts";
import { MINUTE_MS } from "../../system/time.ts";
import { hashedName } from "../store/locations.ts";
import { folderOfSession, type StateFolder } from "../store/state-folder.ts";

// A risky call is stopped once with a warning, and runs when the agent repeats it. This remembers the stops.

const REMEMBERED_MS = 30 * MINUTE_MS;

export const SAME_CALL_RUNS = "If this is meant, the same call again will run.";

interface Stop {
  callId: string;
  facts: string[];
}

/**
 * Returns `stopped` the first time that a session makes the call that `key` stands for, and `insisted` when it repeats
 * the call and the warning has no new `facts`. A plugin may send one call twice, which `callId` tells from a repeat by
 * the model. Returns `unremembered` if the stop cannot be stored: the call must then run, or it would be stopped
 * forever.
 */
export function stopOnce(
  session: string,
  key: string,
  callId = "",
  facts: string[] = [],
): "stopped" | "insisted" | "unremembered" {
  const stops = stopsOf(session);
  const name = hashedName(key);
  // If the stop cannot be written, an empty file stands for it: a full disk has room for one in a folder that exists.
  const sessionFolder = folderOfSession(session);
  const fallbackName = `stopped-${name}`;
  if (sessionFolder.modifiedAt(fallbackName) !== null) {
    sessionFolder.remove(fallbackName);
    return "insisted";
  }
  try {
    const isRecent = Date.now() - (stops.modifiedAt(name) ?? 0) <= REMEMBERED_MS;
    const last = isRecent ? (parseObject(stops.read(name) ?? "") as Stop | null) : null;
    const told = new Set(Array.isArray(last?.facts) ? last.facts : []);
    if (last === null || !facts.every((fact) => told.has(fact))) {
      stops.write(name, JSON.stringify({ callId, facts }));
      return "stopped";
    }
    if (callId !== "" && last.callId === callId) return "stopped";
    stops.remove(name);
    debug?.("stop", "the call was stopped before, so this repeat runs");
    return "insisted";
  } catch (error) {
    swallow(error);
    return sessionFolder.touch(fallbackName) ? "stopped" : "unremembered";
  }
}

/** Forgets a stop once the call has run with no cause for one, so that the old stop lets no later call through. */
export function forgetStop(session: string, key: string): void {
  stopsOf(session).remove(hashedName(key));
}

function stopsOf(session: string): StateFolder {
  return folderOfSession(session, "stops");
}
