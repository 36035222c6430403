import { isAlias } from "../../session/session.ts";
import type { AdapterState, SessionRecord } from "../../session/store/record.ts";
import { readRecord, updateRecord } from "../../session/store/store.ts";
import type { Session } from "../../session/types.ts";
import { attempt } from "../../system/errors.ts";

// Reads and changes the engine's part of a session's record.

/** What the engine has stored for this id. An alias has a state of its own. */
export function adapterState(session: Session): AdapterState {
  return (isAlias(session) ? readRecord(session.id) : session.record)?.adapter ?? {};
}

/** Merges fields in; an undefined field is removed. */
export function saveState(session: Session, fields: AdapterState | ((state: AdapterState) => AdapterState)): Session {
  return updateSession(session, (record) => ({
    ...record,
    adapter: { ...record.adapter, ...(typeof fields === "function" ? fields(record.adapter) : fields) },
  }));
}

/** Changes the id's own record. Where state cannot be written, the change lasts for this event, and tools still run. */
export function updateSession(session: Session, change: (record: SessionRecord) => SessionRecord): Session {
  const record = attempt(() => updateRecord(session.id, change)) ?? change(session.record);
  return isAlias(session) ? session : { ...session, record };
}

/** The directory that the host starts its calls in. */
export function hostRoot(session: Session): string {
  return adapterState(session).root ?? session.record.workspace;
}

/** Makes `root`, where the host has started a subagent, its workspace, and drops the moves that it inherited. */
export function withOwnRoot(session: Session, root: string): Session {
  return updateSession(session, (record) => ({
    ...record,
    workspace: root,
    workspaceIdentity: undefined,
    formerWorkspaces: [],
    override: null,
    previous: null,
    lost: undefined,
    adapter: { ...record.adapter, root },
  }));
}
