import {
  chmodSync,
  closeSync,
  constants,
  fchmodSync,
  linkSync,
  lstatSync,
  mkdirSync,
  openSync,
  renameSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { chownToOwner } from "../../system/atomic.ts";
import { childOf, parentOf, raw } from "../../system/byte-paths.ts";
import { attempt, CdshError, errorCode, errorMessage, succeeds } from "../../system/errors.ts";
import { renameSafely } from "../../system/exchange.ts";
import { removeFile } from "../../system/files.ts";
import { collectGarbageAfter } from "../../system/garbage.ts";
import { identityIn, kindIn, permissionsIn, stampOf } from "../../system/stamps.ts";
import { type ByteString, printable, toText } from "../../system/text.ts";
import { type Entry, hasSameContent, inodeOf, UNDO_TEMPORARY_NAME } from "../scan/entry.ts";
import type { ContentReader } from "../store/reader.ts";
import { isLinkFree } from "./disk.ts";
import type { PathToRestore, UndoPlan } from "./plan.ts";

// Writes the files that an undo restores.

const OWNER_ALL = 0o700;

/**
 * Writes a plan's files. Each is replaced whole, and only if it is still what the plan found, which the undo's first
 * checkpoint has saved. Returns the paths left alone because somebody saved them meanwhile.
 */
export function applyPlan(
  { changes, paths, reader }: UndoPlan,
  onProgress: (done: number, total: number) => void = () => {},
): ByteString[] {
  const writer = new Writer(reader);
  const moved = new Set(paths.map(({ movedTo }) => movedTo));
  const isFolder = (entry: Entry | null): boolean => entry?.kind === "folder";
  // These go first: what the undo deletes, and a file where a folder belongs or the reverse.
  const inTheWay = paths.filter(
    ({ path, before, after }) => before && !moved.has(path) && (!after || isFolder(before) !== isFolder(after)),
  );
  reader.expect(paths.flatMap(({ after, merged }) => (after?.content && !merged ? after : [])));
  let done = 0;
  try {
    for (const folder of new Set(paths.map(({ path }) => parentOf(path)))) writer.makeWritable(folder);
    for (const folder of new Set(changes.flatMap(({ differences }) => differences.map(({ path }) => parentOf(path)))))
      removeTemporaryFile(folder);
    const nonEmptyFolders: PathToRestore[] = [];
    for (const each of inTheWay.toReversed()) {
      if (!each.after) onProgress(++done, paths.length);
      if (!writer.remove(each)) nonEmptyFolders.push(each);
    }
    for (const each of paths) {
      if (each.after === null) continue;
      writer.put(each, each.after);
      onProgress(++done, paths.length);
      collectGarbageAfter();
    }
    // These folders were not empty until their files had been moved back.
    for (const each of nonEmptyFolders) writer.remove(each);
  } finally {
    writer.setFolderModes();
  }
  return [...writer.skipped];
}

function removeTemporaryFile(folder: ByteString): void {
  removeFile(raw(childOf(folder, UNDO_TEMPORARY_NAME)));
}

class Writer {
  readonly skipped: Set<ByteString> = new Set();
  /** These modes are set last. Until then, each folder stays writable by its owner. */
  private readonly finalFolderModes = new Map<ByteString, number>();
  /** The files written so far, by their old identity, so that hard links of one file become hard links again. */
  private readonly written = new Map<string, PathToRestore>();
  private readonly removed = new Set<ByteString>();
  private checkedFolder: ByteString | undefined;
  private readonly reader: ContentReader;

  constructor(reader: ContentReader) {
    this.reader = reader;
  }

  makeWritable(folder: ByteString): void {
    const stamp = isLinkFree(folder) ? attempt(() => stampOf(folder)) : null;
    if (stamp === null || kindIn(stamp) !== "folder" || (permissionsIn(stamp) & OWNER_ALL) === OWNER_ALL) return;
    this.finalFolderModes.set(folder, permissionsIn(stamp));
    chmodSync(raw(folder), permissionsIn(stamp) | OWNER_ALL);
  }

  setFolderModes(): void {
    for (const folder of [...this.finalFolderModes.keys()].sort().reverse())
      chmodSync(raw(folder), this.finalFolderModes.get(folder) as number);
  }

  /** Removes a path. False for a folder that is not empty. */
  remove({ path, before }: PathToRestore): boolean {
    const temporary = childOf(parentOf(path), UNDO_TEMPORARY_NAME);
    try {
      if (before?.kind === "folder") rmdirSync(raw(path));
      else {
        renameSync(raw(path), raw(temporary));
        if (isAsFound(temporary, before)) unlinkSync(raw(temporary));
        else {
          renameSync(raw(temporary), raw(path));
          this.skipped.add(path);
        }
      }
    } catch (error) {
      if (errorCode(error) === "ENOTEMPTY") return false;
      if (errorCode(error) !== "ENOENT") throw error;
    }
    this.finalFolderModes.delete(path);
    this.removed.add(path);
    return true;
  }

  put(restoring: PathToRestore, goal: Entry): void {
    const { path, before, movedTo } = restoring;
    const folder = parentOf(path);
    if (this.skipped.has(path) || this.skipped.has(folder)) return void this.skipped.add(path);
    // A running program may have put a link in the way since the plan was made.
    if (folder !== this.checkedFolder && !isLinkFree(folder))
      throw new CdshError(`${printable(toText(folder))} has become a link`);
    this.checkedFolder = folder;
    if (movedTo && !isFreeOrAsFound(path, before)) return void this.skipped.add(path).add(movedTo);
    if (movedTo) renameSync(raw(movedTo), raw(path));
    if (goal.kind === "folder") {
      if (kindIn(stampOf(path)) !== "folder") {
        mkdirSync(raw(path), OWNER_ALL);
        chownToOwner(toText(path));
      }
      this.finalFolderModes.set(path, goal.mode);
    } else if (movedTo || (before && hasSameContent(before, goal))) {
      if (kindIn(stampOf(path)) === "file") chmodSync(raw(path), goal.mode);
    } else if (before && wasWrittenThroughHardLink(path, before, goal)) this.overwriteInPlace(restoring, goal);
    else this.replace(restoring, goal);
  }

  private restoredHardLinkOf({ identity, content }: Entry): ByteString | undefined {
    const other = this.written.get(identity);
    return other?.after?.content === content ? other?.path : undefined;
  }

  private overwriteInPlace(restoring: PathToRestore, goal: Entry): void {
    const { path, before, merged } = restoring;
    const { O_WRONLY, O_TRUNC, O_NOFOLLOW } = constants;
    // The write to another of the file's names has restored this one too.
    if (this.restoredHardLinkOf(goal) !== undefined) return;
    if (!isAsFound(path, before)) return void this.skipped.add(path);
    // Reading the copy first makes a damaged one throw before the file is truncated.
    if (!merged) this.reader.read(goal.content ?? "", () => {});
    chmodSync(raw(path), goal.mode | 0o200);
    this.writeContent(openSync(raw(path), O_WRONLY | O_TRUNC | O_NOFOLLOW), goal, merged);
    this.written.set(goal.identity, restoring);
  }

  private replace(restoring: PathToRestore, goal: Entry): void {
    const { path, before, merged } = restoring;
    const temporary = childOf(parentOf(path), UNDO_TEMPORARY_NAME);
    try {
      if (goal.kind === "link") symlinkSync(this.reader.whole(goal.content ?? ""), raw(temporary));
      else if (!tryToLink(this.restoredHardLinkOf(goal), temporary, goal))
        this.writeContent(openSync(raw(temporary), "wx", 0o600), goal, merged);
      chownToOwner(toText(temporary), toText(path));
      this.swapIn(temporary, path, this.removed.has(path) ? null : before);
      if (goal.kind === "file" && !this.skipped.has(path)) this.written.set(goal.identity, restoring);
    } catch (error) {
      removeTemporaryFile(parentOf(path));
      const reason = errorMessage(error).replace(/ \(.*\)$/s, "");
      throw Object.assign(new CdshError(`${printable(toText(path))} could not be restored: ${reason}`), {
        cause: error,
      });
    }
  }

  /**
   * Moves `temporary` to `path`, unless the file there is no longer `found`. Where the two can be exchanged, the old
   * file is checked afterwards, so that no save can fall between the check and the replacement.
   */
  private swapIn(temporary: ByteString, path: ByteString, found: Entry | null): void {
    const outcome = renameSafely(temporary, path, found ? "exchange" : "no-replace");
    if (outcome === "done" && found === null) return;
    if (outcome !== "done") {
      if (isFreeOrAsFound(path, found)) renameSync(raw(temporary), raw(path));
      else this.skipped.add(path);
    } else if (!isAsFound(temporary, found)) {
      // A plain rename could not put back a folder.
      if (renameSafely(temporary, path, "exchange") !== "done") renameSync(raw(temporary), raw(path));
      this.skipped.add(path);
    }
    removeTemporaryFile(parentOf(path));
  }

  private writeContent(descriptor: number, { content = "", mode }: Entry, merged: Buffer | undefined): void {
    try {
      if (merged) writeFileSync(descriptor, merged);
      else this.reader.read(content, (bytes) => writeFileSync(descriptor, bytes));
      fchmodSync(descriptor, mode);
    } finally {
      closeSync(descriptor);
    }
  }
}

/** Whether the file is still the one that the plan found, unchanged. */
function isAsFound(path: ByteString, found: Entry | null): boolean {
  const stamp = stampOf(path);
  return stamp !== null && identityIn(stamp) === found?.identity;
}

function isFreeOrAsFound(path: ByteString, found: Entry | null): boolean {
  return stampOf(path) === null || isAsFound(path, found);
}

/** Whether a file with other names was changed in place. Only a write in place repairs all of those. */
function wasWrittenThroughHardLink(path: ByteString, now: Entry, goal: Entry): boolean {
  const isSameFile = now.kind === "file" && goal.kind === "file" && inodeOf(now) === inodeOf(goal);
  return isSameFile && (lstatSync(raw(path), { throwIfNoEntry: false })?.nlink ?? 0) > 1;
}

function tryToLink(existing: ByteString | undefined, name: ByteString, { mode }: Entry): boolean {
  const stamp = existing && stampOf(existing);
  if (!existing || !stamp || permissionsIn(stamp) !== mode) return false;
  return succeeds(() => linkSync(raw(existing), raw(name)));
}
