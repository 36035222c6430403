import {
  chmodSync,
  constants,
  copyFileSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readlinkSync,
  type Stats,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { errorCode } from "../system/errors.ts";
import { toBytes } from "../system/text.ts";
import type { Copy } from "./copy-tree.ts";

// pnpm, Bun and uv install a file as a hard link into their store. A copy that links it likewise takes no more disk than
// another install would.

/** With no link among this many files, the store is on another disk, or the file system clones. */
const FILES_SAMPLED = 300;
const PROGRESS_STEP = 2000;

/** Whether linking would gain anything. */
export function hasLinkedFiles({ source, folders, leftOut }: Copy): boolean {
  const files = entriesIn(source, folders, leftOut).filter(
    ([name, kind]) => kind === "file" && !/\/\.?bin\//.test(name),
  );
  return files.take(FILES_SAMPLED).some(([name]) => lstatSync(pathOf(toBytes(source), name)).nlink > 1);
}

/** `isPrivate` picks the linked files that are not the store's. It takes little time, so it has no deadline. */
export function linkTrees(copy: Copy, isPrivate: (name: string, file: Stats) => boolean): void {
  const [source, staging] = [toBytes(copy.source), toBytes(copy.staging)];
  const files: [string, Stats][] = [];
  const seen = new Map<number, number>();
  for (const [name, kind] of entriesIn(copy.source, copy.folders, copy.leftOut)) {
    const [from, to] = [pathOf(source, name), pathOf(staging, name)];
    if (kind !== "folder") copy.visit(name, kind === "link");
    if (kind === "folder")
      mkdirSync(to, { recursive: copy.folders.includes(name), mode: lstatSync(from).mode | 0o700 });
    else if (kind === "link") symlinkSync(readlinkSync(from, "buffer"), to);
    else {
      const file = lstatSync(from);
      files.push([name, file]);
      seen.set(file.ino, (seen.get(file.ino) ?? 0) + 1);
    }
  }
  for (const [at, [name, file]] of files.entries()) {
    // Links that all lie in the install itself, as esbuild makes them, lead to no store.
    const isStored = file.nlink > (seen.get(file.ino) ?? 0) && !isPrivate(name, file);
    if (!isStored || !tryToLink(pathOf(source, name), pathOf(staging, name)))
      copyFile(pathOf(source, name), pathOf(staging, name), file);
    if (at % PROGRESS_STEP === PROGRESS_STEP - 1) copy.progress?.(at + 1);
  }
}

/** False across two mounts, for another user's file, and at a file's limit of links. */
export function tryToLink(from: Buffer | string, to: Buffer | string): boolean {
  try {
    linkSync(from, to);
    return true;
  } catch (error) {
    if (["EXDEV", "EPERM", "EMLINK", "EACCES", "ENOTSUP"].includes(errorCode(error) ?? "")) return false;
    throw error;
  }
}

function copyFile(from: Buffer | string, to: Buffer | string, { mode, atime, mtime }: Stats): void {
  copyFileSync(from, to, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
  chmodSync(to, mode);
  utimesSync(to, atime, mtime);
}

/** Each folder, with its closing slash, before what it holds. */
function* entriesIn(
  source: string,
  folders: string[],
  leftOut?: RegExp,
): Generator<[string, "folder" | "link" | "file"]> {
  const [root, waiting] = [toBytes(source), folders.toReversed()];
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

/** A string is passed on faster than a buffer, but only ASCII is the same in both. */
function pathOf(root: string, name: string): Buffer | string {
  const path = `${root}/${name}`;
  return /[\x80-\xff]/.test(path) ? Buffer.from(path, "latin1") : path;
}
