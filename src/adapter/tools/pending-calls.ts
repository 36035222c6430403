import { stateFolder } from "../../session/store/state-folder.ts";
import { swallow } from "../../system/errors.ts";
import { type JsonObject, parseObject } from "../../system/json.ts";
import type { HostCall } from "../../undo/agent-call.ts";
import type { ToolCall } from "../event.ts";

/** What the hook before a call stores for the hook after it. */
export interface PendingCall {
  /** The arguments without which the call lands in the wrong place, or unguarded. */
  changes?: JsonObject;
  /** Why the command is rewritten: only to set its directory, or to run it through cdsh, which no workdir replaces. */
  purpose?: "directory" | "cdsh";
  /**
   * Set if the user has another hook: the arguments as cdsh left them, and the proofs (see lost-rewrite.ts) to record
   * if the call runs with those.
   */
  trial?: { input: JsonObject; proves: string[] };
  /** Signs the command's reports of moves. */
  secret?: string;
  /** Set when the command reports its `cd`: the session's revision when it began. */
  revision?: number;
  /** Where the command starts. A report of this directory means that no `cd` ran. */
  start?: string;
  /** Set when the command is run by `cdsh --cdsh-call`, which reads it from here. */
  command?: { session: string; workdir: string; text: string; secret: string };
}

/**
 * How a host runs several hooks for one call. In a `race` each gets the model's call, and the last to answer wins. In a
 * `chain` each gets what the one before has made of it.
 */
export type HookOrder = "race" | "chain";

/** A call that was declined or interrupted has no hook after it, so its file stays until it is swept. */
const calls = stateFolder("pendingCalls");

/** A file name for a call. Calls of one tool that have neither an id nor a key share a name, so the latest wins. */
export function callToken(session: string, { id, key, tool }: Pick<ToolCall, "tool" | "id" | "key">): string {
  return Bun.SHA256.hash(`${session}\0${key ?? id ?? tool}`, "hex").slice(0, 12);
}

/** Whether the call asks to run as a background job. Every host's option for that has the word in its name. */
export function asksForBackground({ input }: ToolCall): boolean {
  return Object.entries(input).some(([name, value]) => value === true && /background/i.test(name));
}

/** What identifies the call in the undo store. */
export function hostCallOf(session: string, call: ToolCall): HostCall {
  return { token: callToken(session, call), id: call.id, isBackground: asksForBackground(call) };
}

export function savePending(token: string, pending: PendingCall | undefined): void {
  if (pending) calls.write(token, JSON.stringify(pending));
  else calls.remove(token);
}

/** Stores `pending` for the hook after the call. A failure is thrown only if the command cannot run without it. */
export function storeForAfter(
  session: string,
  call: ToolCall,
  pending: PendingCall | undefined,
  order?: HookOrder,
): void {
  try {
    // A call with no id may share its token with an earlier call, whose file must be removed.
    if (pending || call.id === undefined) savePending(callToken(session, call), pending);
    if (order !== "chain") return;
    // Store it under the tool's name too, since a later hook may change the text that the key was made from, and under
    // the secret, since the report of a move may come with another call's output.
    if (call.key) savePending(callToken(session, { tool: call.tool }), pending?.trial && pending);
    if (pending?.secret) savePending(secretToken(session, pending.secret), pending);
  } catch (error) {
    if (pending?.command) throw error;
    swallow(error);
  }
}

/** Returns and removes what `storeForAfter` has stored. */
export function takeStored(session: string, call: ToolCall, order?: HookOrder): PendingCall | null {
  const own = takePending(callToken(session, call));
  const byToolName = order === "chain" && call.key ? takePending(callToken(session, { tool: call.tool })) : null;
  return own ?? (byToolName && { changes: byToolName.changes, trial: byToolName.trial });
}

/** As `takeStored`, for the call that reports with this secret. */
export function takeStoredBySecret(session: string, secret: string): PendingCall | null {
  return takePending(secretToken(session, secret));
}

function secretToken(session: string, secret: string): string {
  return callToken(session, { id: `report ${secret}`, tool: "" });
}

function takePending(token: string): PendingCall | null {
  const pending = readPending(token);
  if (pending) savePending(token, undefined);
  return pending;
}

export function readPending(token: string): PendingCall | null {
  return parseObject(calls.read(token) ?? "");
}
