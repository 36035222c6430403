import { adapterState, keepAdapterState } from "../../adapter/adapter-state.ts";
import { conversationId, eventDirectory, hostRoot, openAtRoot, textIn } from "../../adapter/hook-session.ts";
import { hostAbove } from "../../relocate/presence.ts";
import { readGuard, writeGuard } from "../../session/guard-record.ts";
import { checkedId } from "../../session/identity.ts";
import { findSession, type Session } from "../../session/session.ts";
import { updateRecord } from "../../session/store.ts";
import type { JsonObject } from "../../system/json.ts";
import { threadFacts } from "./rollouts.ts";

/**
 * Codex's shared background server keeps the variables of the terminal that first started it, so there the user's
 * `CDSH_SESSION` would name every conversation. Returns the id that is passed over for that reason.
 */
export function ignoredSession(event: JsonObject): string | null {
  const named = conversationId(event);
  return named !== event.session_id && hostAbove((argv) => argv.includes("--managed-daemon")) !== null ? named : null;
}

function rootId(event: JsonObject): string {
  return ignoredSession(event) === null ? conversationId(event) : textIn(event, "session_id");
}

/** A subagent is a thread of its own. */
export function threadId(event: JsonObject): string {
  return event.agent_id === undefined ? rootId(event) : checkedId(textIn(event, "agent_id"));
}

/** The session of the thread that an event belongs to. */
export async function openThread(event: JsonObject): Promise<Session> {
  const id = threadId(event);
  const cwd = eventDirectory(event);
  const known = findSession(id) ?? (await inherit(event, id));
  // A tool's `cwd` may be its workdir, so it is not taken for a new root.
  const workspace = known && event.tool_name !== undefined ? hostRoot(known) : cwd;
  return openAtRoot({ id, host: "codex", workspace }, known);
}

/** A subagent or a forked conversation starts where its source is, under its guard. */
async function inherit(event: JsonObject, id: string): Promise<Session | null> {
  const isSubagent = event.agent_id !== undefined;
  const facts = isSubagent || event.source === "fork" ? await threadFacts(event.transcript_path) : {};
  const named = isSubagent ? facts.parent_thread_id : facts.forked_from_id;
  const root = isSubagent ? findSession(rootId(event)) : null;
  const source = (typeof named === "string" ? findSession(named) : null) ?? root;
  if (source === null) {
    // A guard holds wherever it may have been meant to.
    const owner = isSubagent ? rootId(event) : ignoredSession(event);
    const guard = owner === null || readGuard(id) ? null : readGuard(owner);
    if (guard) writeGuard(id, guard);
    return null;
  }
  const { forkSession } = await import("../../session/lifecycle.ts");
  const { notice, relayKey } = adapterState(source);
  // A subagent that comes back after its record has ended remembers a directory that it may no longer have.
  const seen = isSubagent ? (event.hook_event_name === "SubagentStart" ? "" : "unknown") : notice;
  keepAdapterState(forkSession(source, id), { root: hostRoot(source), relayKey, notice: seen });
  if (root) changeSubagents(root, (ids) => [...ids, id]);
  return findSession(id);
}

/** Not when a subagent stops, because it can be given more work until it is closed. */
export async function closeSubagents(event: JsonObject, only?: unknown): Promise<void> {
  const root = findSession(rootId(event));
  const closing = subagentsIn(root ? adapterState(root) : {}).filter((id) => only === undefined || id === only);
  if (root === null || closing.length === 0) return;
  const { closeSession } = await import("../../session/lifecycle.ts");
  closing.forEach(closeSession);
  changeSubagents(root, (ids) => ids.filter((id) => !closing.includes(id)));
}

function changeSubagents(root: Session, change: (ids: string[]) => string[]): void {
  updateRecord(root.id, ({ adapter, ...record }) => ({
    ...record,
    adapter: { ...adapter, subagents: change(subagentsIn(adapter)) },
  }));
}

function subagentsIn({ subagents }: { subagents?: string[] }): string[] {
  return Array.isArray(subagents) ? subagents : [];
}
