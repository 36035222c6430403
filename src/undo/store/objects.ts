import { constants, copyFileSync, linkSync, readFileSync, renameSync, rmSync } from "node:fs";
import { basename, dirname } from "node:path";
import { askGit, type GitOptions } from "../../checkout/git.ts";
import { chownToOwner, makeDirectory, uniqueName, withFolderOf } from "../../system/atomic.ts";
import { errorCode } from "../../system/errors.ts";
import { findProgram, isDirectory, namesIn, readText, removeFile, stat } from "../../system/files.ts";
import { append, noteGrowth, onDisk, writeToStore } from "./files.ts";
import { inStore, keyOf } from "./layout.ts";

// Git never writes to an object or a pack again, so a hard link protects it at no cost. Each folder of objects has a
// mirror in the store, which is a bare repository, so that git can read from it when the original is gone.

const OBJECT_NAME = /^([0-9a-f]{38,64}|pack-[0-9a-f]+\.(pack|idx|promisor))$/;
const SHA256_NAME = /[0-9a-f]{62}/;
/** This file marks a partial mirror: one that leaves out the objects that the repository's remotes have. */
const PARTIAL = "partial";

export function isObjectName(name: string): boolean {
  return OBJECT_NAME.test(name);
}

/** The path of the mirror of `source`. Throughout this file, `source` is a folder of objects such as `.git/objects`. */
export function mirrorOf(source: string): string {
  return inStore("objects", keyOf(source));
}

export function mirroredFolderOf(mirror: string): string | null {
  return readText(`${mirror}/source`);
}

export function isPartialMirror(source: string): boolean {
  return stat(`${mirrorOf(source)}/${PARTIAL}`) !== null;
}

/** Makes a mirror if there is none. `name` is any object's name, whose length shows the repository's hash function. */
export function openMirror(source: string, name: string): void {
  const mirror = mirrorOf(source);
  if (mirroredFolderOf(mirror) !== null) return;
  const format = SHA256_NAME.test(name) ? "sha256" : "sha1";
  writeToStore(`${mirror}/config`, `[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = ${format}\n`);
  writeToStore(`${mirror}/HEAD`, "ref: refs/heads/none\n");
  for (const folder of ["refs", "objects/pack"]) makeDirectory(`${mirror}/${folder}`);
  writeToStore(`${mirror}/source`, source);
}

/** A loose object is stored as `ab/cdef…`, which is its id with a slash in it. */
function objectIdOf(relativePath: string): string {
  return relativePath.replace("/", "");
}

/** Moves a mirror to the new name of its repository. */
export function moveMirror(source: string, renamed: string): void {
  const from = mirrorOf(source);
  const to = mirrorOf(renamed);
  for (const relativePath of filesIn(from)) {
    openMirror(renamed, objectIdOf(relativePath));
    withFolderOf(`${to}/objects/${relativePath}`, () =>
      renameSync(`${from}/objects/${relativePath}`, `${to}/objects/${relativePath}`),
    );
  }
  if (isPartialMirror(source)) writeToStore(`${to}/${PARTIAL}`, "");
  rmSync(from, { recursive: true, force: true });
}

/**
 * Links an object into the mirror. False where no link can be made, as across file systems. `relativePath` is its path
 * in `source`.
 */
export function linkObject(source: string, relativePath: string): boolean {
  const link = `${mirrorOf(source)}/objects/${relativePath}`;
  try {
    withFolderOf(link, () => linkSync(`${source}/${relativePath}`, link));
  } catch (error) {
    if (["EXDEV", "EPERM", "EMLINK", "ENOTSUP", "ENOSYS"].includes(errorCode(error) ?? "")) return false;
    // Git may have packed the object meanwhile.
    if (!["EEXIST", "ENOENT"].includes(errorCode(error) ?? "")) throw error;
  }
  return true;
}

export function copyObject(source: string, relativePath: string): void {
  const copy = `${mirrorOf(source)}/objects/${relativePath}`;
  if (stat(copy) || stat(`${source}/${relativePath}`) === null) return;
  copyAtomically(`${source}/${relativePath}`, inStore("tmp", uniqueName()), copy);
  noteGrowth(onDisk(stat(copy)?.size ?? 0));
}

function copyAtomically(from: string, temporary: string, to: string): void {
  try {
    withFolderOf(temporary, () => copyFileSync(from, temporary, constants.COPYFILE_FICLONE));
    withFolderOf(to, () => renameSync(temporary, to));
    chownToOwner(to);
  } finally {
    removeFile(temporary);
  }
}

/**
 * Copies the objects that no remote has, for a repository that is too large to copy. False when even those exceed
 * `maxBytes`.
 */
