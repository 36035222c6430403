import { closeSync, openSync, readFileSync, statSync } from "node:fs";
import { childOf, namesBelow } from "../../system/byte-paths.ts";
import { attempt } from "../../system/errors.ts";
import { stat } from "../../system/files.ts";
import { isSameStamp, kindIn, type Stamp, stampOf } from "../../system/stamps.ts";
import { type ByteString, toBytes } from "../../system/text.ts";
import { MAX_FILE_BYTES } from "../scan/coverage.ts";
import { type Difference, type Entry, entryOf, isSame, type SkipReason } from "../scan/entry.ts";
import { GeneratedFolders } from "../scan/generated.ts";
import { EMPTY, sourceOf, storeBytes, storeFile, storeFrom } from "../store/contents.ts";
import type { Origin } from "../timeline/record.ts";
import { splitSnapshot } from "../timeline/snapshot.ts";

// Reads the store of format 1. There a content is named by its SHA-256, a change is one file of JSON, and an open call
// has trees of its own with the state before it.

interface OldEntry extends Omit<Entry, "skipped"> {
  /** Why there is no copy: one of `GAPS`. */
  gap?: string;
  /** Git's id, for a file that had not been copied yet. */
  blob?: string;
}

/** A change, or with `name` a call that was still open. */
export interface OldChange extends Omit<Origin, "name" | "repository" | "losses"> {
  id?: number;
  name?: string;
  repositories: string[];
  differences: { path: ByteString; before: OldEntry | null; after: OldEntry | null }[];
  losses?: { root: string; args: string[]; content?: string }[];
  notes: string[];
  doubt?: "unended" | "meanwhile";
  isPartial?: boolean;
  isWatch?: boolean;
  lastChange: number;
  targets: { path: ByteString; entry: OldEntry | null; isDeep: boolean }[];
  checkouts: { root: string }[];
}

type OldTree = Map<string, Map<string, OldEntry & { stamp?: Stamp }>>;

const GAPS = ["waiting", "large", "ignored", "remade", "checkout", "unreadable", "failed"];
const OLD_EMPTY = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
/** The layout of a folder's listing, in 32-bit words: a head, then one record for each file. */
const [HEAD_LENGTH, RECORD_LENGTH] = [4, 18];
/** Offsets in a record, which starts with the file's stamp. */
const [NAME, FLAGS, HASH] = [8, 9, 10];
/** Bits of a record's flags. From bit 8 up, the flags hold a position in `GAPS`, counted from 1. */
const [RECENT, CONTENT, SHORT_BLOB] = [1, 2, 4];

export class OldStore {
  readonly folder: string;
  private readonly onProgress: () => void;
  private readonly ids = new Map<string, string | undefined>([[OLD_EMPTY, EMPTY]]);

  constructor(folder: string, onProgress: () => void) {
    this.folder = folder;
    this.onProgress = onProgress;
  }

  /** Copies a content into today's store, and returns its id there. Undefined when it is missing or damaged. */
  idOf(hash: string): string | undefined {
    if (!this.ids.has(hash)) this.ids.set(hash, this.copy(hash));
    return this.ids.get(hash);
  }

  private copy(hash: string): string | undefined {
    const path = `${this.folder}/contents/${hash.slice(0, 2)}/${hash.slice(2)}`;
    const size = stat(path)?.size;
    const hasher = new Bun.SHA256();
    this.onProgress();
    if (!size) {
      const bytes = attempt(() => Bun.zstdDecompressSync(readFileSync(`${path}.zst`)), Error);
      return bytes && Bun.SHA256.hash(bytes, "hex") === hash ? storeBytes(bytes) : undefined;
    }
    const descriptor = openSync(path, "r");
    try {
      const id = storeFrom(size, (take) =>
        sourceOf(descriptor, size, this.onProgress)((bytes) => hasher.update(bytes) && take(bytes)),
      );
      return (hasher.digest("hex") === hash && id) || undefined;
    } finally {
      closeSync(descriptor);
    }
  }

  converted(differences: OldChange["differences"]): Difference[] {
    return differences.map(({ path, before, after }) => ({
      path,
      before: this.entry(before),
      after: this.entry(after),
    }));
  }

  private entry(old: OldEntry | null | undefined): Entry | null {
    if (!old) return null;
    const { kind, mode, size, identity, gap, blob } = old;
    const content = old.content ? this.idOf(old.content) : blob?.length === 40 ? blob : undefined;
    const reason = gap === "waiting" || old.content ? "failed" : (gap as SkipReason | undefined);
    return { kind, mode, size, identity, content, skipped: content ? undefined : reason };
  }

