import { findSession, firstRecord, isAlias, sessionOf } from "../../session/session.ts";
import { DamagedRecord } from "../../session/store/record.ts";
import { readRecord } from "../../session/store/store.ts";
import type { Session } from "../../session/types.ts";
import type { Adapter } from "../contract.ts";
import type { HostEvent } from "../event.ts";
import { callerId, openingOf } from "./names.ts";
import { adapterState, hostRoot, saveState, updateSession, withOwnRoot } from "./state.ts";

/** The caller's session, recorded now if it is new, and relocated if the host's root has changed. */
export async function openCaller(adapter: Adapter, event: HostEvent): Promise<Session> {
  let session = findSession(callerId(adapter, event)) ?? (await createSession(adapter, event));
  if (event.ownRoot && event.ownRoot !== hostRoot(session) && session.id === callerId(adapter, event))
    session = withOwnRoot(session, event.ownRoot);
  const state = adapterState(session);
  if (state.isSourceGuessed && event.kind === "before-tool") {
    session = await (await import("./inherit.ts")).confirmSource(session, event);
  }
  const isSetUp = state.root !== undefined && state.relayKey !== undefined;
  const isRootUnchanged = !event.isRoot || state.root === event.workspace;
  return isSetUp && isRootUnchanged ? session : followRoot(session, event);
}

async function createSession(adapter: Adapter, event: HostEvent): Promise<Session> {
  const { createConversationSession, createSubagentSession } = await import("./inherit.ts");
  if (event.subagent === undefined) return createConversationSession(adapter, event);
  const owner = await openCaller(adapter, {
    ...event,
    subagent: undefined,
    ownRoot: undefined,
    source: undefined,
    isRoot: false,
  });
  return createSubagentSession(adapter, event, owner);
}

/**
 * Stores the host's root and a `relayKey`. If the root has changed, as by the host's own command or a resume somewhere
 * else, the workspace follows it.
 */
async function followRoot(session: Session, event: HostEvent): Promise<Session> {
  const { record } = session;
  const eventGivesRoot = event.isRoot && event.subagent === undefined;
  // A session that the user named has a workspace of its own, which may differ from the host's from the start.
  const isNamedByUser = session.id !== event.conversation && event.subagent === undefined;
  const firstRoot = isNamedByUser ? event.workspace : record.workspace;
  const knownRoot = adapterState(session).root ?? firstRoot;
  const root = eventGivesRoot ? event.workspace : knownRoot;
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
  // A session with no stored record gets no key, since no later hook could check the moves that the key signs.
  const key = readRecord(session.id) ? crypto.randomUUID() : undefined;
  return saveState(current, ({ relayKey }) => ({ root, relayKey: relayKey ?? key }));
}

/** As `openCaller`, but survives a damaged record, since the tool's output may report the `cd` that repairs it. */
export function openCallerEvenIfDamaged(adapter: Adapter, event: HostEvent): Promise<Session> {
  return openCaller(adapter, event).catch((error) => temporarySession(adapter, event, error));
}

/** A session that lasts for this event, in place of a damaged record. Any other error is thrown again. */
export function temporarySession(adapter: Adapter, event: HostEvent, error: unknown): Session {
  // A subagent without a record of its own would be without its parent's guard.
  if (!(error instanceof DamagedRecord) || event.subagent !== undefined) throw error;
  return sessionOf(firstRecord(openingOf(adapter, event)));
}
