import type { Config } from "../../session/config.ts";
import { findSession, isAlias, type Opening, openSession, type Session } from "../../session/session.ts";
import { isDirectory } from "../../system/files.ts";
import type { HookEvent } from "./event.ts";
import { type Adoption, changed, followHost } from "./follow.ts";
import { projectAround } from "./home.ts";
import { identityOf } from "./identity.ts";
import { WORKTREE_TOOLS } from "./tools.ts";

/** `CLAUDE_PROJECT_DIR` goes stale after `/cd`, so where the conversation is filed comes first. */
export function openingOf({ conversation, directory, store }: HookEvent): Opening {
  const candidates = [store && projectAround(directory, store), process.env.CLAUDE_PROJECT_DIR, directory];
  return { ...identityOf(conversation), workspace: candidates.find((path) => path && isDirectory(path)) ?? undefined };
}

/** The session of the agent that the event is about, as stored. */
export async function sessionFor(event: HookEvent, config: Config): Promise<Session> {
  if (event.agent === undefined) return openSession(openingOf(event));
  const found = findSession(identityOf(event.conversation, event.agent).id);
  return found ?? (await import("./subagents.ts")).startSubagent(event, openSession(openingOf(event)), config);
}

/** The session once it has caught up with what the host has done by itself. */
export async function caughtUp(session: Session, event: HookEvent, config: Config): Promise<Session> {
  const current = event.agent === undefined ? await followStore(session, event) : session;
  const hasRelocated = current.record.workspace !== session.record.workspace;
  return followHost(current, event.directory, hasRelocated ? "always" : adoptionAt(event, current), config);
}

function adoptionAt({ name, tool, agent, directory, raw }: HookEvent, { record }: Session): Adoption {
  if (name === "PostToolUse" && WORKTREE_TOOLS.includes(tool)) return "always";
  // A subagent's events name the directory of its parent, which moves on without it.
  if (agent !== undefined) return "never";
  if (name === "SessionStart" && raw.source === "resume") {
    // The host starts over in its project. Anywhere else is a directory that the user has chosen.
    return [record.workspace, ...record.formerWorkspaces].includes(directory) ? "never" : "always";
  }
  if (name === "SessionStart" && raw.source !== "compact" && directory === record.workspace) return "never";
  return name === "PostToolUse" && tool === "Bash" ? "if-in-step" : "if-sound";
}

/** No event reports the native `/cd`, but it files the conversation under the new directory. */
async function followStore(session: Session, { name, tool, directory, store }: HookEvent): Promise<Session> {
  const known = session.record.adapter.store;
  if (known === store || isAlias(session)) return session;
  const to = store && known && name !== "SessionStart" ? projectAround(directory, store) : null;
  const { relocated } = await import("../../relocate/records.ts");
  return changed(session, (record) => {
    // The user's own move settles a waiting request. The agent's step into a worktree does not.
    const requestId = WORKTREE_TOOLS.includes(tool) ? null : (record.relocation?.requestId ?? null);
    const move = to && to !== record.workspace && { from: record.workspace, to, renamed: false, host: "claude" };
    const moved = move ? relocated(record, { ...move, requestId }) : record;
    return { ...moved, adapter: { ...moved.adapter, store } };
  });
}
