import { hashedName } from "../../session/store/locations.ts";
import { stateFolder } from "../../session/store/state-folder.ts";
import type { JsonObject } from "../../system/json.ts";
import type { CallContext } from "../contract.ts";

// Where a hook cannot add the session's id to a call of cdsh's MCP tools, it leaves the id in a file for the server.

const callers = stateFolder("mcpCallers");

export function recordCaller({ event, call, session }: CallContext): void {
  callers.write(callName(event.hostProcess(), call.input), session.id);
}

/** For cdsh's MCP server, a child of the same host: the session whose call this is, as the hook has just recorded. */
export function recordedCaller(input: JsonObject): string | undefined {
  const name = callName(process.ppid, input);
  const id = callers.read(name);
  callers.remove(name);
  return id ?? undefined;
}

function callName(hostProcess: number | null, input: JsonObject): string {
  const fields = ["path", "worktree", "paths"].map((name) => input[name]);
  return hashedName(JSON.stringify([hostProcess, fields]));
}
