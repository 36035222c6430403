import { findCheckout } from "../checkout/checkout.ts";
import { indexedFiles } from "../checkout/files.ts";
import { hashedName } from "../session/locations.ts";
import { uniqueName, withFolderOf } from "../system/atomic.ts";
import { changeTimeIn, kindIn, sizeIn } from "../system/byte-paths.ts";
import { CdshError } from "../system/errors.ts";
import { nodeFs, touch } from "../system/files.ts";
import { parseObject } from "../system/json.ts";
import { pathBelow } from "../system/paths.ts";
import { type ByteString, toBytes } from "../system/text.ts";
import { lastChangeId } from "./changes.ts";
import { describeGap } from "./entry.ts";
import { indexTime, isAsIndexed, LeftOut } from "./left-out.ts";
import { copyIn, Scan, sizeOfAll, TooManyFiles, type Wanted, WHILE_WAITING } from "./scan.ts";
import { inStore, removeFile, writeWhole } from "./store.ts";
import { encodeTree, gapsIn, hasWaiting, isSameListing, keptBytesIn, readTree, type Tree } from "./tree.ts";

// The latest state of each checkout. The next scan reads only the files whose stamps differ from it. Any snapshot is
// sound by itself, so several processes may scan at once, and the last one to finish wins.

export interface SnapshotHead {
  id: string;
  root: string;
  /** When the scan began, and the newest change by then. */
  at: number;
  lastChange: number;
  /** When git was last asked what it ignores. */
  reviewedAt: number;
  /** A scan takes too long for a call to wait for it. */
  isSlow: boolean;
  /** Some files have not been copied yet. */
  isUnfinished: boolean;
  hasTooManyFiles?: boolean;
}

export interface Snapshot {
  head: SnapshotHead;
  tree: Tree;
  /** Why a copy failed. */
  failure: string | null;
  /** The one that the scan began from. They share the listings that have not changed, which makes comparing quick. */
  previous?: { head: SnapshotHead; tree: Tree } | null;
}

const SLOW = { ms: 80, files: 15_000, alwaysFiles: 60_000 };
const REVIEW_MS = 30 * 60_000;
const ITEM_LIMIT = { checkout: 1_000_000, folder: 20_000 };
/** A first snapshot of more than this leans on git until the rest is copied in the background. */
const AT_FIRST = { files: 500, bytes: 16 << 20 };

export function snapshotPath(root: string): string {
  return inStore("snapshots", hashedName(root));
}

export function readHead(path: string): SnapshotHead | null {
  const fs = nodeFs();
  try {
    const descriptor = fs.openSync(path, "r");
    const start = Buffer.allocUnsafe(8192);
    const length = fs.readSync(descriptor, start, 0, start.length, 0);
    fs.closeSync(descriptor);
    return parseObject(start.toString("utf8", 0, start.subarray(0, length).indexOf("\n"))) as SnapshotHead | null;
  } catch {
    return null;
  }
}

export function isReviewDue({ reviewedAt }: SnapshotHead): boolean {
  return Date.now() - reviewedAt > REVIEW_MS;
}

/** Scans the checkout now. `isUnhurried`: nobody waits, so everything is copied. Hold `usingContents` around it. */
export function takeSnapshot(root: string, limit: number, isUnhurried = false): Snapshot {
  const old = storedSnapshot(root);
  const [at, lastChange] = [Date.now(), lastChangeId()];
  const isDue = old === null || isReviewDue(old.head);
  if (old?.head.hasTooManyFiles && !isDue) throw tooManyFiles();
  const reviews = isDue && (isUnhurried || !old?.head.isSlow);
  const head = { id: uniqueName(), root, at, lastChange, reviewedAt: reviews ? at : (old?.head.reviewedAt ?? at) };
  const leftOut = new LeftOut();
  const scan = new Scan(old?.tree ?? new Map(), {
    gapOf: (path, stamp, known) => leftOut.inSnapshot(path, stamp, reviews ? undefined : known),
    skips: ".git",
    reviews,
    finishes: isUnhurried,
    itemLimit: findCheckout(root)?.root === root ? ITEM_LIMIT.checkout : ITEM_LIMIT.folder,
  });
  try {
    scan.enter(toBytes(root));
  } catch (error) {
    if (!(error instanceof TooManyFiles)) throw error;
    writeWhole(snapshotPath(root), encodeTree({ ...head, reviewedAt: at, hasTooManyFiles: true }, new Map()));
    throw tooManyFiles();
  }
  // A scan that reads every folder says little about the next one.
  const wasSlow = reviews || old?.head.isUnfinished ? old?.head.isSlow : Date.now() - at > SLOW.ms;
  const isSlow = scan.count > SLOW.alwaysFiles || (scan.count > SLOW.files && wasSlow === true);
  const failure = copyWanted(root, scan.wanted, limit / 2 - keptBytes(old?.tree), old === null, isUnhurried);
  const tree = scan.tree();
  if (old && !reviews && !isSlow && !old.head.isSlow && isSameTree(old.tree, tree)) {
    touch(snapshotPath(root));
    return { head: { ...old.head, at, lastChange }, tree, failure };
  }
  if (!reviews && scan.wanted.some(({ path }) => path.endsWith("/.gitignore"))) head.reviewedAt = 0;
  const snapshot = {
    head: { ...head, isSlow, isUnfinished: [...tree.values()].some(hasWaiting) },
    tree,
    failure,
    previous: old,
  };
  try {
    writeWhole(snapshotPath(root), encodeTree(snapshot.head, tree));
  } catch {
    // The older snapshot only makes the next scan slower.
  }
  return snapshot;
}

