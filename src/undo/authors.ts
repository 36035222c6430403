import { findCheckout } from "../checkout/checkout.ts";
import { hashedName } from "../session/locations.ts";
import { parentOf, stampOf } from "../system/byte-paths.ts";
import { readText } from "../system/files.ts";
import { type ByteString, toText } from "../system/text.ts";
import type { Change } from "./changes.ts";
import { hashFile } from "./contents.ts";
import { type Entry, entryOf, isSame } from "./entry.ts";
import { append, inStore } from "./store.ts";

// Each checkout has a log of what every change left in its files, so that asking who wrote one reads no change.

export interface Authorship {
  change: number;
  session: string | null;
  owners: string[];
  /** An undo is not the author of what it brings back. */
  isUndo?: boolean;
  left: [path: ByteString, entry: Entry | null, before?: Entry | null][];
}

export function noteAuthors({ id, session, owners, undoes, doubt, differences }: Change): void {
  const roots = new Map<ByteString, string>();
  const rootOf = (folder: ByteString): string => {
    if (!roots.has(folder)) roots.set(folder, findCheckout(toText(folder))?.root ?? "");
    return roots.get(folder) as string;
  };
  const files = differences.filter(({ before, after }) => (after ?? before)?.kind !== "folder" || (before && after));
  for (const [root, here] of Map.groupBy(files, ({ path }) => rootOf(parentOf(path)))) {
    const left = here.map(({ path, after, before }): Authorship["left"][number] => [path, after, before]);
    const line: Authorship = { change: id, session: doubt ? null : session, owners, isUndo: undoes && true, left };
    try {
      // The newline comes first, so that a line which a full disk cut short spoils no other.
      append(inStore("authors", hashedName(root)), `\n${JSON.stringify(line)}`);
    } catch {
      // These files then count as the user's, which is the careful answer.
    }
  }
}

export function readAuthorships(file: string): Authorship[] {
  return (readText(file, 1 << 30) ?? "").split("\n").flatMap((line) => {
    try {
      return line === "" ? [] : [JSON.parse(line) as Authorship];
    } catch {
      return [];
    }
  });
}

/** One change of one file, and what it found there. */
export interface Step {
  by: Authorship;
  before?: Entry | null;
}

/**
 * The changes that led to each file as it is now, newest first, as far back as each began where the one before had left
 * off. Null for `paths` asks about all that the log names.
 */
export function stepsTo(root: string | null, paths: ByteString[] | null): Map<ByteString, Step[]> {
  const wanted = paths && new Set(paths);
  const [found, settled] = [new Map<ByteString, Step[]>(), new Set<ByteString>()];
  // After an undo, the steps go on from whichever change first left what it brought back.
  const sought = new Map<ByteString, { entry: Entry | null; isRestored: boolean }>();
  for (const by of readAuthorships(inStore("authors", hashedName(root ?? ""))).reverse()) {
    for (const [path, entry, before] of by.left) {
      if (settled.has(path) || wanted?.has(path) === false) continue;
      const next = sought.get(path);
      if (next === undefined ? isOnDisk(path, entry) : isSame(next.entry, entry)) {
        sought.set(path, { entry: by.isUndo ? entry : (before ?? null), isRestored: by.isUndo === true });
        if (!by.isUndo) found.get(path)?.push({ by, before }) ?? found.set(path, [{ by, before }]);
      } else if (!next?.isRestored) settled.add(path);
    }
  }
  return found;
}

function isOnDisk(path: ByteString, entry: Entry | null): boolean {
  try {
    const stamp = stampOf(path);
    if (stamp === null || entry === null) return stamp === null && entry === null;
    const now = entryOf({ stamp });
    if (now.size !== entry.size || now.mode !== entry.mode) return false;
    return entry.content ? hashFile(path, now.kind === "link") === entry.content : isSame(now, entry);
  } catch {
    return false;
  }
}
