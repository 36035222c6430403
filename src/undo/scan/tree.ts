import { basename } from "node:path";
import { childOf, parentOf } from "../../system/byte-paths.ts";
import { attempt } from "../../system/errors.ts";
import {
  areStampsUnchanged,
  isHardLinked,
  isSameStamp,
  kindIn,
  STAMP_LENGTH,
  stampFrom,
  stampOf,
} from "../../system/stamps.ts";
import type { ByteString } from "../../system/text.ts";
import { type Difference, type Item, itemOf, SKIP_REASONS } from "./entry.ts";

// What some folders held, in a form that can be checked against the disk without being decoded.
//
// A listing is one folder, in 32-bit words: a head, a record for the folder itself and one for each item, then the
// folder's path and the names, each ending in a zero byte. A record is the stamp (`stat` data), the name's offset,
// flags and the content's id.

export type Listing = Uint32Array;
/** By absolute path. A folder that is not here was not entered, and nothing is known of what it held. */
export type Tree = Map<ByteString, Listing>;

/** The key, in place of a folder, of the listing of a tree's topmost paths. Each of those is named in full. */
export const TOP_PATHS = "" as ByteString;

/** Offsets in a head: of the listing's length, its number of records and the union of their flags. Then its size. */
const [LENGTH, COUNT, ALL_FLAGS, HEAD_WORDS] = [0, 1, 2, 3];
/** Offsets in a record, after its stamp. Then a record's size. */
const [NAME, FLAGS, ID, RECORD_WORDS] = [STAMP_LENGTH, STAMP_LENGTH + 1, STAMP_LENGTH + 2, STAMP_LENGTH + 7];
/** The bits of a record's flags. The reason for a skip is stored above them. */
const [RECENT, CONTENT, ENTERED, HARD_LINKED, OBJECT, SKIPPED, REASON_SHIFT] = [1, 2, 4, 8, 16, 32, 8];
const ID_BYTES = 20;

/** The record of a folder whose own stamp is not known, so that its names are read again. */
export const UNKNOWN_SELF: Item = { name: ".", stamp: stampFrom("folder", 0, "0"), isRecent: true };

const bytesOf = (words: Uint32Array): Buffer => Buffer.from(words.buffer, words.byteOffset, words.byteLength);
const endOfRecords = (listing: Listing): number => HEAD_WORDS + (listing[COUNT] as number) * RECORD_WORDS;
const textAt = (bytes: Buffer, start: number): string => bytes.toString("latin1", start, bytes.indexOf(0, start));
const anyRecordHas = (listing: Listing, flag: number): boolean => ((listing[ALL_FLAGS] as number) & flag) !== 0;

export function pathIn(folder: ByteString, name: string): ByteString {
  return folder === TOP_PATHS ? (name as ByteString) : childOf(folder, name);
}

export function listingOf(folder: ByteString, self: Item, children: Item[]): Listing {
  const items = [self, ...children];
  let offset = (HEAD_WORDS + items.length * RECORD_WORDS) * 4;
  const texts = `${[folder, ...items.map(({ name }) => name)].join("\0")}\0`;
  const listing = new Uint32Array(Math.ceil((offset + texts.length) / 4));
  const bytes = bytesOf(listing);
  bytes.write(texts, offset, "latin1");
  offset += folder.length + 1;
  let allFlags = 0;
  items.forEach((item, index) => {
    const at = HEAD_WORDS + index * RECORD_WORDS;
    const flags = flagsOf(item, index === 0);
    listing.set(item.stamp, at);
    listing[at + NAME] = offset;
    listing[at + FLAGS] = flags;
    if (item.content) bytes.write(item.content, (at + ID) * 4, ID_BYTES, "hex");
    offset += item.name.length + 1;
    allFlags |= flags;
  });
  listing.set([listing.length, items.length, allFlags]);
  return listing;
}

function flagsOf({ stamp, isRecent, content, skipped }: Item, isSelf: boolean): number {
  const reason = skipped ? ((SKIP_REASONS.indexOf(skipped) + 1) << REASON_SHIFT) | SKIPPED : 0;
  if (skipped === "object") return (reason & ~SKIPPED) | OBJECT;
  if (kindIn(stamp) === "folder" && !isSelf) return reason || ENTERED;
  return reason | (isRecent ? RECENT : 0) | (content ? CONTENT : 0) | (isHardLinked(stamp) ? HARD_LINKED : 0);
}

