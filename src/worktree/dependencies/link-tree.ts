import {
  chmodSync,
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  rmSync,
  type Stats,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { link } from "node:fs/promises";
import { cannotLink } from "../../system/hard-links.ts";
import { toBytes } from "../../system/text.ts";
import type { TreeCopy } from "./copy-tree.ts";

// pnpm, Bun and uv install a file as a hard link into their store. A copy that links it likewise takes no more disk than
// another install would.

/** If none of this many files is a hard link, the store is on another disk, or the file system clones. */
const MAX_FILES_SAMPLED = 300;
const PROGRESS_STEP = 2000;

/** Whether linking would gain anything. */
export function hasLinkedFiles({ source, folders, leftOut }: TreeCopy): boolean {
  const files = entriesIn(source, folders, leftOut).filter(
    ([name, kind]) => kind === "file" && !/\/\.?bin\//.test(name),
  );
  return files.take(MAX_FILES_SAMPLED).some(([name]) => lstatSync(pathOf(toBytes(source), name)).nlink > 1);
}

/** Copies the folders with hard links, except files that `isPrivate` picks. That is fast, so it has no deadline. */
export async function linkTrees(copy: TreeCopy, isPrivate: (name: string, file: Stats) => boolean): Promise<void> {
  const source = toBytes(copy.source);
  const staging = toBytes(copy.staging);
  const copyNamed = (name: string, file: Stats): void => copyFile(pathOf(source, name), pathOf(staging, name), file);
  /** The linked files by inode. `file` is as it was before the first link. */
  const linked = new Map<number, { file: Stats; names: string[] }>();
  // Other threads make the links while this one walks on.
  const pending: Promise<void>[] = [];
  try {
    for (const [name, kind] of entriesIn(copy.source, copy.folders, copy.leftOut)) {
      const from = pathOf(source, name);
      const to = pathOf(staging, name);
      const file = lstatSync(from);
      if (kind !== "folder") copy.visit(name, kind === "link");
      if (kind === "folder") mkdirSync(to, { recursive: copy.folders.includes(name), mode: file.mode | 0o700 });
      else if (kind === "link") symlinkSync(readlinkSync(from, "buffer"), to);
      else if (file.nlink === 1 || isPrivate(name, file)) copyNamed(name, file);
      else {
        if (!linked.has(file.ino)) linked.set(file.ino, { file, names: [] });
        linked.get(file.ino)?.names.push(name);
        pending.push(
          link(from, to).catch((error) => (cannotLink(error) ? copyNamed(name, file) : Promise.reject(error))),
        );
        if (pending.length % PROGRESS_STEP === 0) copy.progress?.(pending.length);
      }
    }
  } finally {
    await Promise.allSettled(pending);
  }
  await Promise.all(pending);
  // A file whose links all lie in the install, as esbuild's do, is not the store's, so it is copied after all.
  for (const { file, names } of linked.values()) {
    const hasLinkElsewhere = names.length < file.nlink;
    if (hasLinkElsewhere) continue;
    for (const name of names) {
      rmSync(pathOf(staging, name));
      copyNamed(name, file);
    }
  }
}

function copyFile(from: Buffer | string, to: Buffer | string, { mode, atime, mtime }: Stats): void {
  copyFileSync(from, to, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
  chmodSync(to, mode);
  utimesSync(to, atime, mtime);
}

/** Yields each folder, with its closing slash, before what it holds. */
function* entriesIn(
  source: string,
  folders: string[],
  leftOut?: RegExp,
): Generator<[string, "folder" | "link" | "file"]> {
  const root = toBytes(source);
  const waiting = folders.toReversed();
  for (let folder = waiting.pop(); folder !== undefined; folder = waiting.pop()) {
    yield [folder, "folder"];
    for (const entry of readdirSync(pathOf(root, folder), { encoding: "latin1", withFileTypes: true })) {
      const name = folder + entry.name;
      if (entry.isFile()) yield [name, "file"];
      else if (entry.isSymbolicLink()) yield [name, "link"];
      else if (entry.isDirectory() && !leftOut?.test(name)) waiting.push(`${name}/`);
    }
  }
}

/** `node:fs` takes a string faster than a buffer, but only an ASCII path has the same bytes in both forms. */
function pathOf(root: string, name: string): Buffer | string {
  const path = `${root}/${name}`;
  return /[\x80-\xff]/.test(path) ? Buffer.from(path, "latin1") : path;
}
