import { rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { namesIn, removeFile, stat } from "../../system/files.ts";
import { isWithin } from "../../system/paths.ts";
import { onDisk } from "../store/files.ts";
import { inStore } from "../store/layout.ts";
import { filesIn, idsInFile, mirroredFolderOf, objectsIn, packInto } from "../store/objects.ts";

// Upkeep of mirrors. A mirror holds hard links to a repository's git objects, so that they outlive its `.git`.

/** A file of a mirror that its repository no longer has, and that therefore takes room of its own. */
export interface Orphan {
  path: string;
  bytes: number;
  /** When the repository let it go. */
  at: number;
}

export interface MirrorSizes {
  /** Copies of what a repository on another file system has. */
  copied: number;
  orphans: Orphan[];
}

export function mirrors(): string[] {
  return namesIn(inStore("objects")).map((key) => inStore("objects", key));
}

export function sizesOf(mirror: string): MirrorSizes {
  const source = mirroredFolderOf(mirror);
  const sizes = { copied: 0, orphans: [] as Orphan[] };
  for (const below of filesIn(mirror)) {
    const path = `${mirror}/objects/${below}`;
    const facts = statSync(path, { throwIfNoEntry: false });
    if (facts?.nlink !== 1) continue;
    if (stat(`${source}/${below}`)) sizes.copied += onDisk(facts.size);
    else sizes.orphans.push({ path, bytes: onDisk(facts.size), at: facts.ctimeMs });
  }
  return sizes;
}

/** Deletes the mirror of a repository that has no timeline any more. */
export function dropIfUnused(mirror: string, repositories: string[]): boolean {
  const source = mirroredFolderOf(mirror);
  if (source === null || repositories.some((root) => isWithin(source, root))) return false;
  rmSync(mirror, { recursive: true, force: true });
  return true;
}

/** After `git gc`, the old packs hold mostly what the new ones do. Only the objects that git has dropped stay. */
export function compact(mirror: string, pause: () => void): void {
  const repository = dirname(mirroredFolderOf(mirror) ?? "/");
  if (stat(`${repository}/HEAD`) === null || stat(`${mirror}/partial`)) return;
  const below = (path: string): string => path.slice(`${mirror}/objects/`.length);
  const { orphans } = sizesOf(mirror);
  const listed = orphans
    .map(({ path }) => ({ path, ids: idsInFile(mirror, below(path)) }))
    .filter(({ ids }) => ids.length > 0);
  const held = objectsIn(
    repository,
    listed.flatMap(({ ids }) => ids),
  );
  for (const { path, ids } of listed) {
    pause();
    const dropped = ids.filter((id) => !held.has(id));
    if (dropped.length === ids.length || !packInto(mirror, mirror, dropped)) continue;
    for (const suffix of path.endsWith(".idx") ? [".idx", ".pack", ".promisor"] : [""])
      removeFile(path.replace(/(\.idx)?$/, suffix));
  }
}
