import { childOf, kindIn, parentOf, STAMP_LENGTH, sizeIn, stampsHold } from "../system/byte-paths.ts";
import { CdshError } from "../system/errors.ts";
import { nodeFs } from "../system/files.ts";
import type { ByteString } from "../system/text.ts";
import { type Difference, type Entry, entryOf, GAPS, type Item, isSame } from "./entry.ts";

// What some folders held, in a form that can be checked against the disk without being decoded.
//
// A listing is one folder, in 32-bit words: a head, a record for each item, then the folder's path and the items' names,
// each ending in a zero byte. A record is the stamp, the offset of the name, flags, and 32 bytes of hash.

export type Listing = Uint32Array;
/** By absolute path. A folder that is not here was not entered, and nothing is known of what it held. */
export type Tree = Map<ByteString, Listing>;

const [LENGTH, COUNT, ALL_FLAGS, KEPT_KB, HEAD] = [0, 1, 2, 3, 4];
const [NAME, FLAGS, HASH, RECORD] = [STAMP_LENGTH, STAMP_LENGTH + 1, STAMP_LENGTH + 2, STAMP_LENGTH + 10];
const [RECENT, CONTENT, SHORT_BLOB, LONG_BLOB, WAITING, ENTERED, GAP_SHIFT] = [1, 2, 4, 8, 16, 32, 8];

const bytesOf = (words: Uint32Array): Buffer => Buffer.from(words.buffer, words.byteOffset, words.byteLength);
const endOfRecords = (listing: Listing): number => HEAD + (listing[COUNT] as number) * RECORD;
const textAt = (bytes: Buffer, start: number): string => bytes.toString("latin1", start, bytes.indexOf(0, start));

export function listingOf(folder: ByteString, items: Item[]): Listing {
  let offset = (HEAD + items.length * RECORD) * 4;
  const texts = `${[folder, ...items.map(({ name }) => name)].join("\0")}\0`;
  const listing = new Uint32Array(Math.ceil((offset + texts.length) / 4));
  const bytes = bytesOf(listing);
  bytes.write(texts, offset, "latin1");
  offset += folder.length + 1;
  let [allFlags, kept] = [0, 0];
  items.forEach(({ name, stamp, isRecent, content, blob, gap }, index) => {
    const at = HEAD + index * RECORD;
    const holds = content ? CONTENT : blob ? (blob.length > 40 ? LONG_BLOB : SHORT_BLOB) : 0;
    const why = gap ? ((GAPS.indexOf(gap) + 1) << GAP_SHIFT) | (gap === "waiting" ? WAITING : 0) : 0;
    const flags = holds | why | (isRecent ? RECENT : 0) | (!gap && kindIn(stamp) === "folder" ? ENTERED : 0);
    listing.set(stamp, at);
    listing[at + NAME] = offset;
    listing[at + FLAGS] = flags;
    if (holds) bytes.write((content ?? blob) as string, (at + HASH) * 4, "hex");
    offset += name.length + 1;
    allFlags |= flags;
    if (content) kept += sizeIn(stamp);
  });
  listing.set([listing.length, items.length, allFlags, Math.ceil(kept / 1024)]);
  return listing;
}

export function itemsIn(listing: Listing): Item[] {
  const bytes = bytesOf(listing);
  const items: Item[] = [];
  for (let at = HEAD, end = endOfRecords(listing); at < end; at += RECORD) {
    const flags = listing[at + FLAGS] as number;
    const hash = (length: number): string => bytes.toString("hex", (at + HASH) * 4, (at + HASH) * 4 + length);
    items.push({
      name: textAt(bytes, listing[at + NAME] as number),
      stamp: listing.subarray(at, at + STAMP_LENGTH),
      isRecent: (flags & RECENT) !== 0,
      content: flags & CONTENT ? hash(32) : undefined,
      blob: flags & LONG_BLOB ? hash(32) : flags & SHORT_BLOB ? hash(20) : undefined,
      gap: GAPS[(flags >> GAP_SHIFT) - 1],
    });
  }
  return items;
}

/** The names of the folders in it that were entered. */
export function foldersIn(listing: Listing): string[] {
  const names: string[] = [];
  if (!((listing[ALL_FLAGS] as number) & ENTERED)) return names;
  const bytes = bytesOf(listing);
  for (let at = HEAD, end = endOfRecords(listing); at < end; at += RECORD)
    if ((listing[at + FLAGS] as number) & ENTERED) names.push(textAt(bytes, listing[at + NAME] as number));
  return names;
}

export function isUpToDate(folder: ByteString, listing: Listing): boolean {
  return !((listing[ALL_FLAGS] as number) & RECENT) && stampsHold(folder, listing, HEAD, endOfRecords(listing), RECORD);
}

export function hasWaiting(listing: Listing): boolean {
  return ((listing[ALL_FLAGS] as number) & WAITING) !== 0;
}

