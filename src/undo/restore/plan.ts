import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { findCheckout } from "../../checkout/checkout.ts";
import { branchOf } from "../../checkout/repository.ts";
import { raw, upwardsFrom } from "../../system/byte-paths.ts";
import { collectGarbageAfter } from "../../system/garbage.ts";
import type { ByteString } from "../../system/text.ts";
import { byPath, type Difference, describeSkip, type Entry, hasSameContent, isSame } from "../scan/entry.ts";
import { idOf } from "../store/contents.ts";
import { ContentReader } from "../store/reader.ts";
import type { Change, ChangedPath } from "../timeline/changes.ts";
import { Disk } from "./disk.ts";
import { emptyFoldersInTheWay, fitFolders } from "./folders.ts";
import { ignoredPaths } from "./ignored.ts";
import { databasesInUse, isJournal, openForWriting } from "./in-use.ts";
import { MAX_MERGED_BYTES, mergeBack } from "./merge.ts";

// Works out what an undo has to do to each path, and what it must leave alone.

/** A path to put back. `before` is what is there now, and `after` what will be. */
export interface PathToRestore extends Difference {
  /** Where the call moved the file. There is no copy, so it is moved back from there. */
  movedTo?: ByteString;
  /** The text, for a file whose later edits stay. */
  merged?: Buffer;
}

/** A path that stays as it is, and the option that would restore it all the same. */
export interface SkippedPath {
  path: ByteString;
  why: string;
  option?: "--path" | "--force";
}

export interface UndoPlan {
  /** Newest first. */
  changes: Change[];
  /** Sorted by path. */
  paths: PathToRestore[];
  /** Paths that have changed since, in a way that cannot be merged. They are among `paths` too, for `--force`. */
  conflicts: ByteString[];
  /** A checkout that is on another branch than the change left it on. Null is a detached HEAD. */
  switched: { root: string; from: string | null; to: string | null } | null;
  /** The paths that the undo leaves as they are. */
  left: SkippedPath[];
  /** Only some paths were asked for. */
  isPartial: boolean;
  reader: ContentReader;
}

export interface PlanOptions {
  /** Restores only these paths and what lies below them. Null for all. */
  only: ByteString[] | null;
  /** Restores every path exactly, whoever has changed it since. */
  force: boolean;
}

/** How to take changes back, as the disk is now. It writes nothing. */
export function planUndo(changes: Change[], { only, force }: PlanOptions): UndoPlan {
  const reader = new ContentReader([...new Set(changes.flatMap(({ repositories }) => repositories))]);
  const plan: UndoPlan = {
    changes,
    paths: [],
    conflicts: [],
    switched: null,
    left: [],
    isPartial: only !== null,
    reader,
  };
  const disk = new Disk();
  const askedPaths = new Set(only);
  const histories = Map.groupBy(
    changes.values().flatMap(({ differences }) => differences),
    ({ path }) => path,
  );
  const toRestore = new Map<ByteString, PathToRestore>();
  const leave = (path: ByteString, why: string, option?: SkippedPath["option"]): void => {
    toRestore.delete(path);
    plan.left.push({ path, why, option });
  };
  const changedSince = new Map<ByteString, ChangedPath[]>();
  for (const [path, fullHistory] of histories) {
    if (only && !upwardsFrom(path).some((each) => askedPaths.has(each))) continue;
    collectGarbageAfter();
    const now = disk.entryAt(path);
    const history = only || force ? fullHistory : untilShared(fullHistory);
    const goal = walkBack(now, history);
    const hasChangedSince = goal === undefined;
    const after = hasChangedSince ? (history.at(-1)?.before ?? null) : goal;
    const stopsAtSharedWrite = history.length < fullHistory.length && now?.kind !== "folder";
    if (!isSame(now, after)) toRestore.set(path, { path, before: now, after });
    else if (stopsAtSharedWrite && !isSame(now, fullHistory.at(-1)?.before ?? null))
      leave(path, "somebody else may have written it", "--path");
    if (hasChangedSince && toRestore.has(path) && !force) changedSince.set(path, history);
  }
  const ignored = ignoredPaths([...changedSince.keys()].filter((path) => toRestore.get(path)?.before !== null));
  for (const [path, history] of changedSince) {
    const restoring = toRestore.get(path) as PathToRestore;
    const merged = ignored.has(path) ? null : mergedVersion(restoring, history, reader);
    if (merged && isSame(restoring.before, merged.after)) toRestore.delete(path);
    else if (merged) toRestore.set(path, merged);
    else if (ignored.has(path)) leave(path, "it is ignored, and has changed since", "--force");
    else if (!isCutShort(restoring, history)) plan.conflicts.push(path);
  }
  if (!force) for (const { path, why } of pathsInUse(toRestore, plan.left)) leave(path, why, "--force");
  const renamed = planCaseRenames(toRestore, histories, disk);
  planMovesBack(toRestore);
  const needingCopies = [...toRestore.values()].filter(
    ({ before, after, movedTo, merged }) => after && !movedTo && !merged && !(before && hasSameContent(before, after)),
  );
  const missing = reader.missingAmong(
    needingCopies.values().flatMap(({ after }) => (after?.content ? [after.content] : [])),
  );
  for (const { path, after } of needingCopies) {
    if (after?.skipped && after.skipped !== "repository")
      leave(path, `there is no copy: ${describeSkip(after.skipped)}`);
    else if (missing.has(after?.content ?? "")) leave(path, "its copy is gone from the store");
  }
  if (force) emptyFoldersInTheWay(toRestore, disk);
  fitFolders(toRestore, histories, disk, leave);
  plan.paths = [...toRestore.values()].sort(byPath);
  plan.conflicts = plan.conflicts.filter((path) => toRestore.has(path) && !renamed.includes(path)).sort();
  plan.switched = plan.paths.length > 0 ? switchedCheckout(changes) : null;
  plan.left.sort(byPath);
  return plan;
}

