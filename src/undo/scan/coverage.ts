import { findCheckout } from "../../checkout/checkout.ts";
import { untrackedPaths } from "../../checkout/files.ts";
import { childOf, namesBelow, upwardsFrom } from "../../system/byte-paths.ts";
import { attempt } from "../../system/errors.ts";
import { kindIn, type Stamp, sizeIn } from "../../system/stamps.ts";
import { type ByteString, toBytes } from "../../system/text.ts";
import { onDisk } from "../store/files.ts";
import type { Item, SkipReason } from "./entry.ts";
import { type Amount, exceeds, measure } from "./measure.ts";
import { isLinkedWorktree, isRepositoryFolder, RemadeFolders } from "./remade.ts";

// Which of a checkout's files get a copy. Asking git takes longer than a checkpoint, so everything does until the
// checkout has grown enough for a share of the store to be at stake. A review then picks what fits, smallest first.

export const LARGEST_FILE = 100 << 20;
/** The shares of the store's limit that ignored and other untracked files may take. */
const SHARES = { ignored: 1 / 4, untracked: 1 / 2 };
/**
 * A workspace outside a repository is not scanned if it has more files than this. Nor is a folder that gets no copy.
 */
const MOST_LISTED = 20_000;
const MOST_COPIED = 200_000;
/** So many new bytes in one checkpoint are worth a review before they are copied. */
const SUDDEN_GROWTH = 32 << 20;
const SPLIT = { depth: 3, names: 1000 };
const REVIEW_MS = 30 * 60_000;

/** The outcome of the last review. */
export interface Quota {
  at: number;
  limit: number;
  /** The bytes by which the checkout may grow before the next review. */
  room: number;
  /** What did not fit. A folder is still scanned, so that a loss in it can be told, unless it has too many files. */
  excluded: [path: ByteString, reason: SkipReason, isScanned: boolean][];
}

export function firstQuota(limit: number): Quota {
  return { at: Date.now(), limit, room: limit * SHARES.ignored, excluded: [] };
}

export function isReviewDue({ at, limit }: Quota, currentLimit: number): boolean {
  return limit !== currentLimit || Date.now() - at > REVIEW_MS;
}

/** The rules of one scan of a checkout, or of a workspace that is in none. */
export class Coverage {
  quota: Quota;
  isReviewed = false;
  private excluded: Map<ByteString, Quota["excluded"][number]>;
  private grown = 0;
  private readonly remade = new RemadeFolders();
  private readonly root: string;
  private readonly limit: number;
  private readonly onProgress: () => void;

  constructor(root: string, quota: Quota, limit: number, onProgress: () => void) {
    [this.root, this.quota, this.limit, this.onProgress] = [root, quota, limit, onProgress];
    this.excluded = new Map(quota.excluded.map((each) => [each[0], each]));
  }

  reasonToSkip(path: ByteString, stamp: Stamp, known: Item | undefined): SkipReason | undefined {
    if (kindIn(stamp) === "folder") return this.reasonForFolder(path);
    if (sizeIn(stamp) > LARGEST_FILE) return "large";
    if (this.exclusionOf(path) === undefined)
      this.grow(onDisk(sizeIn(stamp)) - (known?.content ? onDisk(sizeIn(known.stamp)) : 0));
    return this.exclusionOf(path)?.[1];
  }

  private reasonForFolder(path: ByteString): SkipReason | undefined {
    if (path === toBytes(this.root)) return this.isCheckout() || !this.hasTooManyFiles(path) ? undefined : "large";
    if (isRepositoryFolder(path)) return "repository";
    if (isLinkedWorktree(path)) return "checkout";
    if (this.remade.has(path)) return "remade";
    const [, reason, isScanned] = this.exclusionOf(path) ?? [];
    return isScanned ? undefined : reason;
  }

  private isCheckout(): boolean {
    return findCheckout(this.root)?.root === this.root;
  }

  private hasTooManyFiles(folder: ByteString): boolean {
    return this.measure(folder, { files: MOST_LISTED, bytes: Number.POSITIVE_INFINITY }).files > MOST_LISTED;
  }

  private exclusionOf(path: ByteString): Quota["excluded"][number] | undefined {
    if (this.excluded.size > 0)
      for (const each of upwardsFrom(path)) if (this.excluded.has(each)) return this.excluded.get(each);
    return undefined;
  }

  private grow(bytes: number): void {
    if (this.isReviewed || bytes <= 0) return;
    this.grown += bytes;
    this.quota.room -= bytes;
    if (this.quota.room < 0 || this.grown > SUDDEN_GROWTH) this.review();
  }

  /** Reviews again, since git's ignore rules or the limit may have changed. Where everything fits, neither matters. */
  renew(): void {
    if (this.excluded.size > 0 || this.limit !== this.quota.limit) this.review();
    else this.quota = { ...this.quota, at: Date.now() };
  }

  private review(): void {
    if (this.isReviewed) return;
    this.isReviewed = true;
    this.excluded = new Map();
    const top = toBytes(this.root);
    const listed = (which: keyof typeof SHARES): ByteString[] => {
      if (this.isCheckout()) return untrackedPaths(this.root, which, []).map((name) => childOf(top, name));
      return which === "untracked" ? this.pathsIn(top) : [];
    };
    const ignored = listed("ignored");
    const apart = new Set(ignored);
    const rooms = [
      this.admit(ignored, this.limit * SHARES.ignored, "ignored", SPLIT.depth, new Set()),
      this.admit(listed("untracked"), this.limit * SHARES.untracked, "large", SPLIT.depth, apart),
    ];
    // With no room at all, every new file would start a review.
    const room = Math.max(Math.min(...rooms), (this.limit * SHARES.ignored) / 8);
    this.quota = { at: Date.now(), limit: this.limit, room, excluded: [...this.excluded.values()] };
  }

  /**
   * Admits paths, smallest first, and returns the room that is left. A folder that does not fit is tried part by part.
   */
  private admit(paths: ByteString[], share: number, reason: SkipReason, depth: number, apart: Set<ByteString>): number {
    const most = { files: MOST_COPIED, bytes: share };
    const measured = paths.filter((path) => !apart.has(path)).map((path) => ({ path, ...this.measure(path, most) }));
    let room = share;
    for (const { path, ...amount } of measured.sort((a, b) => a.bytes - b.bytes)) {
      if (!exceeds(amount, { ...most, bytes: room })) {
        room -= amount.bytes;
        continue;
      }
      const parts = depth > 0 ? this.pathsIn(path) : [];
      if (parts.length > 0 && parts.length <= SPLIT.names) room = this.admit(parts, room, reason, depth - 1, apart);
      else this.excluded.set(path, [path, reason, !this.hasTooManyFiles(path)]);
    }
    return room;
  }

  private pathsIn(folder: ByteString): ByteString[] {
    return (attempt(() => namesBelow(folder)) ?? []).map((name) => childOf(folder, name));
  }

  private measure(path: ByteString, most: Amount): Amount {
    return measure(path, { most, largestFile: LARGEST_FILE, remade: this.remade, onProgress: this.onProgress });
  }
}
