import { existingDirectory } from "../../session/directory.ts";
import { readGuard, writeGuard } from "../../session/guard-record.ts";
import { checkedId } from "../../session/identity.ts";
import { aliasSession, forkSession } from "../../session/lifecycle.ts";
import type { SessionRecord } from "../../session/record.ts";
import { findSession, isAlias, openSession, type Session } from "../../session/session.ts";
import { updateRecord } from "../../session/store.ts";
import { CdshError } from "../../system/errors.ts";
import { realPath } from "../../system/files.ts";
import { isAbsolutePath } from "../../system/json.ts";
import type { Caller } from "./protocol.ts";

/** The caller's session, recorded now if it is new. */
export function openCaller(host: string, caller: Caller): Session {
  if (typeof caller.session !== "string" || !isAbsolutePath(caller.workspace)) {
    throw new CdshError("the event needs a `session` and an absolute `workspace`.");
  }
  const id = checkedId(caller.session);
  const known = findSession(id);
  if (known) return known;
  const parent = caller.parent ? findSession(caller.parent) : null;
  const record = parent && inherited(parent, caller);
  if (parent && record) {
    const source = { ...parent, host, record };
    try {
      return isAlias(parent) ? aliasSession(source, id) : forkSession(source, id);
    } catch (error) {
      // Parallel calls race to do this.
      const raced = findSession(id);
      if (raced) return raced;
      throw error;
    }
  }
  // Started somewhere else, it is a session of its own, but that is no way out of a guard.
  const guard = parent && readGuard(parent.id);
  if (guard) writeGuard(id, guard);
  return openSession({ id, host, workspace: existingDirectory(caller.workspace) });
}

/** What the caller starts from; null when its host was started somewhere that the parent does not work. */
function inherited(parent: Session, caller: Caller): SessionRecord | null {
  const { record } = parent;
  const workspace = realPath(caller.workspace) ?? caller.workspace;
  if (caller.isSubagent || isAlias(parent) || workspace === record.workspace) return record;
  return workspace === record.override?.directory
    ? { ...record, workspace, formerWorkspaces: [], override: null }
    : null;
}

/** The host has the last word on the workspace: its own move command, or the user, may have changed it. */
export async function followHost(session: Session, { workspace, isSubagent }: Caller): Promise<Session> {
  const to = realPath(workspace);
  const { record } = session;
  if (to === null || isSubagent || isAlias(session) || to === record.workspace) return session;
  const { relocated } = await import("../../relocate/records.ts");
  const move = { from: record.workspace, to, renamed: false, host: session.host, requestId: null };
  return { ...session, record: updateRecord(session.id, (current) => relocated(current, move)) };
}
