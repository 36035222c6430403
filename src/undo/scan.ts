import {
  changeTimeIn,
  childOf,
  isSameStamp,
  kindIn,
  namesBelow,
  type Stamp,
  sizeIn,
  stampOf,
} from "../system/byte-paths.ts";
import { errorMessage } from "../system/errors.ts";
import { nodeFs } from "../system/files.ts";
import { isWithin } from "../system/paths.ts";
import type { ByteString } from "../system/text.ts";
import { storeFile } from "./contents.ts";
import type { Gap, Item } from "./entry.ts";
import { storeFolder } from "./open-calls.ts";
import { countIn, foldersIn, hasWaiting, isUpToDate, itemsIn, listingOf, type Tree } from "./tree.ts";

export interface ScanRules {
  /** Why something that is new or has changed is not kept. `known` is what the last scan found there. */
  gapOf(path: ByteString, stamp: Stamp, known: Item | undefined): Gap | undefined;
  /** A name that is passed over as if it were not there. */
  skips?: string;
  /** Asks `gapOf` about everything again. */
  reviews?: boolean;
  /** Takes up the files that an earlier scan left waiting. */
  finishes?: boolean;
  itemLimit: number;
}

/** A file whose content the store may lack. */
export interface Wanted {
  path: ByteString;
  item: Item;
}

export class TooManyFiles extends Error {}

/** The kernel stamps files by a clock that ticks every few milliseconds, and some file systems only by the second. */
export const TICK_MS = 25;
export const tickAt = (time: number): number => (time % 1000 === 0 ? 2000 : TICK_MS);
const WORTH_COMPILING = 2000;

/** One look at some paths. It reads no file: `wanted` lists those to copy before `tree` is asked for. */
export class Scan {
  readonly wanted: Wanted[] = [];
  count = 0;
  private readonly began = Date.now();
  private readonly unchanged: Tree = new Map();
  private readonly listed = new Map<ByteString, Item[]>();
  private readonly old: Tree;
  private readonly rules: ScanRules;

  constructor(old: Tree, rules: ScanRules) {
    this.old = old;
    this.rules = rules;
  }

  /** What is at a path, and with `isDeep` all below it. Throws when that cannot be told. */
  look(path: ByteString, isDeep: boolean): Item | null {
    const stamp = stampOf(path);
    if (stamp === null || kindIn(stamp) === null) return null;
    if (kindIn(stamp) === "folder" && !isDeep) return { name: "", stamp, isRecent: false };
    return this.itemAt(path, "", stamp, undefined);
  }

  /** Throws when the folder cannot be read. */
  enter(folder: ByteString, mayHaveNewNames = true): void {
    if (this.listed.has(folder) || this.unchanged.has(folder)) return;
    const old = this.old.get(folder);
    const { reviews, finishes, skips } = this.rules;
    if (old && !mayHaveNewNames && !reviews && !(finishes && hasWaiting(old)) && isUpToDate(folder, old)) {
      this.add(countIn(old));
      this.unchanged.set(folder, old);
      for (const name of foldersIn(old)) this.tryToEnter(childOf(folder, name), false);
      return;
    }
    const known = new Map((old ? itemsIn(old) : []).map((item) => [item.name, item]));
    const names = old && !mayHaveNewNames ? [...known.keys()] : namesBelow(folder).sort();
    this.add(names.length);
    const items: Item[] = [];
    for (const name of names) {
      const path = childOf(folder, name);
      const stamp = name === skips ? null : stampOf(path);
      if (stamp && kindIn(stamp)) items.push(this.itemAt(path, name, stamp, known.get(name)));
    }
    this.listed.set(folder, items);
  }

  /** Drops a folder that turned out to hold too much. */
  forget(top: ByteString): void {
    for (const tree of [this.listed, this.unchanged])
      for (const folder of tree.keys()) if (isWithin(folder, top)) tree.delete(folder);
    this.wanted.length = 0;
    this.count = 0;
  }

  tree(): Tree {
    const tree = new Map(this.unchanged);
    for (const [folder, items] of this.listed) tree.set(folder, listingOf(folder, items));
    return tree;
  }

  private itemAt(path: ByteString, name: string, stamp: Stamp, known: Item | undefined): Item {
    const isUnchanged = known !== undefined && !known.isRecent && isSameStamp(known.stamp, stamp);
    const isFolder = kindIn(stamp) === "folder";
    const isRetried = known?.gap === "waiting" ? this.rules.finishes : known?.gap && this.rules.reviews;
    if (isUnchanged && !isFolder && !isRetried) return known;
    const changedAt = changeTimeIn(stamp);
    const isRecent = changedAt > this.began - tickAt(changedAt);
    const item: Item = { name, stamp, isRecent, gap: this.rules.gapOf(path, stamp, known) };
    if (item.gap) return item;
    if (isFolder) {
      if (!this.tryToEnter(path, !isUnchanged)) item.gap = "unreadable";
    } else {
      item.gap = "waiting";
      if (isUnchanged) item.blob = known.blob;
      this.wanted.push({ path, item });
    }
    return item;
  }

  private tryToEnter(folder: ByteString, mayHaveNewNames: boolean): boolean {
    try {
      this.enter(folder, mayHaveNewNames);
      return true;
    } catch (error) {
      if (error instanceof TooManyFiles) throw error;
      return false;
    }
  }

  private add(count: number): void {
    if (this.count < WORTH_COMPILING && this.count + count >= WORTH_COMPILING) Bun.unsafe.setJITPolicy(1);
    this.count += count;
    if (this.count > this.rules.itemLimit) throw new TooManyFiles();
  }
}

export interface Allowance {
  files: number;
  bytes: number;
}

/** What a call may be made to wait for, when nothing says that it will destroy those files. */
export const WHILE_WAITING: Allowance = { files: 5000, bytes: 128 << 20 };

const SPARE_DISK = 256 << 20;
const WORTH_ASKING = 8 << 20;

export function sizeOfAll(wanted: Wanted[]): number {
  return wanted.reduce((sum, { item }) => sum + sizeIn(item.stamp), 0);
}

/** Copies files into the store, in order, and gives the gap `rest` to those that do not fit. Returns why a copy failed. */
export function copyIn(wanted: Wanted[], allowance: Allowance, rest: Gap, onEach?: () => void): string | null {
  let { files, bytes } = allowance;
  let room = Math.min(bytes, sizeOfAll(wanted)) < WORTH_ASKING ? Number.POSITIVE_INFINITY : freeDisk() - SPARE_DISK;
  let failure: string | null = null;
  for (const { path, item } of wanted) {
    const size = sizeIn(item.stamp);
    item.gap = rest;
    onEach?.();
    if (files < 1 || size > bytes) continue;
    try {
      if (size > room) throw new Error("the disk is nearly full");
      item.content = storeFile(path, kindIn(item.stamp) === "link") ?? undefined;
      item.gap = item.content ? undefined : "unreadable";
      [files, bytes, room] = [files - 1, bytes - size, room - size];
    } catch (error) {
      failure ??= errorMessage(error);
      // So that the next scan tries again.
      [item.gap, item.isRecent] = ["failed", true];
    }
  }
  return failure;
}

function freeDisk(): number {
  const { bavail, bsize } = nodeFs().statfsSync(storeFolder());
  return bavail * bsize;
}
