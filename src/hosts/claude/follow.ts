import { findCheckout } from "../../session/checkout.ts";
import type { Config } from "../../session/config.ts";
import { defaultPosition, faultOf, sessionPosition } from "../../session/directory.ts";
import { applyMove } from "../../session/move-rules.ts";
import type { SessionRecord } from "../../session/record.ts";
import { isAlias, type Session } from "../../session/session.ts";
import { updateRecord } from "../../session/store.ts";
import { uniqueName } from "../../system/atomic.ts";

// Claude Code keeps a directory of its own. While it equals the session's, the two are in step: the host moves, and
// the session adopts each move. Otherwise the session leads, and the next command brings the host along.

/**
 * Whether a change of the host's directory moves the session. `if-sound` also leaves a broken session alone, because
 * the host falls back to the project by itself when its directory is deleted.
 */
export type Adoption = "never" | "if-sound" | "if-in-step" | "always";

/** Where the host was when cdsh last looked. */
export function lastHostDirectory({ adapter, workspace }: SessionRecord): string {
  return typeof adapter.hostDirectory === "string" ? adapter.hostDirectory : workspace;
}

/** The session, given that the host is now in `directory`. Writes only when that is news. */
export function followHost(session: Session, directory: string, adoption: Adoption, config: Config): Session {
  if (isAlias(session) || (adoption !== "always" && directory === lastHostDirectory(session.record))) return session;
  return changed(session, (record) => {
    const moved = adopts(record, directory, adoption, config) ? movedTo(record, directory, config) : record;
    return { ...moved, adapter: { ...moved.adapter, hostDirectory: directory } };
  });
}

/** Where state is read-only the change lasts for this call, so that the host is still followed. */
export function changed(session: Session, change: (record: SessionRecord) => SessionRecord): Session {
  try {
    return { ...session, record: updateRecord(session.record.id, change) };
  } catch {
    return { ...session, record: change(session.record) };
  }
}

function adopts(record: SessionRecord, directory: string, adoption: Adoption, config: Config): boolean {
  if (adoption === "never" || adoption === "always") return adoption === "always";
  const last = lastHostDirectory(record);
  if (directory === last || sessionPosition(record, config).directory !== last) return false;
  return adoption === "if-in-step" || faultOf(record, config) === null;
}

function movedTo(record: SessionRecord, directory: string, config: Config): SessionRecord {
  const to = { directory, checkout: findCheckout(directory) };
  const defaultDirectory = defaultPosition(record, config)?.directory ?? null;
  return applyMove(record, { id: uniqueName(), to, defaultDirectory, call: null, relocate: null }, false);
}
