import { resolve } from "node:path";
import { type Tool, writtenPaths } from "../../call/tool-call.ts";
import { sessionPosition } from "../../session/directory.ts";
import { hashedName } from "../../session/locations.ts";
import { StateFolder } from "../../session/state-folder.ts";
import { CdshError } from "../../system/errors.ts";
import type { JsonObject } from "../../system/json.ts";
import { isWithin } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";
import type { CallContext } from "../contract.ts";
import { openingSentence } from "../notice/text.ts";

// For a host that ignores a hook's rewrite.

const callers = new StateFolder("callers", 1);

/** Throws unless the call is right as it is. */
export function requireUnchanged(context: CallContext, tool: Tool, changes: JsonObject = {}): void {
  const { adapter, event, call, session, directory, hostDirectory } = context;
  if (tool.kind === "own") {
    callers.write(callName(event.hostProcess(), call.input), session.id);
    return;
  }
  if (directory === hostDirectory) return;
  // Here an absolute path stands for a relative one, and a write would make the folder that has gone anew.
  const isInside = (path: string): boolean => isWithin(path, sessionPosition(session.record, context.config).directory);
  if (directory === null && writtenPaths(tool, call.input).some(isInside)) context.base();
  const needed = tool.kind === "subagent" ? subagentChanges(context, tool) : changes;
  if (Object.keys(needed).length === 0) return;
  throw new CdshError(
    `${adapter.title} would resolve this call's paths against ${printable(hostDirectory)}.\n` +
      `Repeat it with ${printable(JSON.stringify(needed))}`,
  );
}

/** The host tells a subagent where it works only when it starts it in a worktree. */
function subagentChanges(
  { call, directory, hostDirectory }: CallContext,
  tool: Tool & { kind: "subagent" },
): JsonObject {
  const argument = (field = ""): string => String(call.input[field] ?? "");
  const workdir = argument(tool.workdir).trim();
  if (directory === null || workdir.startsWith("/")) return {};
  if (workdir !== "") return { [tool.workdir ?? ""]: resolve(directory, workdir) };
  if (argument(tool.isolation) !== "" || argument(tool.prompt).includes(directory)) return {};
  const sentence = openingSentence({ directory, workspace: hostDirectory });
  throw new CdshError(`a subagent is not told where it works.\nRepeat the call with this in its prompt: ${sentence}`);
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
