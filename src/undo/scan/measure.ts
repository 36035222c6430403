import { childOf, namesBelow } from "../../system/byte-paths.ts";
import { attempt } from "../../system/errors.ts";
import { kindIn, sizeIn, stampOf } from "../../system/stamps.ts";
import type { ByteString } from "../../system/text.ts";
import { onDisk } from "../store/files.ts";
import { type GeneratedFolders, isLinkedWorktree, isRepositoryFolder } from "./generated.ts";

export interface Amount {
  files: number;
  /** The disk space that copies of the files would take. */
  bytes: number;
}

export interface MeasureOptions {
  /** Counting stops once it is past either of these. */
  most: Amount;
  /** A larger file adds no bytes, since it gets no copy anyway. */
  maxFileBytes: number;
  /** When given, build folders, git directories and nested worktrees are not entered. */
  generated: GeneratedFolders | null;
  onProgress(): void;
}

/** What a copy of the path and all below it would take. */
export function measure(top: ByteString, { most, maxFileBytes, generated, onProgress }: MeasureOptions): Amount {
  const amount = { files: 0, bytes: 0 };
  const isSkipped = (folder: ByteString): boolean =>
    generated !== null &&
    (isRepositoryFolder(folder) || generated.has(folder) || (folder !== top && isLinkedWorktree(folder)));
  for (const paths = [top]; paths.length > 0 && !exceeds(amount, most); ) {
    const path = paths.pop() as ByteString;
    const stamp = attempt(() => stampOf(path));
    if (stamp === null) continue;
    amount.files++;
    if (kindIn(stamp) !== "folder") amount.bytes += sizeIn(stamp) > maxFileBytes ? 0 : onDisk(sizeIn(stamp));
    else if (!isSkipped(path)) {
      onProgress();
      for (const name of attempt(() => namesBelow(path)) ?? []) paths.push(childOf(path, name));
    }
  }
  return amount;
}

export function exceeds(amount: Amount, most: Amount): boolean {
  return amount.files > most.files || amount.bytes > most.bytes;
}
