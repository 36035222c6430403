import { readFileSync } from "node:fs";
import { attempt } from "../../system/errors.ts";
import { stat } from "../../system/files.ts";
import { fileId } from "../../system/native-files.ts";
import { type ByteString, toBytes } from "../../system/text.ts";
import type { Quota } from "../scan/coverage.ts";
import { applyDifferences, type Tree, treeIn } from "../scan/tree.ts";
import { DISK_BLOCK, noteGrowth, writeToStore } from "../store/files.ts";
import { timelineFile } from "../store/layout.ts";
import { readRecords } from "./log.ts";
import { differencesOf, type Stash } from "./record.ts";

// A timeline's state at its last checkpoint. The file may be older than that, and the log then holds the rest.

export interface References {
  /** The commit of each branch and tag. */
  tips: Record<string, string>;
  /** For each checkout, its branch's full name or else a commit. */
  heads: Record<string, string>;
  stashes: Stash[];
}

export interface SnapshotHead {
  /** The paths that the tree covers, whether or not something is there. */
  tops: ByteString[];
  /** The git directories that go with it: a checkout's own, and those that it holds. */
  repositories: string[];
  /** For a checkout: its own git directory, even after that is gone. */
  repository?: string;
  /** For a checkout: the outcome of the last review of which files fit in the store. */
  quota?: Quota;
  /** For a repository. */
  references?: References;
  /** For a repository: the file ids of its folder and of `objects`, which show when it has been replaced. */
  identity?: string;
  /** For a repository: its objects could be neither linked nor copied. */
  isTooLarge?: boolean;
  /** The log as it was when the file was written. */
  log: FileMark;
}

interface FileMark {
  identity: string;
  size: number;
}

/** Reading files again costs about as much as writing a snapshot of this many times their size. */
const READ_COST = 4;
/** However small a snapshot is, replacing its file costs about as much as writing this many bytes. */
const MIN_WRITE_COST_BYTES = 64 << 10;
/** A snapshot is written in pieces of about this size. */
const PIECE_BYTES = 256 << 10;

// The types lack the second argument, which goes on from an earlier piece's checksum.
const crc32: (bytes: Uint8Array, earlier?: number) => number = Bun.hash.crc32;

export class Snapshot {
  readonly root: string;
  readonly head: SnapshotHead;
  readonly tree: Tree;
  /** The bytes that a process which loads the saved file would have to read again. Saving pays once this is large. */
  private unsavedBytes = 0;
  private file: FileMark;
  private log: FileMark;

  /** Loads a timeline's snapshot. It is empty when there is none, or the file is damaged. */
  constructor(root: string) {
    this.root = root;
    this.file = this.markOf("snapshot");
    this.log = this.markOf("log");
    const stored = decodeSnapshot(attempt(() => readFileSync(timelineFile(root, "snapshot"))));
    this.head = stored?.head ?? { tops: [], repositories: [], log: this.log };
    this.tree = stored?.tree ?? new Map();
    const { identity, size } = this.head.log;
    // A log is replaced only when the snapshot has all of it, so a new log needs no replay. Otherwise only a checkout's
    // log is replayed, and only a checkout has a quota.
    if (identity !== this.log.identity && size > 0) this.unsavedBytes = Number.POSITIVE_INFINITY;
    else if (this.head.quota) this.replay(size);
  }

  private replay(offset: number): void {
    const differences = readRecords(this.root, offset).flatMap(differencesOf);
    applyDifferences(this.tree, toBytes(this.root), differences);
    this.unsavedBytes = differences.length * DISK_BLOCK;
  }

  get isEmpty(): boolean {
    return this.tree.size === 0;
  }

  /** False once another process has taken a checkpoint, or changed the store. */
  isCurrent(): boolean {
    return Bun.deepEquals([this.file, this.log], [this.markOf("snapshot"), this.markOf("log")]);
  }

  /**
   * Saves the snapshot if that pays, after a checkpoint has been logged. `bytesRead` is infinite when the log does not
   * hold all that changed.
   */
  saveIfWorthwhile(bytesRead: number): void {
    this.log = this.markOf("log");
    this.unsavedBytes += bytesRead;
    const writeCost = this.file.size === 0 ? 0 : Math.max(this.file.size, MIN_WRITE_COST_BYTES);
    if (this.unsavedBytes * READ_COST > writeCost) this.save();
  }

  save(): void {
    this.log = this.markOf("log");
    this.head.log = this.log;
    const { size } = this.file;
    writeToStore(timelineFile(this.root, "snapshot"), encodeSnapshot(this.head, this.tree));
    this.file = this.markOf("snapshot");
    this.unsavedBytes = 0;
    noteGrowth(Math.max(0, this.file.size - size));
  }

  private markOf(name: "snapshot" | "log"): FileMark {
    const path = timelineFile(this.root, name);
    return { identity: fileId(path) ?? "", size: stat(path)?.size ?? 0 };
  }
}

/** A line of JSON, padded to whole 32-bit words, then the listings, then a checksum of all that. */
function* encodeSnapshot(head: SnapshotHead, tree: Tree): Generator<Buffer> {
  const json = JSON.stringify(head);
  let pieces: Uint8Array[] = [Buffer.from(`${json}${" ".repeat(3 - (Buffer.byteLength(json) % 4))}\n`)];
  let length = 0;
  let checksum = 0;
  const flush = (): Buffer => {
    const bytes = Buffer.concat(pieces);
    pieces = [];
    length = 0;
    checksum = crc32(bytes, checksum);
    return bytes;
  };
  for (const { buffer, byteOffset, byteLength } of tree.values()) {
    pieces.push(new Uint8Array(buffer, byteOffset, byteLength));
    length += byteLength;
    if (length > PIECE_BYTES) yield flush();
  }
  yield flush();
  yield Buffer.from(Uint32Array.of(checksum).buffer);
}

function decodeSnapshot(file: Buffer | null): { head: SnapshotHead; tree: Tree } | null {
  const parts = file && splitSnapshot(file);
  return parts && { head: parts.head as SnapshotHead, tree: treeIn(parts.words) };
}

/** Null when the file is damaged. */
export function splitSnapshot(file: Buffer): { head: unknown; words: Uint32Array } | null {
  const bytes = file.byteOffset % 4 === 0 ? file : Buffer.from(new Uint8Array(file).buffer);
  if (bytes.length < 8 || crc32(bytes.subarray(0, -4)) !== bytes.readUInt32LE(bytes.length - 4)) return null;
  const start = bytes.indexOf("\n") + 1;
  const words = new Uint32Array(bytes.buffer, bytes.byteOffset + start, (bytes.length - start) / 4 - 1);
  return { head: JSON.parse(bytes.toString("utf8", 0, start)), words };
}
