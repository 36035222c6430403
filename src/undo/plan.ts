import { childOf, kindIn, namesBelow, parentOf, stampOf, withRealParent } from "../system/byte-paths.ts";
import { basename, isWithin } from "../system/paths.ts";
import type { ByteString } from "../system/text.ts";
import { byPath, type Change, changesAfter } from "./changes.ts";
import { hasContent, hashFile } from "./contents.ts";
import { type Difference, describeGap, type Entry, entryOf, hasSameContent, isSame } from "./entry.ts";

/** One path to put back. `before` is what is there now, and `after` what will be. */
export interface Restoring extends Difference {
  /** There is no copy, but the call only moved it, to here. */
  movedTo?: ByteString;
}

export interface Plan {
  /** Newest first. */
  changes: Change[];
  /** Sorted by path. */
  paths: Restoring[];
  /** Changed since. They are among `paths`, for when the user insists. `by` is null for somebody unknown. */
  conflicts: { path: ByteString; by: Change | null }[];
  /** What stays as it is, and why. */
  left: { path: ByteString; why: string }[];
  /** Only some paths were asked for. */
  isPartial: boolean;
}

const NEW_FOLDER: Entry = { kind: "folder", mode: 0o755, size: 0, identity: "" };

/** How to take changes back, as the disk is now. It writes nothing. */
export function planUndo(changes: Change[], only: ByteString[] | null): Plan {
  const plan: Plan = { changes, paths: [], conflicts: [], left: [], isPartial: only !== null };
  const histories = Map.groupBy(
    changes.flatMap(({ differences }) => differences),
    ({ path }) => path,
  );
  const since = lazily(() => laterDifferences(changes));
  const wanted = new Map<ByteString, Restoring>();
  for (const [path, history] of histories) {
    if (only && !only.some((each) => isWithin(path, each))) continue;
    const now = entryNow(path);
    let goal = walkBack(now, history);
    if (goal === undefined) {
      goal = history.at(-1)?.before ?? null;
      const by =
        since()
          .get(path)
          ?.findLast(({ after }) => isSame(after, now))?.change ?? null;
      const isCutShort = by?.isPartial && by.undoes?.some((id) => changes.some((change) => change.id === id));
      if (!isCutShort && !isSame(now, goal)) plan.conflicts.push({ path, by });
    }
    if (!isSame(now, goal)) wanted.set(path, { path, before: now, after: goal });
  }
  findCaseRenames(wanted, histories);
  findMoves(wanted);
  const leave = (path: ByteString, why: string): void => {
    wanted.delete(path);
    plan.left.push({ path, why });
  };
  for (const { path, before, after, movedTo } of [...wanted.values()]) {
    if (after === null || movedTo || (before && hasSameContent(before, after))) continue;
    if (after.gap) leave(path, `not kept: ${describeGap(after.gap)}`);
    else if (after.content && !hasContent(after.content)) leave(path, "its copy is gone from the store");
  }
  keepOccupiedFolders(wanted, leave);
  addParents(wanted, histories, leave);
  plan.paths = [...wanted.values()].sort(byPath);
  plan.conflicts = plan.conflicts.filter(({ path }) => wanted.has(path)).sort(byPath);
  plan.left.sort(byPath);
  return plan;
}

/** What is reached through a link is another file, and so is never written. */
function entryNow(path: ByteString): Entry | null {
  const stamp = withRealParent(path) === path ? stampOf(path) : null;
  const kind = kindIn(stamp);
  if (stamp === null || kind === null) return null;
  return entryOf({ stamp, content: (kind !== "folder" && hashFile(path, kind === "link")) || undefined });
}

/**
 * The state before all of a path's history. Undefined when something else has come between. Calls that ran side by
 * side may have been numbered in another order than they wrote in, so each step is found by what it left.
 */
