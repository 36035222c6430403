import { readdirSync, readFileSync, readlinkSync, rmdirSync, rmSync } from "node:fs";
import { askGit, git, joinNul, splitNul } from "../../checkout/git.ts";
import { foldersAbove, isFileAt, lstatIn, pathIn } from "../names.ts";
import { indexEntries, skipWorktreeArgs } from "../prepare/tracked-files.ts";

// A git that is killed, or finds the disk full, leaves some files new, some cut short and some missing. Such a file holds
// the start of what git has for it, or nothing. Any other file is somebody's edit, and stays.

const AS_USER = { asUser: true, encoding: "latin1" } as const;
const ABSENT_MODE = "000000";
const SUBMODULE_MODE = "160000";
const SYMLINK_MODE = "120000";

interface Version {
  mode: string;
  object: string;
}

/**
 * Restores to HEAD the files and index entries that git has half written. `trees` are what it may have been writing.
 * `spared` are names, as bytes, that were changed before it began, and are left alone.
 */
export function restoreHalfWrittenFiles(root: string, trees: string[], spared: string[] = []): void {
  const versions = versionsIn(root, trees);
  for (const name of spared) versions.delete(name);
  if (versions.size === 0) return;
  const entries = Map.groupBy(indexEntries(root), ({ name }) => name);
  const isSkipped = (name: string): boolean => entries.get(name)?.[0]?.isSkipped === true;
  const isConflicted = (name: string): boolean => entries.get(name)?.some(({ stage }) => stage !== "0") === true;
  const headVersion = (name: string): Version => versions.get(name)?.[0] as Version;
  const isKnownVersion = (name: string, object: string | undefined): boolean =>
    versions.get(name)?.some((each) => each.object === object) === true;

  const names = [...versions.keys()].filter(
    (name) => !entries.has(name) || isConflicted(name) || isKnownVersion(name, entries.get(name)?.[0]?.object),
  );
  const files = names.filter((name) => !isSkipped(name) && headVersion(name).mode !== SUBMODULE_MODE);
  const present = files.filter((name) => isFileAt(root, name));
  const ids = objectIdsOf(root, present);
  const isWrittenByGit = (name: string): boolean =>
    isKnownVersion(name, ids.get(name)) ||
    (isConflicted(name) && hasOnlyGitsConflict(root, name)) ||
    (versions.get(name) ?? []).some((version) => isPrefixOfVersion(root, name, version));
  const matchesHead = (name: string): boolean =>
    ids.get(name) === headVersion(name).object &&
    versions.get(name)?.every(({ mode }) => mode === headVersion(name).mode) === true;
  // Files are deleted before anything is written, since a full disk needs the room.
  for (const name of present) if (!matchesHead(name) && isWrittenByGit(name)) removeWithEmptyParents(root, name);

  const staleInIndex = names.filter((name) => {
    const [entry] = entries.get(name) ?? [];
    const { mode, object } = headVersion(name);
    if (!entry) return mode !== ABSENT_MODE;
    return isConflicted(name) || entry.object !== object || entry.mode !== mode;
  });
  const run = (args: string[], lines: string[]): void => {
    if (lines.length > 0) git(root, args, { ...AS_USER, input: joinNul(lines), isDetached: true });
  };
  const existsInHead = (name: string): boolean => headVersion(name).mode !== ABSENT_MODE;
  const lineOf = (name: string): string => `${headVersion(name).mode} ${headVersion(name).object}\t${name}`;
  // Removals go first, since a file may have taken a folder's place.
  run(
    ["update-index", "-z", "--index-info"],
    [...staleInIndex.filter((name) => !existsInHead(name)), ...staleInIndex.filter(existsInHead)].map(lineOf),
  );
  run(skipWorktreeArgs(true), staleInIndex.filter(existsInHead).filter(isSkipped));
  run(
    ["checkout-index", "--index", "-z", "--stdin"],
    files.filter((name) => existsInHead(name) && !lstatIn(root, name)),
  );
}

/** The edited files that git has been told not to look at, and so does not call uncommitted. */
export function editsHiddenFromGit(root: string): string[] {
  const hidden = indexEntries(root).filter(({ isSkipped, isAssumedUnchanged }) => isSkipped || isAssumedUnchanged);
  const names = hidden.map(({ name }) => name);
  const ids = names.length > 0 ? objectIdsOf(root, names) : new Map();
  return hidden.filter(({ name, object }) => ids.has(name) && ids.get(name) !== object).map(({ name }) => name);
}

/** Maps each path where a tree differs from HEAD to its versions, HEAD's first. */
function versionsIn(root: string, trees: string[]): Map<string, Version[]> {
  const versions = new Map<string, Version[]>();
  for (const tree of new Set(trees)) {
    const fields = splitNul(askGit(root, ["diff-tree", "-r", "-z", "HEAD", tree], { encoding: "latin1" }));
    for (let at = 0; at < fields.length; at += 2) {
      const [oldMode = "", mode = "", oldObject = "", object = ""] = (fields[at] as string).slice(1).split(" ");
      const name = fields[at + 1] as string;
      versions.set(name, [...(versions.get(name) ?? [{ mode: oldMode, object: oldObject }]), { mode, object }]);
    }
  }
  return versions;
}

/** The id that `git add` would give each plain file. */
function objectIdsOf(root: string, names: string[]): Map<string, string> {
  const files = names.filter((name) => lstatIn(root, name)?.isFile());
  const quoted = (name: string): string => `"${name.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"\n`;
  const ids = askGit(root, ["hash-object", "--stdin-paths"], { ...AS_USER, input: files.map(quoted).join("") });
  return new Map((ids?.split("\n") ?? []).flatMap((id, at) => (files[at] ? [[files[at], id]] : [])));
}

function isPrefixOfVersion(root: string, name: string, { mode, object }: Version): boolean {
  if (mode === ABSENT_MODE || mode === SUBMODULE_MODE) return false;
  const path = pathIn(root, name);
  if (lstatIn(root, name)?.isSymbolicLink())
    return (
      mode === SYMLINK_MODE && readlinkSync(path, "latin1") === askGit(root, ["cat-file", "blob", object], AS_USER)
    );
  const written = readFileSync(path, "latin1");
  if (written === "") return true;
  const answer = askGit(root, ["cat-file", "--batch", "--filters", "-z"], { ...AS_USER, input: `${object} ${name}\0` });
  return answer?.startsWith(written, answer.indexOf("\n") + 1) === true;
}

/** Whether a conflicted file is as git wrote it. Git writes the index last, so a newer file is a resolution. */
function hasOnlyGitsConflict(root: string, name: string): boolean {
  const gitDirectory = git(root, ["rev-parse", "--absolute-git-dir"]).replace(/\n$/, "");
  return Number(lstatIn(root, name)?.mtimeMs) <= Number(lstatIn(gitDirectory, "index")?.mtimeMs);
}

function removeWithEmptyParents(root: string, name: string): void {
  rmSync(pathIn(root, name));
  for (const folder of foldersAbove(name).slice(0, -1)) {
    if (readdirSync(pathIn(root, folder)).length > 0) return;
    rmdirSync(pathIn(root, folder));
  }
}
