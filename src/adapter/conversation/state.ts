import type { AdapterState, SessionRecord } from "../../session/record.ts";
import { isAlias, type Session } from "../../session/session.ts";
import { readRecord, updateRecord } from "../../session/store.ts";

/** What the engine has kept for this id. An alias has its own. */
export function adapterState(session: Session): AdapterState {
  return (isAlias(session) ? readRecord(session.id) : session.record)?.adapter ?? {};
}

/** Merges fields in; an undefined one is removed. */
export function keepState(session: Session, fields: AdapterState | ((state: AdapterState) => AdapterState)): Session {
  return withChange(session, (record) => ({
    ...record,
    adapter: { ...record.adapter, ...(typeof fields === "function" ? fields(record.adapter) : fields) },
  }));
}

/** Changes the id's own record. Where state cannot be written, the change lasts for this event, and tools still run. */
export function withChange(session: Session, change: (record: SessionRecord) => SessionRecord): Session {
  let record: SessionRecord;
  try {
    record = updateRecord(session.id, change);
  } catch {
    record = change(session.record);
  }
  return isAlias(session) ? session : { ...session, record };
}

/** The directory that the host starts its calls in. */
export function hostRoot(session: Session): string {
  return adapterState(session).root ?? session.record.workspace;
}

/** A subagent that its host has started somewhere else has that place as its workspace, and none of its parent's moves. */
export function startedIn(session: Session, root: string): Session {
  return withChange(session, (record) => ({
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
