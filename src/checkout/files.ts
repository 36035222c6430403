import { type ByteString, toBytes } from "../system/text.ts";
import { askGit, type GitOptions, git, joinNul, splitNul } from "./git.ts";

// What git knows of a checkout's files. None of these questions makes git read a file's content, so no filter runs,
// and none writes the index. Paths are exact bytes, relative to the checkout's root.

const AS_BYTES: GitOptions = { encoding: "latin1" };

function listPaths(directory: string, args: string[], input?: string): ByteString[] {
  return splitNul(askGit(directory, args, { ...AS_BYTES, input })) as ByteString[];
}

/**
 * The paths that git ignores. A tracked file is not ignored, nor is a folder that holds one. `--no-index` drops
 * that test, which compares each path with each tracked file.
 */
export function ignoredAmong(root: string, paths: string[], flags: "--no-index"[] = []): Set<string> {
  if (paths.length === 0) return new Set();
  // The dot keeps a name that starts with a colon from being read as a pathspec.
  const found = listPaths(root, ["check-ignore", ...flags, "-z", "--stdin"], joinNul(paths.map((path) => `./${path}`)));
  return new Set(found.map((path) => path.slice("./".length)));
}

/** The pathspecs are relative to `directory`. A folder that holds only such paths is listed in place of them. */
export function untrackedPaths(directory: string, which: "ignored" | "untracked", pathspecs: string[]): ByteString[] {
  const flags = ["--others", "--exclude-standard", "--directory", ...(which === "ignored" ? ["--ignored"] : [])];
  const paths = listPaths(directory, ["ls-files", "-z", "--full-name", ...flags, "--", ...pathspecs]);
  return paths.map((path) => path.replace(/\/$/, "") as ByteString);
}

export interface IndexedFile {
  mode: string;
  blob: string;
  /** The file's time and size when git last saw it. The size is modulo 2^32, and 0 where git doubts the times. */
  modified: [seconds: number, nanoseconds: number];
  changedAt: number;
  size: number;
}

const INDEX_ENTRY = /(\d+) (\w+) \d\t([^\0]*)\0 +ctime: (\d+):(\d+)\n +mtime: (\d+):(\d+)\n.*\n.*\n +size: (\d+).*\n/g;

export function indexedFiles(directory: string, pathspecs: string[] = []): Map<ByteString, IndexedFile> {
  const text = askGit(directory, ["ls-files", "-z", "--full-name", "--stage", "--debug", "--", ...pathspecs], AS_BYTES);
  const files = new Map<ByteString, IndexedFile>();
  for (const [, mode = "", blob = "", path, ...numbers] of `${text}\n`.matchAll(INDEX_ENTRY)) {
    const [changed = 0, changedNs = 0, modified = 0, modifiedNs = 0, size = 0] = numbers.map(Number);
    const changedAt = changed * 1000 + changedNs / 1e6;
    files.set(path as ByteString, { mode, blob, modified: [modified, modifiedNs], changedAt, size });
  }
  return files;
}

/** The paths that merging a revision would change. None when git does not know it. */
export function incomingPaths(root: string, revision: string): ByteString[] {
  const flags = ["-r", "-z", "--name-only", "--merge-base", "--end-of-options"];
  return listPaths(root, ["diff-tree", ...flags, "HEAD", revision, "--"]);
}

/** The paths that differ between two commits. */
export function changedPaths(root: string, from: string, to: string, flags: string[] = []): string[] {
  return splitNul(git(root, ["diff-tree", "-r", "-z", "--name-only", ...flags, from, to], AS_BYTES));
}

/** The paths that `to` has and `from` lacks. */
export function addedPaths(root: string, from: string, to: string): string[] {
  return changedPaths(root, from, to, ["--diff-filter=A"]);
}

/** The paths whose version in the index is not the one in HEAD. */
export function stagedPaths(root: string): ByteString[] {
  return listPaths(root, ["diff-index", "-z", "--cached", "--name-only", "--diff-filter=AMT", "HEAD", "--"]);
}

/** The paths that git may write differently from how it stores them, even with no change of size. */
export function filteredPaths(root: string, paths: ByteString[]): Set<string> {
  const input = joinNul(paths);
  const fields = listPaths(root, ["check-attr", "-z", "--stdin", "filter", "ident", "working-tree-encoding"], input);
  // Git prints triples: path, attribute, value.
  return new Set(fields.filter((_, at) => at % 3 === 0 && !["unspecified", "unset"].includes(fields[at + 2] ?? "")));
}

/** Maps each path that one of the commits has to the ids of its versions there. */
export function blobsAt(root: string, commits: string[], paths: ByteString[]): Map<ByteString, Set<string>> {
  const asked = paths
    .filter((path) => !path.includes("\n"))
    .flatMap((path) => commits.map((commit) => ({ commit, path })));
  const input = asked.map(({ commit, path }) => `${commit}:${path}\n`).join("");
  const lines =
    askGit(root, ["cat-file", "--buffer", "--batch-check=%(objectname)"], { ...AS_BYTES, input })?.split("\n") ?? [];
  const blobs = new Map<ByteString, Set<string>>();
  for (const [at, { path }] of asked.entries())
    if (/^\w+$/.test(lines[at] ?? "")) blobs.set(path, (blobs.get(path) ?? new Set<string>()).add(lines[at] as string));
  return blobs;
}

/** Puts these bytes into the repository as they are. */
export function writeBlob(root: string, bytes: Buffer): void {
  askGit(root, ["hash-object", "-w", "--no-filters", "--stdin"], { ...AS_BYTES, input: toBytes(bytes) });
}