export function countIn(listing: Listing): number {
  return listing[COUNT] as number;
}

export function keptBytesIn(listing: Listing): number {
  return (listing[KEPT_KB] as number) * 1024;
}

export function isSameListing(a: Listing | undefined, b: Listing | undefined): boolean {
  return a === b || (a !== undefined && b !== undefined && bytesOf(a).equals(bytesOf(b)));
}

/** A file is a line of JSON, padded to whole words, then the listings, then a checksum of all that. */
export function encodeTree(head: object, tree: Tree): Buffer {
  const json = JSON.stringify(head);
  const line = Buffer.from(`${json}${" ".repeat(3 - (Buffer.byteLength(json) % 4))}\n`);
  const bytes = Buffer.concat([
    line,
    ...[...tree.values()].map((each) => new Uint8Array(each.buffer, each.byteOffset, each.byteLength)),
    Buffer.alloc(4),
  ]);
  bytes.writeUInt32LE(Bun.hash.crc32(bytes.subarray(0, -4)), bytes.length - 4);
  return bytes;
}

/** Throws when the file is missing or damaged. */
export function readTree(path: string): { head: unknown; tree: Tree } {
  const file = nodeFs().readFileSync(path);
  const bytes = file.byteOffset % 4 === 0 ? file : Buffer.from(new Uint8Array(file).buffer);
  if (bytes.length < 8 || Bun.hash.crc32(bytes.subarray(0, -4)) !== bytes.readUInt32LE(bytes.length - 4))
    throw new CdshError("a snapshot is damaged");
  const start = bytes.indexOf("\n") + 1;
  const words = new Uint32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4 - 1);
  const tree: Tree = new Map();
  for (let at = start / 4; at < words.length; at += words[at + LENGTH] as number) {
    const listing = words.subarray(at, at + (words[at + LENGTH] as number));
    tree.set(textAt(bytes, (at + endOfRecords(listing)) * 4) as ByteString, listing);
  }
  return { head: JSON.parse(bytes.toString("utf8", 0, start)), tree };
}

/** Looks up single paths in a tree. The answer is undefined where the tree does not know. */
export function finderIn(tree: Tree): (path: ByteString) => Entry | null | undefined {
  const decoded = new Map<ByteString, Map<string, Item>>();
  const find = (path: ByteString): Entry | null | undefined => {
    const folder = parentOf(path);
    const listing = tree.get(folder);
    if (listing === undefined) {
      const above = folder === "/" ? undefined : find(folder);
      return above === undefined || above?.kind === "folder" ? undefined : null;
    }
    if (!decoded.has(folder)) decoded.set(folder, new Map(itemsIn(listing).map((item) => [item.name, item])));
    const item = decoded.get(folder)?.get(path.slice(path.lastIndexOf("/") + 1));
    return item ? entryOf(item) : null;
  };
  return find;
}

const NOTHING = listingOf("/" as ByteString, []);

/** Adds to `found` how a path, and all below it, differs between two trees. */
export function compare(top: Difference, old: Tree, now: Tree, found: Map<ByteString, Difference>): void {
  if (!isSame(top.before, top.after)) found.set(top.path, top);
  const listing = (entry: Entry | null, tree: Tree): Listing | undefined =>
    entry?.kind === "folder" ? tree.get(top.path) : NOTHING;
  compareBelow(top.path, listing(top.before, old), listing(top.after, now), old, now, found);
}

function compareBelow(
  folder: ByteString,
  before: Listing | undefined,
  after: Listing | undefined,
  old: Tree,
  now: Tree,
  found: Map<ByteString, Difference>,
): void {
  // What one side did not look at must never count as added or deleted.
  if (before === undefined || after === undefined) return;
  if (isSameListing(before, after)) {
    for (const path of foldersIn(before).map((name) => childOf(folder, name)))
      compareBelow(path, old.get(path), now.get(path), old, now, found);
    return;
  }
  const entries = (listing: Listing): Map<string, Entry> =>
    new Map(itemsIn(listing).map((item) => [item.name, entryOf(item)]));
  const [was, is] = [entries(before), entries(after)];
  for (const name of new Set([...was.keys(), ...is.keys()]))
    compare(
      { path: childOf(folder, name), before: was.get(name) ?? null, after: is.get(name) ?? null },
      old,
      now,
      found,
    );
}

/** All that a tree has no copy of. */
export function gapsIn(tree: Tree): { path: ByteString; item: Item }[] {
  return [...tree]
    .filter(([, listing]) => (listing[ALL_FLAGS] as number) >> GAP_SHIFT !== 0)
    .flatMap(([folder, listing]) => itemsIn(listing).map((item) => ({ path: childOf(folder, item.name), item })))
    .filter(({ item }) => item.gap);
}
