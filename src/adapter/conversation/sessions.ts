import { DamagedRecord } from "../../session/record.ts";
import { findSession, firstRecord, isAlias, type Session, sessionOf } from "../../session/session.ts";
import { readRecord } from "../../session/store.ts";
import type { Adapter } from "../contract.ts";
import type { HostEvent } from "../event.ts";
import { callerId, openingOf } from "./names.ts";
import { adapterState, hostRoot, saveState, updateSession, withOwnRoot } from "./state.ts";

/** The caller's session, recorded now if it is new, and relocated if the host's root has changed. */
export async function openCaller(adapter: Adapter, event: HostEvent): Promise<Session> {
  let session = findSession(callerId(adapter, event)) ?? (await firstSession(adapter, event));
  if (event.ownRoot && event.ownRoot !== hostRoot(session) && session.id === callerId(adapter, event))
    session = withOwnRoot(session, event.ownRoot);
  const state = adapterState(session);
  if (state.isSourceGuessed && event.kind === "before-tool") {
    session = await (await import("./inherit.ts")).confirmSource(session, event);
  }
  if (state.root !== undefined && state.relayKey !== undefined && (!event.isRoot || state.root === event.workspace)) {
    return session;
  }
  return followRoot(session, event);
}

async function firstSession(adapter: Adapter, event: HostEvent): Promise<Session> {
  const { firstOfConversation, firstOfSubagent } = await import("./inherit.ts");
  if (event.subagent === undefined) return firstOfConversation(adapter, event);
  const owner = await openCaller(adapter, {
    ...event,
    subagent: undefined,
    ownRoot: undefined,
    source: undefined,
    isRoot: false,
  });
  return firstOfSubagent(adapter, event, owner);
}

/** The host has the last word on the workspace: its own command, or a resume somewhere else, may have changed it. */
async function followRoot(session: Session, event: HostEvent): Promise<Session> {
  const { record } = session;
  const namesRoot = event.isRoot && event.subagent === undefined;
  // A session that the user named has a workspace of its own, which may differ from the host's from the start.
  const firstRoot =
    session.id === event.conversation || event.subagent !== undefined ? record.workspace : event.workspace;
  const knownRoot = adapterState(session).root ?? firstRoot;
  const root = namesRoot ? event.workspace : knownRoot;
  let current = session;
  if (root !== knownRoot && root !== record.workspace && !isAlias(session)) {
    const { relocated } = await import("../../relocate/records.ts");
    // The user's own change settles a waiting request. A change that the agent made with a tool does not.
    const requestId = "call" in event ? null : (record.relocation?.requestId ?? null);
    const change = { from: record.workspace, to: root, renamed: false, host: session.host, requestId };
    current = updateSession(session, (stored) => {
      const moved = relocated(stored, change);
      return { ...moved, adapter: { ...moved.adapter, hostDirectory: undefined } };
    });
  }
  if (adapterState(current).root === root && adapterState(current).relayKey !== undefined) return current;
  // A key that is not stored would sign moves that no later hook accepts.
  const key = readRecord(session.id) ? crypto.randomUUID() : undefined;
  return saveState(current, ({ relayKey }) => ({ root, relayKey: relayKey ?? key }));
}

/**
 * As `openCaller`, after a tool. The way out of a damaged record is a `cd`, whose report may be in that tool's output.
 */
export function openCallerEvenIfDamaged(adapter: Adapter, event: HostEvent): Promise<Session> {
  return openCaller(adapter, event).catch((error) => temporarySession(adapter, event, error));
}

/** A session that lasts for this event, in place of a damaged record. Any other error is thrown again. */
export function temporarySession(adapter: Adapter, event: HostEvent, error: unknown): Session {
  // A subagent without a record of its own would be without its parent's guard.
  if (!(error instanceof DamagedRecord) || event.subagent !== undefined) throw error;
  return sessionOf(firstRecord(openingOf(adapter, event)));
}
