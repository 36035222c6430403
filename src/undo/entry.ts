import { type FileKind, identityIn, kindIn, permissionsIn, type Stamp, sizeIn } from "../system/byte-paths.ts";
import type { ByteString } from "../system/text.ts";

/** Why a file's content, or what a folder holds, was not kept. Snapshots store the position in this list. */
export const GAPS = ["waiting", "large", "ignored", "remade", "checkout", "unreadable", "failed"] as const;
export type Gap = (typeof GAPS)[number];

/** What was at a path. Null stands for nothing. */
export interface Entry {
  kind: FileKind;
  mode: number;
  size: number;
  /** Finds a file again that has no `content`, also after a rename. */
  identity: string;
  /** The hash of a file's bytes or a link's text. */
  content?: string;
  gap?: Gap;
  /** For a file that waits to be copied: git's id for it, since it was as git's index has it. */
  blob?: string;
}

/** What a call did to one path. */
export interface Difference {
  path: ByteString;
  before: Entry | null;
  after: Entry | null;
}

/** An entry as a scan holds it. */
export interface Item extends Pick<Entry, "content" | "gap" | "blob"> {
  name: string;
  stamp: Stamp;
  /** It changed so shortly before the scan that another write could leave the same stamp. */
  isRecent: boolean;
}

export function entryOf({ stamp, content, gap, blob }: Omit<Item, "name" | "isRecent">): Entry {
  const kind = kindIn(stamp) as FileKind;
  const size = kind === "folder" ? 0 : sizeIn(stamp);
  return {
    kind,
    mode: kind === "link" ? 0 : permissionsIn(stamp),
    size,
    identity: identityIn(stamp),
    content,
    gap,
    blob,
  };
}

export function isSame(a: Entry | null, b: Entry | null): boolean {
  if (a === null || b === null) return a === b;
  return a.mode === b.mode && hasSameContent(a, b);
}

export function hasSameContent(a: Entry, b: Entry): boolean {
  if (a.kind !== b.kind) return false;
  return a.kind === "folder" || (a.content && b.content ? a.content === b.content : a.identity === b.identity);
}

export function describeGap(gap: Gap): string {
  return {
    waiting: "not copied yet",
    large: "too large",
    ignored: "ignored by git, and large",
    remade: "a build remakes it",
    checkout: "another checkout",
    unreadable: "could not be read",
    failed: "its copy failed",
  }[gap];
}
