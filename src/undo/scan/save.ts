import { statfsSync } from "node:fs";
import { describeStateError } from "../../session/store/errors.ts";
import { CdshError, isDenied, isSystemError } from "../../system/errors.ts";
import { kindIn, sizeIn } from "../../system/stamps.ts";
import { hashFile, storeFile } from "../store/contents.ts";
import { onDisk } from "../store/files.ts";
import { storeFolder } from "../store/layout.ts";
import { objectsSurvivingDeletion } from "../store/objects.ts";
import type { Unsaved } from "./scan.ts";

/** With less than this to copy, copying is quicker than asking git whether it has the files. */
const ASK_GIT_ABOVE = { files: 100, bytes: 4 << 20 };
const CHECK_FREE_SPACE_ABOVE_BYTES = 8 << 20;
const SPARE_DISK_BYTES = 256 << 20;
/** A file up to this size may be fresh work, and is saved even when the checkpoint has used its allowance. */
const SMALL_FILE_BYTES = 1 << 20;

/** Copies one checkpoint's files into the store. */
export class Saver {
  /** Why a copy failed. */
  failure: string | null = null;
  /** What was read, counted in the disk's blocks. */
  bytesRead = 0;
  /** The bytes that this checkpoint may still copy. */
  private allowance: number;
  private readonly repository: string | null;
  private readonly onProgress: () => void;

  /** A file whose bytes the store holds among the objects of `repository` needs no copy. */
  constructor(allowance: number, repository: string | null, onProgress: () => void) {
    this.allowance = allowance;
    this.repository = repository;
    this.onProgress = onProgress;
  }

  save(files: Unsaved[]): void {
    this.bytesRead += sizeOf(files);
    const toCopy = this.withoutCommitted(files).sort((a, b) => sizeIn(a.item.stamp) - sizeIn(b.item.stamp));
    let room = sizeOf(toCopy) < CHECK_FREE_SPACE_ABOVE_BYTES ? Number.POSITIVE_INFINITY : freeDisk() - SPARE_DISK_BYTES;
    for (const { path, item } of toCopy) {
      const size = sizeIn(item.stamp);
      this.onProgress();
      try {
        if (size > Math.max(this.allowance, SMALL_FILE_BYTES)) item.skipped = "large";
        else if (size > Math.max(room, SMALL_FILE_BYTES)) throw new CdshError("the disk is nearly full");
        else item.content = storeFile(path, kindIn(item.stamp) === "link", this.onProgress) ?? undefined;
        if (item.content) {
          this.allowance -= size;
          room -= size;
        } else item.skipped ??= "unreadable";
      } catch (error) {
        if (isDenied(error) || !(isSystemError(error) || (error as Error).constructor === CdshError)) throw error;
        this.failure ??= describeStateError(error);
        // Marking the file as recent makes the next scan try again.
        item.skipped = "failed";
        item.isRecent = true;
      }
    }
  }

  /**
   * Leaves out the files that git has, and sets their `content` to git's id. Equal ids prove equal bytes, whatever
   * filters and line endings the repository has.
   */
  private withoutCommitted(files: Unsaved[]): Unsaved[] {
    const isWorthAskingGit = files.length > ASK_GIT_ABOVE.files || sizeOf(files) > ASK_GIT_ABOVE.bytes;
    if (this.repository === null || !isWorthAskingGit) return files;
    const ids = files.map(({ path, item }) => hashFile(path, kindIn(item.stamp) === "link", this.onProgress) ?? "");
    const known = objectsSurvivingDeletion(this.repository, ids.filter(Boolean));
    return files.filter(({ item }, index) => {
      if (known.has(ids[index] as string)) item.content = ids[index];
      return item.content === undefined;
    });
  }
}

function sizeOf(files: Unsaved[]): number {
  return files.reduce((sum, { item }) => sum + onDisk(sizeIn(item.stamp) || 1), 0);
}

function freeDisk(): number {
  const { bavail, bsize } = statfsSync(storeFolder());
  return bavail * bsize;
}