function itemAt(listing: Listing, bytes: Buffer, at: number): Item {
  const flags = listing[at + FLAGS] as number;
  return {
    name: textAt(bytes, listing[at + NAME] as number),
    stamp: listing.subarray(at, at + STAMP_LENGTH),
    isRecent: (flags & RECENT) !== 0,
    content: flags & CONTENT ? bytes.toString("hex", (at + ID) * 4, (at + ID) * 4 + ID_BYTES) : undefined,
    skipped: SKIP_REASONS[(flags >> REASON_SHIFT) - 1],
  };
}

export function selfOf(listing: Listing): Item {
  return itemAt(listing, bytesOf(listing), HEAD_WORDS);
}

/** The items of a listing; with `flag`, only those that have it. */
export function itemsIn(listing: Listing | undefined, flag = 0): Item[] {
  const items: Item[] = [];
  if (listing === undefined || (flag !== 0 && !anyRecordHas(listing, flag))) return items;
  const bytes = bytesOf(listing);
  for (let at = HEAD_WORDS + RECORD_WORDS, end = endOfRecords(listing); at < end; at += RECORD_WORDS)
    if (((listing[at + FLAGS] as number) & flag) === flag) items.push(itemAt(listing, bytes, at));
  return items;
}

export function skippedItemsIn(listing: Listing | undefined): Item[] {
  return itemsIn(listing, SKIPPED);
}

export function isUpToDate(folder: ByteString, listing: Listing): boolean {
  return !anyRecordHas(listing, RECENT) && hasSameStamps(folder, listing);
}

/** Whether the disk matches a listing. Git never rewrites its objects, so for those the folder's stamp is enough. */
export function hasSameStamps(folder: ByteString, listing: Listing): boolean {
  if (anyRecordHas(listing, OBJECT))
    return isSameStamp(attempt(() => stampOf(folder)) ?? UNKNOWN_SELF.stamp, selfOf(listing).stamp);
  return areStampsUnchanged(folder, listing, HEAD_WORDS, endOfRecords(listing), RECORD_WORDS);
}

export function hasHardLinks(listing: Listing | undefined): boolean {
  return listing !== undefined && anyRecordHas(listing, HARD_LINKED);
}

export function countIn(listing: Listing | undefined): number {
  return listing ? (listing[COUNT] as number) - 1 : 0;
}

/** A folder and all that were entered below it. */
export function* foldersFrom(tree: Tree, top: ByteString): Generator<ByteString> {
  for (const folders = [top]; folders.length > 0; ) {
    const folder = folders.pop() as ByteString;
    if (!tree.has(folder)) continue;
    for (const { name } of itemsIn(tree.get(folder), ENTERED)) folders.push(pathIn(folder, name));
    yield folder;
  }
}

/** Updates a tree, in place, to the state after these differences. */
export function applyDifferences(tree: Tree, root: ByteString, differences: Iterable<Difference>): void {
  const edited = new Map<ByteString, Map<string, Item>>();
  const itemsOf = (folder: ByteString): Map<string, Item> => {
    if (!edited.has(folder)) edited.set(folder, new Map(itemsIn(tree.get(folder)).map((item) => [item.name, item])));
    return edited.get(folder) as Map<string, Item>;
  };
  for (const { path, after } of differences) {
    const [folder, name] = path === root ? [TOP_PATHS, path] : [parentOf(path), basename(path)];
    if (after) itemsOf(folder).set(name, itemOf(name, after));
    else itemsOf(folder).delete(name);
    if (after?.kind === "folder" && !after.skipped) itemsOf(path);
  }
  for (const [folder, items] of edited) tree.set(folder, listingOf(folder, UNKNOWN_SELF, [...items.values()]));
  if (edited.size > 0) dropUnreachable(tree);
}

export function dropUnreachable(tree: Tree): void {
  const reachable = new Set(foldersFrom(tree, TOP_PATHS));
  for (const folder of tree.keys()) if (!reachable.has(folder)) tree.delete(folder);
}

/** Decodes a tree from its listings, stored one after another. */
export function treeIn(words: Uint32Array): Tree {
  const tree = new Map() as Tree;
  const bytes = bytesOf(words);
  for (let at = 0; at < words.length; at += words[at + LENGTH] as number) {
    const listing = words.subarray(at, at + (words[at + LENGTH] as number));
    tree.set(textAt(bytes, (at + endOfRecords(listing)) * 4) as ByteString, listing);
  }
  return tree;
}
