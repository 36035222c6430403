import { adapterState, keepAdapterState } from "../../adapter/adapter-state.ts";
import type { Config } from "../../session/config.ts";
import { closeSession, forkSession } from "../../session/lifecycle.ts";
import { findSession, type Session } from "../../session/session.ts";
import { readRecord, updateRecord } from "../../session/store.ts";
import type { HookEvent } from "./event.ts";
import { followHost, lastHostDirectory } from "./follow.ts";
import { identityOf } from "./identity.ts";

/** A subagent's events do not name its parent, so the agent that last asked for one is taken for it. */
export function noteSpawner(event: HookEvent, spawner: Session): void {
  const root = findSession(identityOf(event.conversation).id);
  const id = event.agent === undefined ? undefined : spawner.id;
  if (root && adapterState(root).spawner !== id) keepAdapterState(root, { spawner: id });
}

export function startSubagent(event: HookEvent, root: Session, config: Config): Session {
  const { id } = identityOf(event.conversation, event.agent);
  const { spawner } = adapterState(root);
  const parent = (typeof spawner === "string" && findSession(spawner)) || root;
  let fork: Session;
  try {
    fork = forkSession(parent, id);
  } catch (error) {
    // Another hook of the same subagent may have been first.
    const existing = findSession(id);
    if (existing) return existing;
    throw error;
  }
  changeList(root.id, (ids) => [...ids, id]);
  const hasOwnWorktree = ![lastHostDirectory(parent.record), parent.record.workspace].includes(event.directory);
  return followHost(fork, event.directory, hasOwnWorktree ? "always" : "never", config);
}

export function endSubagent(event: HookEvent): void {
  const { id } = identityOf(event.conversation, event.agent);
  if (event.agent === undefined || readRecord(id) === null) return;
  closeSession(id);
  changeList(identityOf(event.conversation).id, (ids) => ids.filter((other) => other !== id));
}

/** Those that were interrupted get no event of their own. */
export function endSubagents(root: Session): void {
  if (listIn(adapterState(root).subagents).length === 0) return;
  for (const id of listIn(adapterState(root).subagents)) closeSession(id);
  changeList(root.id, () => []);
}

function changeList(rootId: string, change: (ids: string[]) => string[]): void {
  updateRecord(rootId, (record) => ({
    ...record,
    adapter: { ...record.adapter, subagents: change(listIn(record.adapter.subagents)) },
  }));
}

function listIn(value: unknown): string[] {
  return Array.isArray(value) ? value.map(String) : [];
}
