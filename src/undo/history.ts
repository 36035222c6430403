import { findCheckout } from "../checkout/checkout.ts";
import { findSession } from "../session/session.ts";
import { attempt, CdshError, EXIT } from "../system/errors.ts";
import { isDirectory, stat } from "../system/files.ts";
import { type ByteString, toBytes } from "../system/text.ts";
import { tryCheckpoint, updateTimeline } from "./end-call.ts";
import { ownersOf, versionOnDisk } from "./ownership.ts";
import { ignoredPaths } from "./restore/ignored.ts";
import { planUndo } from "./restore/plan.ts";
import { rootOf } from "./roots.ts";
import { requireReadable } from "./store/access.ts";
import { canWriteStore } from "./store/files.ts";
import { OUTSIDE_CHECKOUTS, storeFolder, timelineFile } from "./store/layout.ts";
import { type Change, changesIn, type HistoryScope, isEmpty, isInScope, touches } from "./timeline/changes.ts";
import { readAllRecords, rootsOfKind } from "./timeline/log.ts";
import { type CallFile, hasExpired, readOpenCalls } from "./timeline/open-calls.ts";
import { hasOldStore, migrate } from "./upkeep/migrate.ts";
import { pruneIfDue } from "./upkeep/prune.ts";

// Finds changes in the timelines, for `changes` and `undo`. A change is what one call did to files.

export function scopeAround(directory: string): HistoryScope {
  const checkout = findCheckout(directory);
  return checkout ? { repository: checkout.commonDirectory } : { folder: directory };
}

/** Takes a checkpoint in the timelines around `folders` and the scope, where the store can be written. */
export async function bringUpToDate(scope: HistoryScope, folders: string[], limit: number): Promise<void> {
  if (!(isDirectory(storeFolder()) || hasOldStore()) || !canWriteStore()) return;
  migrate(() => {});
  const workspace = "session" in scope ? findSession(scope.session)?.record.workspace : undefined;
  for (const folder of folders) requireReadable(rootOf(folder, workspace ?? folder) ?? OUTSIDE_CHECKOUTS);
  const isNear = (root: string): boolean =>
    [...folders, workspace].some((folder) => folder !== undefined && rootOf(folder, root) === root) ||
    ("repository" in scope && findCheckout(root)?.commonDirectory === scope.repository);
  const nearbyRoots = rootsOfKind("files").filter((root) => stat(timelineFile(root, "snapshot")) && isNear(root));
  const needsCheckpoint = (call: CallFile): boolean =>
    call.root === OUTSIDE_CHECKOUTS ||
    hasExpired(call) ||
    ("session" in scope && call.origin.session === scope.session);
  const open = readOpenCalls().filter(needsCheckpoint);
  for (const root of new Set([...open.map((call) => call.root), ...nearbyRoots])) await tryCheckpoint({ root, limit });
  attempt(() => pruneIfDue(limit));
}

/** The changes of every session and of the user, newest first. */
export function allChanges(): Change[] {
  return changesIn(readAllRecords());
}

/**
 * The changes in a scope, newest first. `withUnowned` adds those made between calls, by the user or a background job.
 */
export function listChanges(
  scope: HistoryScope,
  withUnowned = false,
  all: Change[] = allChanges(),
): IteratorObject<Change> {
  return all
    .values()
    .filter((change) => (withUnowned || change.call !== null) && isInScope(change, scope) && !isEmpty(change));
}

export function changeNumbered(id: number, all: Change[] = allChanges()): Change {
  const change = all.find((each) => each.id === id);
  if (change === undefined)
    throw new CdshError(`there is no change ${id}.\n\`cdsh changes --all\` lists those that are kept.`);
  return change;
}

export function parseChangeId(text: string): number {
  if (/^[1-9]\d{0,14}$/.test(text)) return Number(text);
  throw new CdshError("a change is named by its number, as `cdsh changes` shows it.", EXIT.usage);
}

/**
 * The change that `undo` takes when none is named. With no session, that is the newest in the checkout of `directory`.
 * With `only`, it is the newest that touches those paths.
 */
export function newestUndoable(
  all: Change[],
  scope: HistoryScope,
  directory: string,
  only: ByteString[] | null,
): Change | undefined {
  const current = "repository" in scope && only === null ? findCheckout(directory) : null;
  const fileRoots = new Set(rootsOfKind("files"));
  const isInCurrentCheckout = ({ roots, checkout }: Change): boolean => {
    const changedRoots = roots.filter((root) => fileRoots.has(root));
    const isCurrent = (root: string | null): boolean => {
      if (root === current?.root) return true;
      if (isDirectory(root ?? "/")) return false;
      // A removed worktree counts for the main checkout, and for the one where the call ran.
      return current?.gitDirectory === current?.commonDirectory || checkout === current?.root;
    };
    return (changedRoots.length > 0 ? changedRoots : [checkout]).some(isCurrent);
  };
  const undoable = listChanges(scope, false, all).filter(
    (change) => isUndoable(change) && (only ? touches(change, only) : current === null || isInCurrentCheckout(change)),
  );
  let newest: Change | undefined;
  for (const change of undoable) {
    newest ??= change;
    if (only || !holdsOnlyRewrittenIgnoredFiles(change)) return change;
  }
  return newest;
}

/**
 * Whether a change holds only ignored files that have been rewritten since, such as a server's log. `undo` passes over
 * those.
 */
function holdsOnlyRewrittenIgnoredFiles(change: Change): boolean {
  const { differences, losses, droppedStashes, pruned, call } = change;
  const hasGitLosses = losses.length + droppedStashes.length + pruned.length > 0;
  if (hasGitLosses || !differences.every(({ before, after }) => before && after)) return false;
  if (ignoredPaths(differences.map(({ path }) => path)).size < differences.length) return false;
  // The call that runs this undo is among the changes too.
  return call?.undoes !== undefined || planUndo([change], { only: null, force: false }).paths.length === 0;
}

/** A change and the earlier ones of the same call that can still be undone, newest first. */
export function partsOf(last: Change, all: Change[]): Change[] {
  return all.filter((change) => change === last || (change.call?.name === last.call?.name && isUndoable(change)));
}

/** A change and its session's later ones, newest first. */
export function changesSince(first: Change, all: Change[]): Change[] {
  const { session, repositories } = first;
  const hasSameAuthor = (change: Change): boolean => {
    if (session !== null) return isInScope(change, { session });
    // With no session, a change is either the user's cdsh command or an edit between calls.
    const isSameKind = change.session === null && (change.call === null) === (first.call === null);
    return isSameKind && String(change.repositories) === String(repositories);
  };
  return [
    ...all.filter((change) => change.id > first.id && hasSameAuthor(change) && isUndoable(change) && !isEmpty(change)),
    first,
  ];
}

function isUndoable({ undoneBy, undoes, isDoubtful }: Change): boolean {
  return undoneBy === null && undoes.length === 0 && !isDoubtful;
}

/**
 * Maps each path to the session whose call left the file as it is now, followed by that session's ancestors. A path
 * that is missing from the map is the user's, or may be.
 */
export async function whoChanged(root: string, paths: string[], limit: number): Promise<Map<string, string[]>> {
  await updateTimeline(root, limit);
  const owners = ownersOf(
    root,
    paths.map((path) => versionOnDisk(toBytes(path))),
  );
  return new Map(
    paths.flatMap((path, index) => {
      const [last] = owners[index] ?? [];
      return last?.call?.session && !last.mayBeUsers ? [[path, [last.call.session, ...last.call.owners]]] : [];
    }),
  );
}