export function copyUnpushed(source: string, maxBytes: number): boolean {
  const unpushed = ["rev-list", "--objects", "--all", "--reflog", "--indexed-objects", "--not", "--remotes"];
  const gitDirectory = dirname(source);
  append(`${mirrorOf(source)}/${PARTIAL}`, "");
  const size = askGitIn(gitDirectory, [...unpushed, "--disk-usage"]);
  if (size === null || Number(size) > maxBytes) return false;
  const ids = askGitIn(gitDirectory, [...unpushed, "--no-object-names"])?.split("\n") ?? [];
  const present = objectsIn(mirrorOf(source), ids);
  const missing = ids.filter((id) => id && !present.has(id));
  return packInto(mirrorOf(source), gitDirectory, missing);
}

/** Writes these objects of a repository to a new pack of the mirror. False when that fails. */
export function packInto(mirror: string, gitDirectory: string, ids: string[]): boolean {
  if (ids.length === 0) return true;
  // Git runs in the mirror and borrows the objects. Run in the repository, it would write a temporary file there.
  const variables = { GIT_ALTERNATE_OBJECT_DIRECTORIES: quoted(`${gitDirectory}/objects`) };
  const args = ["pack-objects", "--quiet", `${mirror}/objects/pack/pack`];
  const name = askGitIn(mirror, args, { input: `${ids.join("\n")}\n`, variables });
  noteGrowth(stat(`${mirror}/objects/pack/pack-${name}.pack`)?.size ?? 0);
  return name !== null;
}

/** Quotes a path for one of git's colon-separated lists. */
function quoted(path: string): string {
  return `"${path.replace(/["\\]/g, "\\$&")}"`;
}

/** Runs git in a git directory. Null also when the folder is no repository, where git would go on to one above it. */
export function askGitIn(gitDirectory: string, args: string[], options: GitOptions = {}): string | null {
  const variables = { ...options.variables, GIT_DIR: gitDirectory, GIT_NO_REPLACE_OBJECTS: "1" };
  const canAsk = stat(`${gitDirectory}/HEAD`) !== null && findProgram("git", process.env.PATH) !== null;
  return canAsk ? askGit("/", args, { ...options, variables }) : null;
}

/** The ids among `ids` that this repository or mirror has. */
export function objectsIn(gitDirectory: string, ids: string[]): Set<string> {
  if (ids.length === 0) return new Set();
  const input = `${ids.join("\n")}\n`;
  const lines = askGitIn(gitDirectory, ["cat-file", "--buffer", "--batch-check=%(objectname)"], { input });
  return new Set(lines?.split("\n").filter((line) => /^\w+$/.test(line)));
}

/**
 * The ids among `ids` that would outlive the repository: those in its mirror. With a partial mirror, every object of
 * the repository counts, since a remote has the rest.
 */
export function objectsSurvivingDeletion(repository: string, ids: string[]): Set<string> {
  const source = `${repository}/objects`;
  return objectsIn(isPartialMirror(source) ? repository : mirrorOf(source), ids);
}

/** The ids in one file of a mirror: a loose object's own, or those of a pack's index. */
export function idsInFile(mirror: string, relativePath: string): string[] {
  if (!relativePath.startsWith("pack/")) return [objectIdOf(relativePath)];
  const path = `${mirror}/objects/${relativePath}`;
  if (!relativePath.endsWith(".idx") || stat(path) === null) return [];
  const listed = askGitIn(mirror, ["show-index"], { input: readFileSync(path, "latin1"), encoding: "latin1" });
  return listed?.match(/\b[0-9a-f]{40,64}\b/g) ?? [];
}

/** A mirror's files, by their paths below `objects`. A pack comes before its index, the order that git needs. */
export function filesIn(mirror: string, relativePath = ""): string[] {
  const folder = `${mirror}/objects/${relativePath}`;
  return namesIn(folder)
    .sort()
    .reverse()
    .flatMap((name) => {
      if (isObjectName(name)) return relativePath + name;
      return isDirectory(folder + name) ? filesIn(mirror, `${relativePath}${name}/`) : [];
    });
}

/** Gives a repository back every object that it once had. More objects do it no harm, and `git gc` clears them. */
export function restoreObjects(source: string): void {
  const mirror = mirrorOf(source);
  for (const relativePath of filesIn(mirror)) {
    const copy = `${mirror}/objects/${relativePath}`;
    const original = `${source}/${relativePath}`;
    if (stat(original)) continue;
    makeDirectory(dirname(original));
    try {
      linkSync(copy, original);
    } catch (error) {
      if (errorCode(error) !== "EEXIST")
        copyAtomically(copy, `${dirname(original)}/tmp_${basename(original)}`, original);
    }
  }
}
