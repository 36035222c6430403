import { namesBelow } from "../../system/byte-paths.ts";
import { attempt } from "../../system/errors.ts";
import { collectGarbageAfter } from "../../system/garbage.ts";
import {
  changeTimeIn,
  identityIn,
  inodeIn,
  isHardLinked,
  isSameStamp,
  kindIn,
  type Stamp,
  stampOf,
} from "../../system/stamps.ts";
import type { ByteString } from "../../system/text.ts";
import { type Difference, entryOf, type Item, isSame, type SkipReason, UNDO_TEMPORARY_NAME } from "./entry.ts";
import { isUpToDate, itemsIn, listingOf, pathIn, selfOf, TOP_PATHS, type Tree, UNKNOWN_SELF } from "./tree.ts";

// Compares the files on the disk with the last checkpoint's.

export interface ScanRules {
  /** Why something that is new or has changed gets no copy. `known` is what the last scan found there. */
  reasonToSkip(path: ByteString, stamp: Stamp, known: Item | undefined): SkipReason | undefined;
  /** Gives each file its `content`, or a reason why it has none. */
  save(files: Unsaved[]): void;
  /** A path that is passed over as if it were not there. */
  isHidden?(path: ByteString): boolean;
  /** Where a path is on the disk, for a tree that has been moved. */
  locate?(path: ByteString): ByteString;
  /** Called before a folder is read, and when it has left the tree. */
  onVisit?(folder: ByteString): void;
  onDrop?(folder: ByteString): void;
}

/** A file whose content the store may lack. */
export interface Unsaved {
  path: ByteString;
  item: Item;
}

interface ReadFolder {
  folder: ByteString;
  self: Item;
  items: Item[];
  /** The items that may differ, each with what was there. Empty for a folder whose earlier state is unknown. */
  changed: [known: Item | undefined, item: Item][];
}

/** The kernel stamps files by a clock that ticks every few milliseconds, and some file systems only by the second. */
const clockTickMs = (time: number): number => (time % 1000 === 0 ? 2000 : 25);
/** Files are saved this many at a time, which bounds the memory of a first scan. */
const BATCH_SIZE = 4000;

/** Brings some folders of a tree up to date, in place, and lists how they differed. */
export class Scan {
  /** The tree has changed in a way that `differences` does not list, as when a folder is entered for the first time. */
  hasUnlistedChanges = false;
  /** A file has gained a hard link, so a write to it may have changed a folder that this scan did not read. */
  hasNewHardLink = false;
  private readonly found = new Map<ByteString, Difference>();
  private readonly visited = new Set<ByteString>();
  private unsaved: Unsaved[] = [];
  private pendingFolders: ReadFolder[] = [];
  private readonly startedAt = Date.now();
  private readonly tree: Tree;
  private readonly rules: ScanRules;

  constructor(tree: Tree, rules: ScanRules) {
    this.tree = tree;
    this.rules = rules;
  }

  /** Scans the tree's topmost paths. `known` are those of the last scan; a new one is recorded, and not compared. */
  scanTops(paths: ByteString[], known: ByteString[], rechecksSkipped: boolean): void {
    const earlier = new Set(known);
    const asked = new Set<string>(paths);
    // A top that is no longer asked about has not been deleted.
    const stillAsked = itemsIn(this.tree.get(TOP_PATHS)).filter(({ name }) => asked.has(name));
    this.tree.set(TOP_PATHS, listingOf(TOP_PATHS, UNKNOWN_SELF, stillAsked));
    this.read(TOP_PATHS, UNKNOWN_SELF, [...asked], (path) => earlier.has(path), rechecksSkipped);
    this.flush();
  }

  /** Scans folders of the tree. With `rechecksSkipped`, what was skipped there is judged anew. */
  scanFolders(folders: Iterable<ByteString>, rechecksSkipped = false): void {
    // Sorting puts each folder after those above it, one of which may have become a link.
    for (const folder of [...folders].sort()) {
      const listing = this.tree.get(folder);
      if (listing === undefined || folder === TOP_PATHS || (this.visited.has(folder) && !rechecksSkipped)) continue;
      this.rules.onVisit?.(folder);
      if (rechecksSkipped || this.rules.locate || !isUpToDate(folder, listing))
        this.enter(folder, true, rechecksSkipped);
    }
    this.flush();
  }

  differences(): Difference[] {
    return [...this.found.values()];
  }

  /** Reads a folder. False when it cannot be read, and what was known of it then stays. */
  private enter(folder: ByteString, isCompared: boolean, rechecksSkipped = false): boolean {
    const old = this.tree.get(folder);
    const stamp = attempt(() => stampOf(this.locate(folder)));
    if (stamp === null || kindIn(stamp) !== "folder") return false;
    const oldSelf = old && selfOf(old);
    const hasSameNames = oldSelf && !oldSelf.isRecent && isSameStamp(oldSelf.stamp, stamp);
    const names = hasSameNames ? null : attempt(() => namesBelow(this.locate(folder)));
    if (!hasSameNames && names === null) return false;
    this.visited.add(folder);
    this.read(folder, { name: ".", stamp, isRecent: this.isRecent(stamp) }, names, () => isCompared, rechecksSkipped);
    if (this.unsaved.length >= BATCH_SIZE || this.pendingFolders.length >= BATCH_SIZE) this.flush();
    return true;
  }

