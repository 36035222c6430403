import {
  type FileKind,
  identityIn,
  kindIn,
  permissionsIn,
  type Stamp,
  sizeIn,
  stampFrom,
} from "../../system/stamps.ts";
import type { ByteString } from "../../system/text.ts";

// What a checkpoint records about one file, folder or link.

/** Why there is no copy of a file, or of what a folder holds. Snapshots store the position in this list. */
const REASONS = {
  large: "too large",
  ignored: "ignored by git, and large",
  remade: "a build remakes it",
  checkout: "another checkout",
  repository: "a repository",
  object: "one of git's objects",
  unreadable: "could not be read",
  failed: "its copy failed",
  forgotten: "erased on request",
};
export type SkipReason = keyof typeof REASONS;
export const SKIP_REASONS = Object.keys(REASONS) as SkipReason[];

/** An undo writes a file under this name, then renames it. A killed undo leaves it behind, so scans ignore the name. */
export const UNDO_TEMPORARY_NAME = ".cdsh-undo.tmp";

/** What was at a path. Null stands for nothing. */
export interface Entry {
  kind: FileKind;
  mode: number;
  size: number;
  /** Identifies a file that has no `content`, also after a rename. */
  identity: string;
  /** The hash that names the stored copy of a file's bytes or a link's text. */
  content?: string;
  skipped?: SkipReason;
}

/** How one path differs between two moments. */
export interface Difference {
  path: ByteString;
  before: Entry | null;
  after: Entry | null;
}

/** An entry as a scan holds it. Its stamp is the file's `stat` data, which shows whether the file has changed. */
export interface Item extends Pick<Entry, "content" | "skipped"> {
  name: string;
  stamp: Stamp;
  /** The file changed so shortly before the scan that another write could leave the same stamp. */
  isRecent: boolean;
}

export function entryOf({ stamp, content, skipped }: Omit<Item, "name" | "isRecent">): Entry {
  const kind = kindIn(stamp) as FileKind;
  const mode = kind === "link" ? 0 : permissionsIn(stamp);
  const size = kind === "folder" ? 0 : sizeIn(stamp);
  return { kind, mode, size, identity: identityIn(stamp), content, skipped };
}

/** Turns a logged entry back into a scan's item. The next scan reads the file again. */
export function itemOf(name: string, { kind, mode, identity, content, skipped }: Entry): Item {
  return { name, stamp: stampFrom(kind, mode, identity), isRecent: true, content, skipped };
}

export function isSame(a: Entry | null, b: Entry | null): boolean {
  if (a === null || b === null) return a === b;
  return a.mode === b.mode && hasSameContent(a, b);
}

export function inodeOf({ identity }: Entry): string {
  return identity.split(":")[0] as string;
}

export function hasSameContent(a: Entry, b: Entry): boolean {
  if (a.kind !== b.kind) return false;
  return a.kind === "folder" || (a.content && b.content ? a.content === b.content : a.identity === b.identity);
}

/**
 * Whether a file skipped for this reason would be lost for good. The other reasons are for what is stored elsewhere, or
 * remade.
 */
export function isUncovered(reason: SkipReason | undefined): boolean {
  return reason !== undefined && !["remade", "checkout", "repository", "object"].includes(reason);
}

export function describeSkip(reason: SkipReason): string {
  return REASONS[reason];
}

export function byPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : a.path > b.path ? 1 : 0;
}
