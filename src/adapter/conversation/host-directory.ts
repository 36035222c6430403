import type { Config } from "../../session/config.ts";
import { sessionPosition, whyBroken } from "../../session/directory.ts";
import { movedTo } from "../../session/move/move.ts";
import { isAlias } from "../../session/session.ts";
import type { SessionRecord } from "../../session/store/record.ts";
import type { Session } from "../../session/types.ts";
import type { Adapter } from "../contract.ts";
import type { HostEvent } from "../event.ts";
import { callerId } from "./names.ts";
import { updateSession } from "./state.ts";

// For a host that tracks a directory of its own. While it equals the session's, the two are in step: the host moves,
// and the session adopts each move. Otherwise the session leads, and the next command brings the host along.

/**
 * When a change of the host's directory moves the session. `if-in-step-and-usable` leaves a session in a broken
 * directory where it is, because the host falls back to the project by itself when its directory is deleted.
 */
export type Adoption = "never" | "if-in-step-and-usable" | "if-in-step" | "always";

/** The session, after any move that the host has made by itself. */
export function syncWithHost(adapter: Adapter, event: HostEvent, session: Session, config: Config): Session {
  if (event.directory === undefined) return session;
  return followHost(session, event.directory, adoptionAt(adapter, event, event.directory, session.record), config);
}

/** Records that the host is now in `directory`, and moves the session there if `adoption` allows it. */
export function followHost(session: Session, directory: string, adoption: Adoption, config: Config): Session {
  if (isAlias(session)) return session;
  if (adoption !== "always" && directory === lastHostDirectory(session.record)) return session;
  return updateSession(session, (record) => {
    const moved = adopts(record, directory, adoption, config) ? movedTo(record, directory, config) : record;
    return { ...moved, adapter: { ...moved.adapter, hostDirectory: directory } };
  });
}

function adoptionAt(adapter: Adapter, event: HostEvent, directory: string, record: SessionRecord): Adoption {
  const finishedToolKind =
    event.kind === "after-tool" && !event.hasFailed ? adapter.tools[event.call.tool]?.kind : undefined;
  if (finishedToolKind === "mover") return "always";
  // A subagent that starts somewhere new has a worktree of its own. Later events name its parent's directory.
  if (event.subagent !== undefined && record.id === callerId(adapter, event)) {
    const isElsewhere = directory !== lastHostDirectory(record) && directory !== record.workspace;
    return event.kind === "subagent-start" && isElsewhere ? "always" : "never";
  }
  if (event.kind === "start" && event.cause === "resume") {
    // The host starts over in its project. Anywhere else is a directory that the user has chosen.
    return [record.workspace, ...record.formerWorkspaces].includes(directory) ? "never" : "always";
  }
  if (event.kind === "start" && event.cause !== "compact" && directory === record.workspace) return "never";
  return finishedToolKind === "shell" ? "if-in-step" : "if-in-step-and-usable";
}

/** Where the host was when cdsh last looked. */
export function lastHostDirectory({ adapter, workspace }: SessionRecord): string {
  return adapter.hostDirectory ?? workspace;
}

function adopts(record: SessionRecord, directory: string, adoption: Adoption, config: Config): boolean {
  if (adoption === "never") return false;
  if (adoption === "always") return true;
  const lastSeen = lastHostDirectory(record);
  if (directory === lastSeen) return false;
  const wasInStep = sessionPosition(record, config).directory === lastSeen;
  if (!wasInStep) return false;
  return adoption === "if-in-step" || whyBroken(record, config) === null;
}
