import { findCheckout } from "../checkout/checkout.ts";
import { findSession } from "../session/session.ts";
import { CdshError, EXIT } from "../system/errors.ts";
import { isDirectory, stat } from "../system/files.ts";
import { type ByteString, toBytes } from "../system/text.ts";
import { tryCheckpoint, updateTimeline } from "./end-call.ts";
import { ownersOf, versionOnDisk } from "./ownership.ts";
import { ignoredPaths } from "./restore/ignored.ts";
import { planUndo } from "./restore/plan.ts";
import { rootOf } from "./roots.ts";
import { canWriteStore } from "./store/files.ts";
import { NAMED, storeFolder, timelineFile } from "./store/layout.ts";
import { type Change, changesIn, isEmpty, isInScope, type Scope, touches } from "./timeline/changes.ts";
import { readAllRecords, rootsOfKind } from "./timeline/log.ts";
import { type CallFile, hasExpired, readOpenCalls } from "./timeline/open-calls.ts";
import { hasOldStore, migrate } from "./upkeep/migrate.ts";
import { isPruningDue, prune } from "./upkeep/prune.ts";

// Finds changes in the timelines, for `changes` and `undo`. A change is what one call did to files.

export function scopeAround(directory: string): Scope {
  const checkout = findCheckout(directory);
  return checkout ? { repository: checkout.commonDirectory } : { folder: directory };
}

/** Takes a checkpoint in the timelines around `places` and the scope, where the store can be written. */
export async function bringUpToDate(scope: Scope, places: string[], limit: number): Promise<void> {
  if (!(isDirectory(storeFolder()) || hasOldStore()) || !canWriteStore()) return;
  migrate(() => {});
  const workspace = "session" in scope ? findSession(scope.session)?.record.workspace : undefined;
  const isNear = (root: string): boolean =>
    [...places, workspace].some((place) => place !== undefined && rootOf(place, root) === root) ||
    ("repository" in scope && findCheckout(root)?.commonDirectory === scope.repository);
  const nearbyRoots = rootsOfKind("files").filter((root) => stat(timelineFile(root, "snapshot")) && isNear(root));
  const isDue = (call: CallFile): boolean =>
    call.root === NAMED || hasExpired(call) || ("session" in scope && call.origin.session === scope.session);
  const open = readOpenCalls().filter(isDue);
  for (const root of new Set([...open.map((call) => call.root), ...nearbyRoots])) await tryCheckpoint({ root, limit });
  if (isPruningDue(limit)) prune(limit);
}

/** The changes of every session and of the user, newest first. */
export function allChanges(): Change[] {
  return changesIn(readAllRecords());
}

/**
 * The changes in a scope, newest first. Those made between calls, by the user or a background job, need `withNobodys`.
 */
export function listChanges(scope: Scope, withNobodys = false, all: Change[] = allChanges()): IteratorObject<Change> {
  return all
    .values()
    .filter((change) => (withNobodys || change.call !== null) && isInScope(change, scope) && !isEmpty(change));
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
 */
export function newestStanding(
  all: Change[],
  scope: Scope,
  directory: string,
  only: ByteString[] | null,
): Change | undefined {
  const here = "repository" in scope && only === null ? findCheckout(directory) : null;
  const fileRoots = new Set(rootsOfKind("files"));
  const isHere = ({ roots, checkout }: Change): boolean => {
    const places = roots.filter((root) => fileRoots.has(root));
    // A removed worktree counts as the main checkout's.
    const isOwn = (root: string | null): boolean =>
      root === here?.root ||
      (!isDirectory(root ?? "/") && (checkout === here?.root || here?.gitDirectory === here?.commonDirectory));
    return (places.length > 0 ? places : [checkout]).some(isOwn);
  };
  const undoable = listChanges(scope, false, all).filter(
    (change) => isUndoable(change) && (only ? touches(change, only) : here === null || isHere(change)),
  );
  let newest: Change | undefined;
  for (const change of undoable) {
    newest ??= change;
    if (only || !isOnlyAnothersOutput(change)) return change;
  }
  return newest;
}

/**
 * Whether a change holds only ignored files that have been rewritten since, such as a server's log. `undo` passes over
 * those.
 */
function isOnlyAnothersOutput(change: Change): boolean {
  const { differences, losses, droppedStashes, pruned, call } = change;
  if (
    losses.length + droppedStashes.length + pruned.length > 0 ||
    !differences.every(({ before, after }) => before && after)
  )
    return false;
  if (ignoredPaths(differences.map(({ path }) => path)).size < differences.length) return false;
  // The call that runs this undo is among the changes too.
  return call?.undoes !== undefined || planUndo([change], { only: null, force: false }).paths.length === 0;
}

/** A change and the earlier ones of the same call that still stand, newest first. */
export function partsOf(last: Change, all: Change[]): Change[] {
  return all.filter((change) => change === last || (change.call?.name === last.call?.name && isUndoable(change)));
}

/** A change and its session's later ones, newest first. */
export function changesSince(first: Change, all: Change[]): Change[] {
  const { session, repositories } = first;
  const isOwn = (change: Change): boolean =>
    session === null
      ? change.session === null &&
        (change.call === null) === (first.call === null) &&
        String(change.repositories) === String(repositories)
      : isInScope(change, { session });
  return [
    ...all.filter((change) => change.id > first.id && isOwn(change) && isUndoable(change) && !isEmpty(change)),
    first,
  ];
}

function isUndoable({ undoneBy, undoes, isDoubtful }: Change): boolean {
  return undoneBy === null && undoes.length === 0 && !isDoubtful;
}

/**
 * The session whose call left each of these files as it is now, and those that it worked for. A path that is missing from
 * the answer is the user's, or may be.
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
