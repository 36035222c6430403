import { sessionNamed } from "../../session/identity.ts";
import { aliasSession, forkOrShare } from "../../session/lifecycle.ts";
import { findSession, isAlias, openSession } from "../../session/session.ts";
import { ifWritable } from "../../session/store/errors.ts";
import { type Guard, readGuard, writeGuard } from "../../session/store/guard-record.ts";
import { hashedName } from "../../session/store/locations.ts";
import type { AdapterState, SessionRecord } from "../../session/store/record.ts";
import { stateFolder } from "../../session/store/state-folder.ts";
import type { Session } from "../../session/types.ts";
import { processStart } from "../../system/processes.ts";
import type { Adapter } from "../contract.ts";
import type { Caller, HostEvent } from "../event.ts";
import { UNKNOWN_NOTICE } from "../notice/delivery.ts";
import { conversationId, openingOf } from "./names.ts";
import { adapterState, hostRoot, saveState, updateSession, withOwnRoot } from "./state.ts";

// What a session starts with when its id is first seen. Its `source` is the session that it was forked from. The guard
// is always stored first, so that no call of a new id runs without it.

export async function createConversationSession(adapter: Adapter, event: HostEvent): Promise<Session> {
  const opening = openingOf(adapter, event);
  const isFork = event.kind === "start" && event.cause === "fork";
  const sourceId = await findSourceId(event);
  const source = sourceId === null ? null : findSession(sourceId);
  // A clear replaces the id, and must not drop the guard with it.
  const replacedId = event.name === undefined && !(isFork && source) ? lastInProcess(adapter, event) : null;
  const guard = firstGuardOf([opening.id, replacedId, sourceId, event.guardedAs]);
  const hasHistory = event.kind === "start" && ["fork", "resume"].includes(event.cause);
  const state: AdapterState = {
    // A host may call a fork a resume. In both cases the history may name a directory that the session is not in.
    notice: !source && hasHistory ? UNKNOWN_NOTICE : undefined,
    isSourceGuessed: (isFork && event.guessesSource) || undefined,
  };
  const inherited = source && recordToInherit(source, event.workspace);
  if (source && inherited) forkOrAlias({ ...source, host: adapter.name, record: inherited }, opening.id, state);
  if (guard) writeGuard(opening.id, guard);
  const session = openSession(opening);
  if (inherited) return session;
  return state.notice || state.isSourceGuessed ? saveState(session, state) : session;
}

function firstGuardOf(ids: (string | null | undefined)[]): Guard | null {
  for (const id of ids) {
    const guard = id ? readGuard(id) : null;
    if (guard) return guard;
  }
  return null;
}

/** The record that a fork starts from. Null when `workspace` is not the source's workspace, root or override. */
function recordToInherit(source: Session, workspace: string): SessionRecord | null {
  const { record } = source;
  if (isAlias(source) || workspace === record.workspace || workspace === hostRoot(source)) return record;
  if (workspace !== record.override?.directory) return null;
  return { ...record, workspace, formerWorkspaces: [], override: null };
}

function forkOrAlias(source: Session, id: string, state: AdapterState): void {
  const root = source.record.adapter.root === source.record.workspace ? undefined : source.record.adapter.root;
  if (isAlias(source)) ifWritable(() => aliasSession(source, id));
  else forkOrShare(source, id, { ...state, root });
}

/** `owner` is the session of the conversation that the subagent works for. */
export async function createSubagentSession(adapter: Adapter, event: HostEvent, owner: Session): Promise<Session> {
  const { id } = openingOf(adapter, event);
  const sourceId = await findSourceId(event);
  const spawner = sourceId ?? adapterState(owner).spawner;
  // With several agents at work, the last to ask for a subagent may not be this one's parent.
  const mayHaveWrongParent = event.guessesSource && !sourceId && Boolean(adapterState(owner).subagents?.length);
  const isSourceGuessed = mayHaveWrongParent || undefined;
  const parent = (spawner && findSession(spawner)) || owner;
  const { relayKey, hostDirectory, notes, nestsWorktrees } = adapterState(parent);
  // A subagent that comes back after its record has ended remembers a directory that it may no longer have.
  const notice = event.kind === "subagent-start" || event.kind === "start" ? undefined : UNKNOWN_NOTICE;
  const state = { root: hostRoot(parent), relayKey, hostDirectory, notice, notes, nestsWorktrees, isSourceGuessed };
  const forked = forkOrShare({ ...parent, host: adapter.name }, id, state);
  const { workspace, formerWorkspaces } = parent.record;
  const isElsewhere = ![hostRoot(parent), hostRoot(owner), workspace, ...formerWorkspaces].includes(event.workspace);
  // A host that tracks a directory of its own gives the subagent's place as `directory`, which is an ordinary move.
  const hasOwnRoot = forked.id === id && event.isRoot && event.directory === undefined && isElsewhere;
  const session = hasOwnRoot ? withOwnRoot(forked, event.workspace) : forked;
  if (session.id === id) saveState(owner, ({ subagents = [] }) => ({ subagents: [...new Set([...subagents, id])] }));
  return session;
}

/** Corrects a wrongly guessed source before the first call. If that moves the session, the call is then refused. */
export async function confirmSource(session: Session, event: HostEvent): Promise<Session> {
  const sourceId = await findSourceId(event);
  const source = sourceId === null || sourceId === session.record.parent ? null : findSession(sourceId);
  const guard = source && readGuard(source.id);
  if (guard) writeGuard(session.id, guard);
  return updateSession(session, (record) => {
    const adapter = { ...record.adapter, isSourceGuessed: undefined };
    const hasMoved = record.revision > 0;
    if (!source || hasMoved || source.record.workspace !== record.workspace) return { ...record, adapter };
    const { override, previous } = source.record;
    const toldDirectory = record.override?.directory ?? record.workspace;
    return { ...record, parent: source.id, override, previous, adapter: { ...adapter, toldDirectory } };
  });
}

async function findSourceId(event: HostEvent): Promise<string | null> {
  const source = await event.source?.();
  if (!source) return null;
  return source === event.conversation ? conversationId(event) : sessionNamed(source);
}

/** The last session id of each host process and workspace. Kept because no event says which id a clear has replaced. */
const lastSessions = stateFolder("hostProcesses");

export function lastInProcess(adapter: Adapter, caller: Caller): string | null {
  const name = processKey(adapter, caller);
  return name && lastSessions.read(name);
}

export function saveLastInProcess(adapter: Adapter, caller: Caller, id: string): void {
  const name = processKey(adapter, caller);
  if (name !== null) lastSessions.write(name, id);
}

function processKey({ name }: Adapter, caller: Caller): string | null {
  const pid = caller.hostProcess();
  const start = pid === null ? null : processStart(pid);
  return start && `${name}-${pid}-${hashedName(`${start} ${caller.workspace}`).slice(0, 16)}`;
}
