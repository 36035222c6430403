import { findCheckout } from "../../checkout/checkout.ts";
import { untrackedPaths } from "../../checkout/files.ts";
import { childOf, namesBelow, upwardsFrom } from "../../system/byte-paths.ts";
import { attempt } from "../../system/errors.ts";
import { kindIn, type Stamp, sizeIn } from "../../system/stamps.ts";
import { type ByteString, toBytes } from "../../system/text.ts";
import { onDisk } from "../store/files.ts";
import type { Item, SkipReason } from "./entry.ts";
import { GeneratedFolders, isLinkedWorktree, isRepositoryFolder } from "./generated.ts";
import { type Amount, exceeds, measure } from "./measure.ts";

// Decides which of a checkout's files get a copy, within a budget. Asking git what it ignores is slow, so at first every
// file is copied. Once the checkout has grown past a threshold, a review asks git and picks what fits, smallest first.

export const MAX_FILE_BYTES = 100 << 20;
/** The shares of the store's limit that ignored and other untracked files may take. */
const SHARES = { ignored: 1 / 4, untracked: 1 / 2 };
/**
 * A workspace outside a repository is not scanned if it has more files than this. The same limit holds for a folder
 * that gets no copy.
 */
const MAX_FILES_SCANNED = 20_000;
const MAX_FILES_COPIED = 200_000;
/** This many new bytes in one checkpoint are worth a review before they are copied. */
const SUDDEN_GROWTH_BYTES = 32 << 20;
/** A folder that does not fit is tried part by part, this many levels deep, unless it has more entries than this. */
const SPLIT = { depth: 3, entries: 1000 };
const REVIEW_INTERVAL_MS = 30 * 60_000;

/** The outcome of the last review. */
export interface Quota {
  at: number;
  limit: number;
  /** The bytes by which the checkout may grow before the next review. */
  room: number;
  /** What did not fit. A folder is still scanned, so that losses in it are noticed, unless it has too many files. */
  excluded: Exclusion[];
}

type Exclusion = [path: ByteString, reason: SkipReason, isScanned: boolean];

export function firstQuota(limit: number): Quota {
  return { at: Date.now(), limit, room: limit * SHARES.ignored, excluded: [] };
}

export function isReviewDue({ at, limit }: Quota, currentLimit: number): boolean {
  return limit !== currentLimit || Date.now() - at > REVIEW_INTERVAL_MS;
}

/** The rules of one scan of a checkout, or of a workspace that is in none. */
export class Coverage {
  quota: Quota;
  isReviewed = false;
  private excluded: Map<ByteString, Exclusion>;
  private grownBytes = 0;
  private readonly generated = new GeneratedFolders();
  private readonly root: string;
  private readonly limit: number;
  private readonly onProgress: () => void;

  constructor(root: string, quota: Quota, limit: number, onProgress: () => void) {
    this.root = root;
    this.quota = quota;
    this.limit = limit;
    this.onProgress = onProgress;
    this.excluded = new Map(quota.excluded.map((each) => [each[0], each]));
  }

  /** Why a new or changed path gets no copy, if so. A file that does get one is charged to the budget. */
  reasonToSkip(path: ByteString, stamp: Stamp, known: Item | undefined): SkipReason | undefined {
    if (kindIn(stamp) === "folder") return this.reasonForFolder(path);
    if (sizeIn(stamp) > MAX_FILE_BYTES) return "large";
    if (this.exclusionOf(path) === undefined)
      this.chargeGrowth(onDisk(sizeIn(stamp)) - (known?.content ? onDisk(sizeIn(known.stamp)) : 0));
    // The growth may have started a review, which can exclude this very file.
    const [, reason] = this.exclusionOf(path) ?? [];
    return reason;
  }

  private reasonForFolder(path: ByteString): SkipReason | undefined {
    if (path === toBytes(this.root)) return this.isCheckout() || !this.hasTooManyFiles(path) ? undefined : "large";
    if (isRepositoryFolder(path)) return "repository";
    if (isLinkedWorktree(path)) return "checkout";
    if (this.generated.has(path)) return "remade";
    const [, reason, isScanned] = this.exclusionOf(path) ?? [];
    return isScanned ? undefined : reason;
  }

  private isCheckout(): boolean {
    return findCheckout(this.root)?.root === this.root;
  }

  private hasTooManyFiles(folder: ByteString): boolean {
    return (
      this.measure(folder, { files: MAX_FILES_SCANNED, bytes: Number.POSITIVE_INFINITY }).files > MAX_FILES_SCANNED
    );
  }

  private exclusionOf(path: ByteString): Exclusion | undefined {
    if (this.excluded.size > 0)
      for (const each of upwardsFrom(path)) if (this.excluded.has(each)) return this.excluded.get(each);
    return undefined;
  }

  private chargeGrowth(bytes: number): void {
    if (this.isReviewed || bytes <= 0) return;
    this.grownBytes += bytes;
    this.quota.room -= bytes;
    if (this.quota.room < 0 || this.grownBytes > SUDDEN_GROWTH_BYTES) this.review();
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
    const untrackedOfKind = (which: keyof typeof SHARES): ByteString[] => {
      if (this.isCheckout()) return untrackedPaths(this.root, which, []).map((name) => childOf(top, name));
      return which === "untracked" ? this.pathsIn(top) : [];
    };
    const ignored = untrackedOfKind("ignored");
    const alreadyBudgeted = new Set(ignored);
    const roomsLeft = [
      this.fitIntoBudget(ignored, this.limit * SHARES.ignored, "ignored", SPLIT.depth, new Set()),
      this.fitIntoBudget(
        untrackedOfKind("untracked"),
        this.limit * SHARES.untracked,
        "large",
        SPLIT.depth,
        alreadyBudgeted,
      ),
    ];
    // With no room at all, every new file would start a review.
    const room = Math.max(Math.min(...roomsLeft), (this.limit * SHARES.ignored) / 8);
    this.quota = { at: Date.now(), limit: this.limit, room, excluded: [...this.excluded.values()] };
  }

  /**
   * Admits paths, smallest first, excludes the rest, and returns the bytes of `share` that are left. A folder that does
   * not fit is tried entry by entry.
   */
  private fitIntoBudget(
    paths: ByteString[],
    share: number,
    reason: SkipReason,
    depth: number,
    alreadyBudgeted: Set<ByteString>,
  ): number {
    const most = { files: MAX_FILES_COPIED, bytes: share };
    const amounts = paths
      .filter((path) => !alreadyBudgeted.has(path))
      .map((path) => ({ path, ...this.measure(path, most) }));
    let room = share;
    for (const { path, ...amount } of amounts.sort((a, b) => a.bytes - b.bytes)) {
      if (!exceeds(amount, { ...most, bytes: room })) {
        room -= amount.bytes;
        continue;
      }
      const parts = depth > 0 ? this.pathsIn(path) : [];
      if (parts.length > 0 && parts.length <= SPLIT.entries)
        room = this.fitIntoBudget(parts, room, reason, depth - 1, alreadyBudgeted);
      else this.excluded.set(path, [path, reason, !this.hasTooManyFiles(path)]);
    }
    return room;
  }

  private pathsIn(folder: ByteString): ByteString[] {
    return (attempt(() => namesBelow(folder)) ?? []).map((name) => childOf(folder, name));
  }

  private measure(path: ByteString, most: Amount): Amount {
    return measure(path, {
      most,
      maxFileBytes: MAX_FILE_BYTES,
      generated: this.generated,
      onProgress: this.onProgress,
    });
  }
}
