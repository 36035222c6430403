import { buildGuard } from "../../guard/build.ts";
import { makeOwnFolders } from "../../guard/enforce.ts";
import { packageCaches } from "../../guard/package-caches.ts";
import { policyFor } from "../../guard/policy.ts";
import { HOSTS } from "../../hosts/index.ts";
import { isLive } from "../../session/activity/presence.ts";
import type { Config } from "../../session/config.ts";
import { sessionDirectory } from "../../session/directory.ts";
import { isBoundName, isInsideCommand } from "../../session/identity.ts";
import { closeSession } from "../../session/lifecycle.ts";
import { readGuard, writeGuard } from "../../session/store/guard-record.ts";
import { readRecord } from "../../session/store/store.ts";
import type { Session } from "../../session/types.ts";
import { CdshError } from "../../system/errors.ts";
import { isDirectory } from "../../system/files.ts";
import { suggestedWord } from "../../system/text.ts";
import type { SessionSummary } from "../state/state.ts";

// What the keys do to a session. `toggleGuard` and `forgetSession` return the message to show.

/**
 * Does what `guard set --worktree --caches` or `guard clear` does. Any other guard is left alone, since pressing the
 * key again could not restore it.
 */
export function toggleGuard(session: Session, config: Config): string {
  refuseIfOpenedByAgent();
  const current = readGuard(session.id);
  const isCustomGuard = current && (current.worktree === null || current.write.length > 1 || current.read !== null);
  if (isCustomGuard) throw new CdshError("it has a guard of its own. Change that with `cdsh guard`.");
  if (current) {
    writeGuard(session.id, null);
    return "The guard is cleared.";
  }
  const worktreeOf = sessionDirectory(session.record, config);
  const spare = [...packageCaches(), ...(session.record.adapter.notes ?? [])];
  const guard = buildGuard({ write: [], read: null, worktreeOf, spare });
  writeGuard(session.id, guard);
  makeOwnFolders(policyFor(session, guard));
  return "Guarded: it can write only in its own checkout.";
}

export function forgetSession({ id }: Session): string {
  refuseIfOpenedByAgent();
  const record = readRecord(id);
  if (record && isLive(record)) throw new CdshError("only a session that has ended can be forgotten.");
  closeSession(id);
  return "Forgotten. The host's own conversation is untouched.";
}

export function refuseIfOpenedByAgent(): void {
  if (isInsideCommand()) throw new CdshError("an agent's command opened this screen, so it cannot do that.");
}

/**
 * The shell command that resumes a session's conversation. If the user named the session, its id is not the
 * conversation's, so the command opens the host's own list of conversations.
 */
export function resumeCommand({ id, host, workspace }: SessionSummary): string {
  const entry = HOSTS.find(({ name }) => name === host);
  if (!entry) throw new CdshError("no host that cdsh knows keeps this session's conversation.");
  if (!isDirectory(workspace))
    throw new CdshError(
      "its workspace is gone. Undo the removal, or give it another: in its history, type a path such as ~/project, and press ^O.",
    );
  const { byId, unknown } = entry.resume;
  const resumeArguments = byId === undefined || isBoundName(id) ? unknown : byId + suggestedWord(id);
  return `cd ${suggestedWord(workspace)} && ${entry.launch ? "cdsh run -- " : ""}${entry.name} ${resumeArguments}`;
}
