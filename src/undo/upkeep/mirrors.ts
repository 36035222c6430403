import { rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { namesIn, removeFile, stat } from "../../system/files.ts";
import { isWithin } from "../../system/paths.ts";
import { onDisk } from "../store/files.ts";
import { inStore } from "../store/layout.ts";
import { filesIn, idsInFile, isPartialMirror, mirroredFolderOf, objectsIn, packInto } from "../store/objects.ts";

// Upkeep of mirrors. A mirror holds hard links to a repository's git objects, so that they outlive its `.git`.

/** A file of a mirror that its repository no longer has, and that therefore takes room of its own. */
export interface Orphan {
  path: string;
  bytes: number;
  /** When the repository deleted its own link to the file. */
  at: number;
}

export interface MirrorSizes {
  /** The bytes of objects that the repository still has, and that were copied since they could not be linked. */
  copied: number;
  orphans: Orphan[];
}

export function mirrors(): string[] {
  return namesIn(inStore("objects")).map((key) => inStore("objects", key));
}

export function mirrorSizes(mirror: string): MirrorSizes {
  const source = mirroredFolderOf(mirror);
  const sizes = { copied: 0, orphans: [] as Orphan[] };
  for (const relativePath of filesIn(mirror)) {
    const path = `${mirror}/objects/${relativePath}`;
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats?.nlink !== 1) continue;
    if (stat(`${source}/${relativePath}`)) sizes.copied += onDisk(stats.size);
    else sizes.orphans.push({ path, bytes: onDisk(stats.size), at: stats.ctimeMs });
  }
  return sizes;
}

/** Deletes the mirror of a repository that has no timeline any more. */
export function dropMirrorIfUnused(mirror: string, repositories: string[]): boolean {
  const source = mirroredFolderOf(mirror);
  if (source === null || repositories.some((root) => isWithin(source, root))) return false;
  rmSync(mirror, { recursive: true, force: true });
  return true;
}

/** Repacks each orphan with only the objects that the repository no longer has, which after `git gc` are few. */
export function compactMirror(mirror: string, pause: () => void): void {
  const objectsFolder = mirroredFolderOf(mirror);
  if (objectsFolder === null || isPartialMirror(objectsFolder)) return;
  const repository = dirname(objectsFolder);
  if (stat(`${repository}/HEAD`) === null) return;
  const pathInMirror = (path: string): string => path.slice(`${mirror}/objects/`.length);
  const { orphans } = mirrorSizes(mirror);
  const orphansWithIds = orphans
    .map(({ path }) => ({ path, ids: idsInFile(mirror, pathInMirror(path)) }))
    .filter(({ ids }) => ids.length > 0);
  const stillInGit = objectsIn(
    repository,
    orphansWithIds.flatMap(({ ids }) => ids),
  );
  for (const { path, ids } of orphansWithIds) {
    pause();
    const dropped = ids.filter((id) => !stillInGit.has(id));
    // The mirror is both where the objects come from and where their new pack goes.
    if (dropped.length === ids.length || !packInto(mirror, mirror, dropped)) continue;
    removeFile(path);
    if (path.endsWith(".idx")) for (const suffix of [".pack", ".promisor"]) removeFile(path.replace(/\.idx$/, suffix));
  }
}
