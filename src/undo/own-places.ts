import { statSync } from "node:fs";
import { findCheckout, isLinked } from "../checkout/checkout.ts";
import { FILES, hashedName, sessionFolder } from "../session/locations.ts";
import { ancestorsOf, othersIn } from "../session/presence.ts";
import type { SessionRecord } from "../session/record.ts";
import { folderOfSession, type StateFolder } from "../session/state-folder.ts";
import { realPath } from "../system/native-files.ts";
import { isWithin } from "../system/paths.ts";

// The checkouts that are a session's own. Its subagents share them.

/** For a worktree that the session has made, or a repository that it creates in a new or empty folder. */
export function markCreated(record: SessionRecord, root: string): void {
  marksOf(record).touch(markOf(root));
}

export function hasCreated(record: SessionRecord, root: string): boolean {
  return marksOf(record).modifiedAt(markOf(root)) !== null;
}

/** A repository that the session has created, so that even what was there before its first checkpoint is the session's. */
export function isScratchRepository(record: SessionRecord, root: string): boolean {
  const checkout = findCheckout(root);
  if (checkout && (isLinked(checkout) || checkout.commonDirectory === findCheckout(record.workspace)?.commonDirectory))
    return false;
  // The text does not show the folder that `mktemp` makes.
  const isTemporary = ["/tmp", process.env.TMPDIR || "/tmp"].some((each) => isWithin(root, realPath(each) ?? each));
  return (
    hasCreated(record, root) || (isTemporary && birthOf(root) > (birthOf(sessionFolder(topOf(record))) || Number.NaN))
  );
}

/** Nobody else is expected to save a file there. */
export function hasToItself(record: SessionRecord, root: string): boolean {
  const checkout = findCheckout(root);
  const isOwnWorktree =
    checkout !== null && isLinked(checkout) && (hasCreated(record, root) || isWithin(record.workspace, root));
  return (isOwnWorktree || isScratchRepository(record, root)) && othersIn(root, record).length === 0;
}

function birthOf(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.birthtimeMs ?? 0;
}

function topOf(record: SessionRecord): string {
  return (ancestorsOf(record).at(-1) ?? record).id;
}

function marksOf(record: SessionRecord): StateFolder {
  return folderOfSession(topOf(record), FILES.git);
}

function markOf(root: string): string {
  return `created-${hashedName(realPath(root) ?? root)}`;
}