/**
 * Cuts a path's history, newest first, at a write that somebody else may have made. A deletion is always taken back.
 */
function untilShared(history: ChangedPath[]): ChangedPath[] {
  const shared = history.findIndex(({ sharedWith, after }) => sharedWith !== undefined && after !== null);
  return shared < 0 ? history : history.slice(0, shared);
}

/**
 * Returns the state before all of a path's history: null if the path did not exist, undefined if something else has
 * changed it. Parallel calls may not be numbered in the order of their writes, so each step is found by its result.
 */
function walkBack(now: Entry | null, history: Difference[]): Entry | null | undefined {
  let state = now;
  const remaining = [...history];
  while (remaining.length > 0) {
    const isAlreadyUndone = isSame(remaining[0]?.before ?? null, state);
    const next = isAlreadyUndone ? 0 : remaining.findIndex(({ after }) => isSame(after, state));
    if (next < 0) return undefined;
    state = remaining.splice(next, 1)[0]?.before ?? null;
  }
  return state;
}

/** Whether a path looks as a killed undo would leave it: emptied for its replacement, or a folder with no mode yet. */
function isCutShort({ before: now, after: goal }: PathToRestore, history: Difference[]): boolean {
  if (now?.kind === "folder") return goal?.kind === "folder";
  return now === null && goal !== null && (goal.kind === "folder") !== (history[0]?.after?.kind === "folder");
}

/** Merges each step of the history out of the current text. Null on a conflict, or if a step is no edit of a text. */
function mergedVersion(
  { path, before: now }: PathToRestore,
  history: Difference[],
  reader: ContentReader,
): PathToRestore | null {
  const sides = [now, ...history.flatMap(({ before, after }) => [before, after])];
  const isMergeable = sides.every((entry) => entry?.kind === "file" && entry.content && entry.size <= MAX_MERGED_BYTES);
  if (now === null || !isMergeable) return null;
  let text: Buffer | null = readFileSync(raw(path));
  let { mode } = now;
  for (const { before, after } of history) {
    const [textBefore, textAfter] = [before, after].map((entry) => reader.wholeOrNull(entry?.content ?? ""));
    text = text && textBefore && textAfter ? mergeBack(text, textAfter, textBefore) : null;
    if (mode === after?.mode) mode = before?.mode ?? mode;
  }
  return text && { path, before: now, after: { ...now, mode, size: text.length, content: idOf(text) }, merged: text };
}

function pathsInUse(toRestore: Map<ByteString, PathToRestore>, left: SkippedPath[]): SkippedPath[] {
  const replaced = new Set(
    toRestore.values().flatMap(({ path, before }) => (before?.kind === "file" || isJournal(path) ? [path] : [])),
  );
  if (replaced.size === 0) return [];
  const databases = new Set(databasesInUse(replaced, new Set(left.map(({ path }) => path))));
  const open = ignoredPaths([...openForWriting().intersection(replaced).difference(databases)]);
  return [
    ...[...databases].map((path) => ({ path, why: "its database is in use" })),
    ...[...open].map((path) => ({ path, why: "a running program has it open" })),
  ];
}

/**
 * Plans to restore files whose name changed only in letter case, and returns their old paths. Where the disk ignores
 * case, the old name seems to be there still, and removing the new one would delete the file.
 */
function planCaseRenames(
  toRestore: Map<ByteString, PathToRestore>,
  histories: Map<ByteString, Difference[]>,
  disk: Disk,
): ByteString[] {
  const renamed: ByteString[] = [];
  const removed = new Map(
    toRestore
      .values()
      .filter(({ after }) => !after)
      .map((each) => [each.path.toLowerCase(), each]),
  );
  if (removed.size === 0) return [];
  for (const [path, history] of histories) {
    const otherCase = removed.get(path.toLowerCase());
    if (!otherCase || otherCase.path === path || disk.entryAt(path)?.identity !== otherCase.before?.identity) continue;
    toRestore.set(path, { path, before: null, after: history.at(-1)?.before ?? null });
    renamed.push(path);
  }
  return renamed;
}

/** Sets `movedTo` on each path that has no copy, but is found under another name that the undo would remove. */
function planMovesBack(toRestore: Map<ByteString, PathToRestore>): void {
  const byIdentity = new Map(
    toRestore
      .values()
      .filter(({ after }) => after === null)
      .map((each) => [each.before?.identity, each]),
  );
  for (const each of toRestore.values()) {
    const source = each.after?.skipped ? byIdentity.get(each.after.identity) : undefined;
    if (source === undefined || source.before?.kind !== each.after?.kind) continue;
    // A folder is known only by its inode, which a new folder may have reused. So its name must match too,
    // unless it was skipped for its size.
    const needsSameName = each.after?.kind === "folder" && each.after.skipped !== "large";
    if (needsSameName && basename(source.path) !== basename(each.path)) continue;
    each.movedTo = source.path;
    byIdentity.delete(each.after?.identity);
  }
}

function switchedCheckout(changes: Change[]): UndoPlan["switched"] {
  // The newest change of each checkout counts.
  for (const [root, from] of new Map(changes.toReversed().flatMap(({ branches }) => [...branches]))) {
    const checkout = findCheckout(root);
    const to = checkout?.root === root ? branchOf(checkout) : from;
    if (to !== from) return { root, from, to };
  }
  return null;
}
