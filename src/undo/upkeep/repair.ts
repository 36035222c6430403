import { removeFile, stat } from "../../system/files.ts";
import { isWithin } from "../../system/paths.ts";
import type { ByteString } from "../../system/text.ts";
import type { Entry, Item, SkipReason } from "../scan/entry.ts";
import { itemsIn, listingOf, pathIn, UNKNOWN_SELF } from "../scan/tree.ts";
import { requireAccess } from "../store/access.ts";
import { DamagedContent, EMPTY, readContent } from "../store/contents.ts";
import { inStore } from "../store/layout.ts";
import { isPartialMirror, mirrorOf } from "../store/objects.ts";
import { ContentReader } from "../store/reader.ts";
import { lockTimeline } from "../timeline/lock.ts";
import { readAllRecords, readRecords, replaceRecords, type Timeline, timelines } from "../timeline/log.ts";
import { differencesOf, type LogRecord } from "../timeline/record.ts";
import { parseObjectPath } from "../timeline/scan-repository.ts";
import { Snapshot } from "../timeline/snapshot.ts";
import { Inventory } from "./inventory.ts";

// Changes to the store that no checkpoint makes: for copies that are damaged, and for those that the user wants erased.

/**
 * Replaces a timeline's log, whose lock the caller holds. The snapshot is saved first, since the old log may hold a
 * part of it, and again afterwards, so that it refers to the new log.
 */
export function rewriteLog(snapshot: Snapshot, records: LogRecord[]): void {
  if (!snapshot.isEmpty) snapshot.save();
  replaceRecords(snapshot.root, records);
  if (!snapshot.isEmpty) snapshot.save();
}

/** Reads every copy, and deletes those that are not what was stored. Returns how many those were. */
export function removeDamagedContents(): number {
  const stored = [...new Inventory(() => {}).contents];
  let damaged = 0;
  // Blocks come first, so that a list with a damaged block is found too.
  for (const [id, { path }] of stored.sort(([, a], [, b]) => a.blocks.length - b.blocks.length)) {
    try {
      readContent(id, () => {});
    } catch (error) {
      if (!(error instanceof DamagedContent)) throw error;
      removeFile(path);
      damaged++;
    }
  }
  return damaged;
}

/** Marks the files whose copies are missing, so that the next checkpoint saves them again. Counts them by timeline. */
export function markMissingCopies(): (Timeline & { missing: number })[] {
  return timelines().map((timeline) => {
    using _ = lockTimeline(timeline.root);
    const snapshot = new Snapshot(timeline.root);
    const ids = snapshot.tree.values().flatMap((listing) => itemsIn(listing).flatMap(({ content }) => content ?? []));
    const missing = new ContentReader(snapshot.head.repositories, "mirrors").missingAmong(ids);
    const isMissing = (path: ByteString, { content, skipped }: Item): boolean => {
      const object = skipped === "object" ? parseObjectPath(path) : null;
      if (object === null) return missing.has(content ?? "");
      return !stat(`${mirrorOf(object.source)}/objects/${object.relativePath}`) && !isPartialMirror(object.source);
    };
    return { ...timeline, missing: markAsUncopied(snapshot, isMissing, "failed") };
  });
}

function markAsUncopied(
  snapshot: Snapshot,
  isDropped: (path: ByteString, item: Item) => boolean,
  skipped: SkipReason,
): number {
  let count = 0;
  for (const [folder, listing] of snapshot.tree) {
    const items = itemsIn(listing);
    const dropped = items.filter((item) => isDropped(pathIn(folder, item.name), item));
    for (const item of dropped) Object.assign(item, { content: undefined, skipped, isRecent: skipped === "failed" });
    if (dropped.length > 0) snapshot.tree.set(folder, listingOf(folder, UNKNOWN_SELF, items));
    count += dropped.length;
  }
  if (count > 0) snapshot.save();
  return count;
}

/** The ids of every stored version at and below a path. */
export function versionsOf(path: ByteString): Set<string> {
  // A timeline that cannot be read may hold versions, which erasing would miss.
  requireAccess(inStore("timelines"));
  return new Set(
    storedVersions()
      .filter((each) => isWithin(each.path, path))
      .map(({ content }) => content),
  );
}

/** The other paths that have had one of this path's contents, such as a worktree's copy of `.env`. */
export function copiesOf(path: ByteString): ByteString[] {
  const ids = versionsOf(path);
  const copies = storedVersions().filter(
    (each) => each.content !== EMPTY && ids.has(each.content) && !isWithin(each.path, path),
  );
  return [...new Set(copies.map((each) => each.path))];
}

function* storedVersions(): Generator<{ path: ByteString; content: string }> {
  for (const { root } of timelines()) {
    for (const record of readRecords(root))
      for (const { path, before, after } of differencesOf(record))
        for (const entry of [before, after]) if (entry?.content) yield { path, content: entry.content };
    for (const [folder, listing] of new Snapshot(root).tree)
      for (const { name, content } of itemsIn(listing)) if (content) yield { path: pathIn(folder, name), content };
  }
}

/** Erases every version of a path, under whatever name it was stored, and the text of the commands that wrote it. */
export function forget(path: ByteString): void {
  const ids = versionsOf(path);
  const copies = new Set(copiesOf(path));
  const hasForgottenContent = (each: ByteString): boolean => copies.has(each) || isWithin(each, path);
  const inventory = new Inventory(() => {});
  const withoutContent = (entry: Entry | null): Entry | null =>
    entry && ids.has(entry.content ?? "") ? { ...entry, content: undefined, skipped: "forgotten" } : entry;
  const all = readAllRecords();
  const writingCalls = new Set(
    all
      .filter((each) => differencesOf(each).some((one) => one.after?.content && isWithin(one.path, path)))
      .map(({ call }) => call?.name),
  );
  for (const { root } of timelines()) {
    using _ = lockTimeline(root);
    const snapshot = new Snapshot(root);
    markAsUncopied(snapshot, (each, { content }) => ids.has(content ?? "") && hasForgottenContent(each), "forgotten");
    const records = readRecords(root).map((record) => ({
      ...record,
      call:
        record.call && writingCalls.has(record.call.name)
          ? { ...record.call, command: "(erased)", prompt: undefined }
          : record.call,
      differences: differencesOf(record).map((each) =>
        hasForgottenContent(each.path)
          ? { ...each, before: withoutContent(each.before), after: withoutContent(each.after) }
          : each,
      ),
    }));
    rewriteLog(snapshot, records);
    for (const { before, after } of records.flatMap(({ differences }) => differences))
      for (const entry of [before, after]) inventory.hold(entry?.content ?? "");
    for (const listing of snapshot.tree.values())
      for (const { content } of itemsIn(listing)) inventory.hold(content ?? "");
  }
  for (const id of ids) {
    const stored = inventory.contents.get(id);
    if (stored === undefined) continue;
    const blocks = stored.blocks.flatMap((block) => inventory.contents.get(block) ?? []);
    for (const each of [stored, ...blocks]) if (each.references === 0) removeFile(each.path);
  }
}