  /**
   * Reads a folder's items. Null `names` means the same names as at the last scan. A path for which `isCompared` is
   * false has no known earlier state, so it is recorded without a difference.
   */
  private read(
    folder: ByteString,
    self: Item,
    names: string[] | null,
    isCompared: (path: ByteString) => boolean,
    rechecksSkipped: boolean,
  ): void {
    const unseen = new Map(itemsIn(this.tree.get(folder)).map((item) => [item.name, item]));
    const read: ReadFolder = { folder, self, items: [], changed: [] };
    for (const name of names ?? [...unseen.keys()]) {
      const path = pathIn(folder, name);
      const known = unseen.get(name);
      if (name === UNDO_TEMPORARY_NAME || this.rules.isHidden?.(path)) continue;
      const item = this.itemAt(path, name, known, isCompared(path), rechecksSkipped);
      if (item === undefined) continue;
      unseen.delete(name);
      read.items.push(item);
      if (!isCompared(path)) this.hasUnlistedChanges = true;
      else if (item !== known) read.changed.push([known, item]);
    }
    for (const [name, known] of unseen) this.remove(pathIn(folder, name), known);
    this.pendingFolders.push(read);
  }

  /** Undefined when nothing is there, or only a device, a socket or a pipe. */
  private itemAt(
    path: ByteString,
    name: string,
    known: Item | undefined,
    isCompared: boolean,
    rechecksSkipped: boolean,
  ): Item | undefined {
    if (known?.skipped === "object") return known;
    const stamp = attempt(() => stampOf(this.locate(path)) ?? undefined);
    // Null means that `stat` failed, so what was known stays. Undefined means that the path is gone.
    if (stamp === null) return known;
    if (stamp === undefined || kindIn(stamp) === null) return undefined;
    if (kindIn(stamp) === "folder")
      return this.folderAt(path, { name, stamp, isRecent: false }, known, isCompared, rechecksSkipped);
    if (known && !known.isRecent && isSameStamp(known.stamp, stamp) && !(rechecksSkipped && hasRecheckableSkip(known)))
      return known;
    if (known && kindIn(known.stamp) === "folder") this.removeBelow(path);
    if (isHardLinked(stamp) && !(known && isHardLinked(known.stamp))) this.hasNewHardLink = true;
    // A file that was not written keeps its copy, whatever the rules would now say.
    const skipped = hasCopyOf(known, stamp) ? undefined : this.rules.reasonToSkip(path, stamp, known);
    const item = { name, stamp, isRecent: this.isRecent(stamp), skipped };
    if (!item.skipped) this.unsaved.push({ path: this.locate(path), item });
    return item;
  }

  private folderAt(
    path: ByteString,
    item: Item,
    known: Item | undefined,
    isCompared: boolean,
    rechecksSkipped: boolean,
  ): Item {
    const wasFolder = known !== undefined && kindIn(known.stamp) === "folder";
    // The folder's own listing tells what has changed in it.
    if (this.tree.has(path) || this.visited.has(path)) return item;
    const keepsSkipReason =
      wasFolder && !rechecksSkipped && known.skipped !== "unreadable" && inodeIn(known.stamp) === inodeIn(item.stamp);
    item.skipped = keepsSkipReason ? known.skipped : this.rules.reasonToSkip(path, item.stamp, known);
    if (item.skipped) return item;
    this.rules.onVisit?.(path);
    if (!this.enter(path, isCompared && !wasFolder)) item.skipped = "unreadable";
    return item;
  }

  private remove(path: ByteString, known: Item): void {
    if (!this.found.has(path)) this.found.set(path, { path, before: entryOf(known), after: null });
    if (kindIn(known.stamp) === "folder") this.removeBelow(path);
  }

  private removeBelow(folder: ByteString): void {
    for (const item of itemsIn(this.tree.get(folder))) this.remove(pathIn(folder, item.name), item);
    this.tree.delete(folder);
    this.rules.onDrop?.(folder);
  }

  /** Saves the files read so far, and then records their folders, whose listings need the files' ids. */
  private flush(): void {
    if (this.unsaved.length > 0) this.rules.save(this.unsaved);
    for (const { folder, self, items, changed } of this.pendingFolders) {
      for (const [known, item] of changed) {
        // A file that was not written keeps its copy, although it may have vanished before it could be read again.
        if (item.content === undefined && hasCopyOf(known, item.stamp))
          Object.assign(item, { content: known.content, skipped: undefined });
      }
      this.tree.set(folder, listingOf(folder, self, items));
      for (const [known, item] of changed) {
        const path = pathIn(folder, item.name);
        const before = known ? entryOf(known) : null;
        const after = entryOf(item);
        if (!isSame(before, after)) this.found.set(path, { path, before, ...this.found.get(path), after });
        else if (before?.skipped !== after.skipped) this.hasUnlistedChanges = true;
      }
    }
    const count = this.unsaved.length;
    this.unsaved = [];
    this.pendingFolders = [];
    collectGarbageAfter(count * 4);
  }

  private isRecent(stamp: Stamp): boolean {
    return changeTimeIn(stamp) > this.startedAt - clockTickMs(changeTimeIn(stamp));
  }

  private locate(path: ByteString): ByteString {
    return this.rules.locate?.(path) ?? path;
  }
}

/** Whether the last scan saved this file, and it has not been written since. */
function hasCopyOf(known: Item | undefined, stamp: Stamp): known is Item & { content: string } {
  return known?.content !== undefined && identityIn(known.stamp) === identityIn(stamp);
}

function hasRecheckableSkip({ skipped }: Item): boolean {
  return skipped !== undefined && skipped !== "forgotten";
}
