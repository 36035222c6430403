import { StateFolder } from "../../session/state-folder.ts";
import { type JsonObject, parseObject } from "../../system/json.ts";
import type { HostCall } from "../../undo/start-call.ts";
import type { Caller, ToolCall } from "../event.ts";

/** What the hook before a call leaves for the hook after it. */
export interface PendingCall {
  /** The arguments without which the call lands in the wrong place, or unguarded. */
  changes?: JsonObject;
  /** They are needed wherever the call starts. */
  isWrapped?: boolean;
  /** Beside another hook: the arguments as cdsh left them, and what has been proved if the call runs with those. */
  trial?: { input: JsonObject; proves: string[] };
  /** The call's id and the secret in its report. */
  id?: string;
  secret?: string;
  /** Set when the command reports its `cd`: the session's revision when it began. */
  revision?: number;
  /** A report from here says that no `cd` ran. */
  start?: string;
  /** Set when the command is run by `cdsh --cdsh-call`, which reads it from here. */
  command?: { session: string; workdir: string; text: string; secret: string };
  /** Set when no hook will run after the command, so that its shell is to start a reporter. */
  report?: {
    caller: Pick<Caller, "conversation" | "name" | "workspace" | "isRoot" | "transcript">;
    call: ToolCall;
    /** There will be nothing to say, so the shell does not wait. */
    isQuiet: boolean;
  };
}

/** A call that was declined or interrupted has no hook after it, so its file stays until it is swept. */
const calls = new StateFolder("pending", 7);

/** Names a call. With neither an id nor a key, the latest call of each tool counts. */
export function callToken(session: string, { id, key, tool }: Omit<ToolCall, "input">): string {
  return Bun.SHA256.hash(`${session}\0${key ?? id ?? tool}`, "hex").slice(0, 12);
}

/** Hosts name their option for a background job differently, but all with that word. */
export function asksForBackground({ input }: ToolCall): boolean {
  return Object.entries(input).some(([name, value]) => value === true && /background/i.test(name));
}

/** How undo knows the call. */
export function hostCallOf(session: string, call: ToolCall): HostCall {
  // A repeat would pass for the same call sent twice, and be stopped for good.
  const id = call.key === undefined ? call.id : undefined;
  return { token: callToken(session, call), id, isBackground: asksForBackground(call) };
}

export function keepPending(token: string, pending: PendingCall | undefined): void {
  if (pending) calls.write(token, JSON.stringify(pending));
  else calls.remove(token);
}

/** Names the call that will report with this secret. */
export function reportToken(session: string, secret: string): string {
  return callToken(session, { id: `report ${secret}`, tool: "" });
}

export function takePending(token: string): PendingCall | null {
  const pending = readPending(token);
  if (pending) keepPending(token, undefined);
  return pending;
}

export function readPending(token: string): PendingCall | null {
  return parseObject(calls.read(token) ?? "");
}
