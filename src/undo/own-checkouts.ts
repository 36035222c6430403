import { statSync } from "node:fs";
import { findCheckout, isLinked } from "../checkout/checkout.ts";
import { ancestorsOf, othersIn } from "../session/activity/presence.ts";
import { FILES, hashedName, sessionFolder } from "../session/store/locations.ts";
import type { SessionRecord } from "../session/store/record.ts";
import { folderOfSession, type StateFolder } from "../session/store/state-folder.ts";
import { realPathOrGiven } from "../system/native-files.ts";
import { isWithin, temporaryFolders } from "../system/paths.ts";

// Tells which checkouts a session has to itself, so that whatever changes there counts as its own work. Its subagents
// share them.

/** Notes that the session has made a worktree, or is creating a repository in a new or empty folder. */
export function markCreated(record: SessionRecord, root: string): void {
  markerFolderOf(record).touch(markerNameOf(root));
}

export function hasCreated(record: SessionRecord, root: string): boolean {
  return markerFolderOf(record).modifiedAt(markerNameOf(root)) !== null;
}

/** Whether the session created this repository. If so, even files older than its first checkpoint are the session's. */
export function isScratchRepository(record: SessionRecord, root: string): boolean {
  const checkout = findCheckout(root);
  if (checkout && (isLinked(checkout) || checkout.commonDirectory === findCheckout(record.workspace)?.commonDirectory))
    return false;
  // A command's text does not show the folder that `mktemp` makes, so a temporary one is judged by its creation time.
  const isTemporary = temporaryFolders().some((each) => isWithin(root, each));
  const sessionStartedAt = birthTimeOf(sessionFolder(topSessionId(record)));
  return hasCreated(record, root) || (isTemporary && sessionStartedAt > 0 && birthTimeOf(root) > sessionStartedAt);
}

/** Whether nobody but this session is expected to save a file in the checkout. */
export function hasToItself(record: SessionRecord, root: string): boolean {
  const checkout = findCheckout(root);
  const isOwnWorktree =
    checkout !== null && isLinked(checkout) && (hasCreated(record, root) || isWithin(record.workspace, root));
  return (isOwnWorktree || isScratchRepository(record, root)) && othersIn(root, record).length === 0;
}

/** Zero where the file system does not record it. */
function birthTimeOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.birthtimeMs ?? 0;
}

function topSessionId(record: SessionRecord): string {
  return (ancestorsOf(record).at(-1) ?? record).id;
}

function markerFolderOf(record: SessionRecord): StateFolder {
  return folderOfSession(topSessionId(record), FILES.git);
}

function markerNameOf(root: string): string {
  return `created-${hashedName(realPathOrGiven(root))}`;
}
