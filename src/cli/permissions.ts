import type { Status } from "../adapter/notice/status.ts";
import { ownWorkdir } from "../call/place.ts";
import { findCheckout } from "../checkout/checkout.ts";
import { isRelated, recordOf } from "../session/activity/presence.ts";
import { loadConfig } from "../session/config.ts";
import { callingAgent, creatorOf } from "../session/creator.ts";
import { callerDirectory, sessionPosition } from "../session/directory.ts";
import { enclosingCommand, findIdentity, isInsideCommand } from "../session/identity.ts";
import { isInProject } from "../session/move/consent.ts";
import { findSession } from "../session/session.ts";
import { readGuard } from "../session/store/guard-record.ts";
import { sessionFile } from "../session/store/locations.ts";
import { readRecord } from "../session/store/store.ts";
import { CdshError } from "../system/errors.ts";
import { stat } from "../system/files.ts";
import { printable, suggestedWord } from "../system/text.ts";

// What a cdsh command may do and show, depending on who runs it: the user, an agent, or an agent under a guard, which
// limits the paths that its session may write.

/** The session of the agent whose command this process is a part of. Null for the user. */
export function enclosingSessionId(): string | null {
  return isInsideCommand() ? ((enclosingCommand() ?? findIdentity())?.id ?? null) : null;
}

export function refuseAgent(action: string): void {
  if (isInsideCommand())
    throw new CdshError(`${action} inside an agent's command is not the user's.\nRun it from a terminal of your own.`);
}

/**
 * Inside an agent's command, allows changes only to the agent's own session, its subagents and the sessions that it
 * created.
 */
export function refuseForeignSession(action: string, id: string): void {
  const agent = callingAgent();
  if (agent === null || agent === id || stat(sessionFile(id, "record")) === null) return;
  const agentRecord = recordOf(agent);
  const belongsToAgent = (each: string | null): boolean =>
    each !== null && (each === agent || (agentRecord !== null && isRelated(agentRecord, each)));
  if (belongsToAgent(id) || belongsToAgent(creatorOf(id))) return;
  throw new CdshError(
    `an agent's command cannot ${action} the session ${printable(JSON.stringify(id))}, which it did not create.\nAsk the user to do it.`,
  );
}

/** Hides another project's session title from an agent. A title is the start of a prompt, so it may hold anything. */
export function withTitleIfAllowed(status: Status): Status {
  if (!isInsideCommand()) return status;
  const caller = enclosingSessionId();
  const workspace = caller === null ? undefined : readRecord(caller)?.workspace;
  return workspace && isInProject(status.workspace, workspace) ? status : { ...status, title: null };
}

/**
 * Throws when the calling agent has a guard. The kernel would stop the command anyway, but with no explanation, and
 * not if it started before the guard was set.
 */
export function refuseUnderGuard(action: string): void {
  const caller = enclosingSessionId();
  if (caller !== null && readGuard(caller)) {
    throw new CdshError(`a guarded command cannot ${action}.\nAsk the user or the orchestrator to do it from outside.`);
  }
}

/** Throws when the caller and its session are in different repositories, since the command could mean either. */
export function refuseFromAnotherRepository(sessionOption: string | undefined): void {
  const identity = findIdentity(sessionOption);
  const record = identity && findSession(identity.id)?.record;
  const cwd = callerDirectory();
  // A call from the workspace is not ambiguous: a host starts every call there, wherever the session is.
  if (!record || ownWorkdir(record, { startedIn: cwd }) === undefined) return;
  const { directory } = sessionPosition(record, loadConfig());
  const sessionCheckout = findCheckout(directory);
  const callerCheckout = findCheckout(cwd);
  if (!sessionCheckout || !callerCheckout || sessionCheckout.commonDirectory === callerCheckout.commonDirectory) return;
  throw new CdshError(
    `this is ${printable(callerCheckout.root)}, but the session ${printable(identity.id)} is in another repository, ${printable(sessionCheckout.root)}.\n` +
      `Move it here with \`cdsh cd ${suggestedWord(cwd)}\`, or name another session.`,
  );
}
