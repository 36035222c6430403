import { resolve } from "node:path";
import type { HostEvent, ToolCall } from "../../adapter/event.ts";
import { optionalText } from "../../adapter/hook-format.ts";
import { type ToolTable, toolNamed } from "../../call/tool-call.ts";
import { findCheckout } from "../../checkout/checkout.ts";
import { ifWritable } from "../../session/store/errors.ts";
import { hashedName } from "../../session/store/locations.ts";
import { stateFolder } from "../../session/store/state-folder.ts";
import { CdshError } from "../../system/errors.ts";
import { namesIn, readText } from "../../system/files.ts";
import { isAbsolutePath, type JsonObject } from "../../system/json.ts";
import { realPath } from "../../system/native-files.ts";

// Qwen Code can start a subagent in a worktree, but its events always name the conversation's root. So the place is
// worked out from the call that asked for the subagent, or else from the subagent's own first call.

/** Keys: `launch CALL_OR_NAME` and `agent ID` hold a place; `taken PATH` says that a subagent has that worktree. */
const facts = stateFolder("hosts", "qwen");

/** A subagent's place is its worktree's path, or one of these. */
const WITH_PARENT = "with its parent";
const NOT_KNOWN = "not known";

const nameOf = ({ conversation }: HostEvent, key: string): string => hashedName(`${conversation}\0${key}`);
const readFact = (event: HostEvent, key: string): string | null => facts.read(nameOf(event, key));
const saveFact = (event: HostEvent, key: string, fact: string): unknown =>
  ifWritable(() => facts.write(nameOf(event, key), fact));

/**
 * Records the place that a call of the `agent` tool asks for, under the call's id and under the name that it gives.
 * A subagent's id ends in the call's id, and a teammate's starts with its name.
 */
export function noteLaunch(event: HostEvent, { input }: ToolCall, payload: JsonObject): void {
  const workdir = optionalText(input, "working_dir")?.trim();
  const placeWithoutWorkdir = optionalText(input, "isolation") ? NOT_KNOWN : WITH_PARENT;
  const place = workdir
    ? (realPath(resolve(event.ownRoot ?? event.workspace, workdir)) ?? NOT_KNOWN)
    : placeWithoutWorkdir;
  for (const key of [payload.tool_call_id, input.name]) if (key) saveFact(event, `launch ${key}`, place);
}

/** The subagent's own worktree, if it has one. Throws before a call that needs to know, while that cannot be told. */
export function worktreeOf(event: HostEvent, payload: JsonObject, tools: ToolTable): string | undefined {
  const key = `agent ${event.subagent}`;
  const known = readFact(event, key);
  let place = known ?? placeFromLaunch(event, payload);
  if (place === NOT_KNOWN && "call" in event) place = placeRevealedBy(event, payload) ?? NOT_KNOWN;
  if (place !== known) {
    saveFact(event, key, place);
    if (isAbsolutePath(place)) saveFact(event, `taken ${place}`, "");
  }
  if (place === NOT_KNOWN && event.kind === "before-tool" && needsPlace(event.call, tools))
    throw new CdshError(
      "Qwen Code has not said which worktree you are in.\nRun `pwd` alone, and then repeat the call.",
    );
  return isAbsolutePath(place) ? place : undefined;
}

function needsPlace(call: ToolCall, tools: ToolTable): boolean {
  return (toolNamed(tools, call.tool)?.kind ?? "harmless") !== "harmless" && !isPwd(call);
}

function placeFromLaunch(event: HostEvent, { agent_type }: JsonObject): string {
  const id = event.subagent ?? "";
  const requestedPlace =
    readFact(event, `launch ${id.replace(`${agent_type}-`, "")}`) ?? readFact(event, `launch ${id.split("@")[0]}`);
  if (requestedPlace !== null && requestedPlace !== NOT_KNOWN) return requestedPlace;
  const [first, second] = unclaimedWorktrees(event);
  // Null: no `agent` call asked for it, as when a workflow starts it. Subagents that start together look alike.
  if (requestedPlace === null) return first ? NOT_KNOWN : WITH_PARENT;
  return first && !second ? first : NOT_KNOWN;
}

/** The subagent has been told its own worktree and no other, so a path in one settles it. So does `pwd`. */
function placeRevealedBy(
  event: HostEvent & { call: ToolCall },
  { tool_response: response }: JsonObject,
): string | undefined {
  const { input } = event.call;
  const isProbe = event.kind === "after-tool" && isPwd(event.call);
  const shown = isProbe ? JSON.stringify(response) : String(input.file_path ?? input.path ?? input.directory);
  const named = unclaimedWorktrees(event).find((root) => shown?.includes(root.slice(root.lastIndexOf("/.qwen/"))));
  return named ?? (isProbe ? WITH_PARENT : undefined);
}

function isPwd({ input }: ToolCall): boolean {
  return input.command === "pwd" && !input.directory;
}

/** The worktrees that Qwen Code has made for this conversation's subagents, and that none is known to have. */
function unclaimedWorktrees(event: HostEvent): string[] {
  const folder = `${findCheckout(event.workspace)?.root ?? event.workspace}/.qwen/worktrees`;
  return namesIn(folder)
    .filter((name) => name.startsWith("agent-"))
    .map((name) => `${folder}/${name}`)
    .filter(
      (root) => readText(`${root}/.qwen-session`) === event.conversation && readFact(event, `taken ${root}`) === null,
    );
}