/** Gives an open call a snapshot of its own, which later scans do not replace. Null takes the stored one. */
export function holdSnapshot(root: string, snapshot: Snapshot | null, path: string): SnapshotHead | null {
  try {
    withFolderOf(path, () => nodeFs().linkSync(snapshotPath(root), path));
    const head = readHead(path);
    if (head && (snapshot === null || head.id === snapshot.head.id)) return snapshot?.head ?? head;
  } catch {
    // Some file systems have no hard links.
  }
  removeFile(path);
  if (snapshot) writeWhole(path, encodeTree(snapshot.head, snapshot.tree));
  return snapshot?.head ?? null;
}

/** What a program could change there unseen, as of the last scan. A build's folders go without saying. */
export function uncoveredIn(root: string): { path: ByteString; why: string }[] {
  const snapshot = storedSnapshot(root);
  if (snapshot?.head.hasTooManyFiles) return [{ path: toBytes(root), why: "too many files" }];
  return gapsIn(snapshot?.tree ?? new Map()).flatMap(({ path, item: { gap, blob } }) =>
    !gap || blob || gap === "remade" || gap === "checkout" ? [] : { path, why: describeGap(gap) },
  );
}

function storedSnapshot(root: string): { head: SnapshotHead; tree: Tree } | null {
  try {
    const { head, tree } = readTree(snapshotPath(root));
    return { head: head as SnapshotHead, tree };
  } catch {
    return null;
  }
}

/** What git does not have goes first, and of that the newest. A checkout takes at most half of the store. */
function copyWanted(
  root: string,
  wanted: Wanted[],
  room: number,
  isFirst: boolean,
  isUnhurried: boolean,
): string | null {
  const size = sizeOfAll(wanted);
  if (isFirst && (wanted.length > AT_FIRST.files || size > Math.min(room, AT_FIRST.bytes))) leanOnGit(root, wanted);
  const rank = ({ item }: Wanted): number => (item.blob ? 0 : changeTimeIn(item.stamp));
  const ordered = wanted.toSorted((a, b) => rank(b) - rank(a));
  const own = ordered.filter(({ item }) => !item.blob);
  // What has just been written is kept even in a checkout that has used its share.
  const bytes = Math.max(room, Math.min(1 << 20, size));
  if (isUnhurried) return copyIn(ordered, { files: wanted.length, bytes }, "large");
  for (const { item } of own) if (sizeIn(item.stamp) > bytes) item.gap = "large";
  const fitting = own.filter(({ item }) => item.gap === "waiting");
  return copyIn(fitting, { ...WHILE_WAITING, bytes: Math.min(bytes, WHILE_WAITING.bytes) }, "waiting");
}

function leanOnGit(root: string, wanted: Wanted[]): void {
  if (findCheckout(root)?.root !== root) return;
  const [writtenAt, top] = [indexTime(root), toBytes(root)];
  const index = indexedFiles(root);
  for (const { path, item } of wanted) {
    const indexed = index.get(pathBelow(path, top) as ByteString);
    if (kindIn(item.stamp) === "file" && isAsIndexed(item.stamp, indexed, writtenAt)) item.blob = indexed?.blob;
  }
}

function keptBytes(tree: Tree | undefined): number {
  let bytes = 0;
  for (const listing of tree?.values() ?? []) bytes += keptBytesIn(listing);
  return bytes;
}

function isSameTree(a: Tree, b: Tree): boolean {
  if (a.size !== b.size) return false;
  for (const [folder, listing] of a) if (!isSameListing(listing, b.get(folder))) return false;
  return true;
}

export class NotCovered extends CdshError {}

function tooManyFiles(): NotCovered {
  return new NotCovered("it holds too many files");
}