function walkBack(now: Entry | null, history: Difference[]): Entry | null | undefined {
  let state = now;
  const left = [...history];
  while (left.length > 0) {
    const isDone = isSame(left[0]?.before ?? null, state);
    const next = isDone ? 0 : left.findIndex(({ after }) => isSame(after, state));
    if (next < 0) return undefined;
    state = left.splice(next, 1)[0]?.before ?? null;
  }
  return state;
}

function laterDifferences(changes: Change[]): Map<ByteString, (Difference & { change: Change })[]> {
  const later = changesAfter(changes.at(-1)?.id ?? 0).filter(({ id }) => !changes.some((each) => each.id === id));
  return Map.groupBy(
    later.flatMap((change) => change.differences.map((each) => ({ ...each, change }))),
    ({ path }) => path,
  );
}

/** Where the disk ignores letter case, the old name of a renamed file seems to be there still, and would go with the new. */
function findCaseRenames(wanted: Map<ByteString, Restoring>, histories: Map<ByteString, Difference[]>): void {
  const removed = new Map(
    [...wanted.values()].filter(({ after }) => !after).map((each) => [each.path.toLowerCase(), each]),
  );
  for (const [path, history] of removed.size > 0 ? histories : []) {
    const twin = removed.get(path.toLowerCase());
    if (twin && twin.path !== path && entryNow(path)?.identity === twin.before?.identity)
      wanted.set(path, { path, before: null, after: history.at(-1)?.before ?? null });
  }
}

function findMoves(wanted: Map<ByteString, Restoring>): void {
  const added = [...wanted.values()].filter(({ after }) => after === null);
  const byIdentity = new Map(added.map((each) => [each.before?.identity, each]));
  for (const each of wanted.values()) {
    const source = each.after?.gap ? byIdentity.get(each.after.identity) : undefined;
    if (source === undefined || source.before?.kind !== each.after?.kind) continue;
    // A folder is known only by its inode, which a new one may have been given.
    if (each.after?.gap === "remade" && basename(source.path) !== basename(each.path)) continue;
    each.movedTo = source.path;
    byIdentity.delete(each.after?.identity);
  }
}

type Leave = (path: ByteString, why: string) => void;

/** A folder goes only if all that it holds does. */
function keepOccupiedFolders(wanted: Map<ByteString, Restoring>, leave: Leave): void {
  const moved = new Set([...wanted.values()].map(({ movedTo }) => movedTo));
  for (const { path, before, after } of [...wanted.values()].sort(byPath).reverse()) {
    if (before?.kind !== "folder" || after?.kind === "folder" || moved.has(path)) continue;
    const names = namesOrNull(path);
    if (!names?.every((name) => wanted.get(childOf(path, name))?.after === null)) leave(path, "it holds other files");
  }
}

function namesOrNull(folder: ByteString): ByteString[] | null {
  try {
    return namesBelow(folder);
  } catch {
    return null;
  }
}

/** Each path needs a real folder around it. One that has gone since is made again. */
function addParents(wanted: Map<ByteString, Restoring>, histories: Map<ByteString, Difference[]>, leave: Leave): void {
  const known = new Map<ByteString, boolean>([["/" as ByteString, true]]);
  const willBeFolder = (path: ByteString): boolean => {
    if (!known.has(path)) known.set(path, willBeFolder(parentOf(path)) && provide(path));
    return known.get(path) as boolean;
  };
  const provide = (path: ByteString): boolean => {
    if (wanted.has(path)) return wanted.get(path)?.after?.kind === "folder";
    const stamp = withRealParent(path) === path ? stampOf(path) : null;
    if (stamp) return kindIn(stamp) === "folder";
    const old = histories.get(path)?.at(-1)?.before;
    wanted.set(path, { path, before: null, after: old?.kind === "folder" ? { ...old, gap: undefined } : NEW_FOLDER });
    return true;
  };
  for (const { path, after, movedTo } of [...wanted.values()]) {
    if (after === null || willBeFolder(parentOf(path))) continue;
    leave(path, "something else has taken its folder's place");
    if (movedTo) leave(movedTo, "it cannot be moved back");
  }
}

function lazily<Value>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => (value ??= make());
}