  /** Finds what each open call did. Calls that saved fewer checkouts claim a difference first, and then newer ones. */
  differencesOfOpen(open: OldChange[], closed: OldChange[]): Map<OldChange, Difference[]> {
    const found = new Map<OldChange, Difference[]>();
    for (const call of open.toSorted((a, b) => a.checkouts.length - b.checkouts.length || b.at - a.at)) {
      const since = closed
        .filter(({ id = 0 }) => id > call.lastChange)
        .flatMap(({ differences }) => this.converted(differences));
      found.set(call, this.differencesSince(call, [...since, ...[...found.values()].flat()]));
    }
    return found;
  }

  /** How the disk differs from what was saved before a call, less the differences `accounted` for by other calls. */
  private differencesSince(call: OldChange, accounted: Difference[]): Difference[] {
    const found = new Map<ByteString, Difference>();
    const generated = new GeneratedFolders();
    const compare = (
      path: ByteString,
      old: (OldEntry & { stamp?: Stamp }) | null | undefined,
      tree: OldTree,
      isDeep: boolean,
    ): void => {
      const stamp = attempt(() => stampOf(path));
      const kind = kindIn(stamp);
      if (old?.stamp && stamp && kind !== "folder" && isSameStamp(old.stamp, stamp)) return;
      const isSkipped =
        kind === "folder"
          ? Boolean(old?.gap) || (!old && generated.has(path))
          : stamp !== null && entryOf({ stamp }).size > MAX_FILE_BYTES;
      const content =
        stamp && kind && kind !== "folder" && !isSkipped
          ? (storeFile(path, kind === "link", this.onProgress) ?? undefined)
          : undefined;
      const skipped = isSkipped ? (kind === "folder" ? "remade" : "large") : undefined;
      const before = this.entry(old);
      const after = stamp && kind && entryOf({ stamp, content, skipped });
      if (!isSame(before, after)) found.set(path, { path, before, after });
      const oldChildren = old?.kind === "folder" ? tree.get(path) : new Map();
      if (!isDeep || isSkipped || oldChildren === undefined) return;
      const names = kind === "folder" ? (attempt(() => namesBelow(path)) ?? [...oldChildren.keys()]) : [];
      for (const name of new Set([...oldChildren.keys(), ...names.filter((each) => each !== ".git")]))
        compare(childOf(path, name), oldChildren.get(name), tree, true);
    };
    call.checkouts.forEach(({ root }, index) => {
      const mode = attempt(() => statSync(root).mode) ?? 0o755;
      compare(
        toBytes(root),
        { kind: "folder", mode: mode & 0o7777, size: 0, identity: "" },
        this.readTree(`${call.name}.${index}`),
        true,
      );
    });
    const named = this.readTree(`${call.name}.named`);
    for (const { path, entry, isDeep } of call.targets) compare(path, entry, named, isDeep);
    for (const { path, before, after } of accounted) {
      const own = found.get(path);
      if (own && isSame(own.before, before)) own.before = after;
    }
    return [...found.values()].filter(({ before, after }) => !isSame(before, after));
  }

  private readTree(name: string): OldTree {
    const file = attempt(() => readFileSync(`${this.folder}/open/${name}`));
    const words = (file && splitSnapshot(file)?.words) ?? new Uint32Array();
    const tree: OldTree = new Map();
    const bytes = Buffer.from(words.buffer, words.byteOffset, words.byteLength);
    const textAt = (start: number): string => bytes.toString("latin1", start, bytes.indexOf(0, start));
    for (let at = 0; at < words.length; at += words[at] as number) {
      const end = at + HEAD_LENGTH + (words[at + 1] as number) * RECORD_LENGTH;
      const items = new Map<string, OldEntry & { stamp?: Stamp }>();
      for (let record = at + HEAD_LENGTH; record < end; record += RECORD_LENGTH) {
        const stamp = words.subarray(record, record + NAME);
        const flags = words[record + FLAGS] as number;
        const hash = (length: number): string =>
          bytes.toString("hex", (record + HASH) * 4, (record + HASH) * 4 + length);
        const contentIds = {
          content: flags & CONTENT ? hash(32) : undefined,
          blob: flags & SHORT_BLOB ? hash(20) : undefined,
        };
        const item = {
          ...entryOf({ stamp }),
          ...contentIds,
          gap: GAPS[(flags >> 8) - 1],
          stamp: flags & RECENT ? undefined : stamp,
        };
        items.set(textAt(at * 4 + (words[record + NAME] as number)), item);
      }
      tree.set(textAt(end * 4), items);
    }
    return tree;
  }
}
