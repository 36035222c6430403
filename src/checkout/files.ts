import { type ByteString, toBytes } from "../system/text.ts";
import { askGit, type GitOptions, items, listOf } from "./git.ts";

// What git knows of a checkout's files. None of these questions makes git read a file's content, so no filter runs,
// and none writes the index. Paths are exact bytes, relative to the checkout's root.

const BYTES: GitOptions = { encoding: "latin1" };

function listed(directory: string, args: string[], input?: string): ByteString[] {
  return items(askGit(directory, args, { ...BYTES, input })) as ByteString[];
}

/** A folder that holds a tracked file is not ignored. */
export function ignoredAmong(root: string, paths: ByteString[]): Set<string> {
  // So that a name which starts with a colon is no pathspec.
  const found = listed(root, ["check-ignore", "-z", "--stdin"], listOf(paths.map((path) => `./${path}`)));
  return new Set(found.map((path) => path.slice(2)));
}

/** From `directory`, where the pathspecs apply. A folder of nothing else stands for all that it holds. */
export function untrackedPaths(directory: string, which: "ignored" | "untracked", pathspecs: string[]): ByteString[] {
  const flags = ["--others", "--exclude-standard", "--directory", ...(which === "ignored" ? ["--ignored"] : [])];
  const paths = listed(directory, ["ls-files", "-z", "--full-name", ...flags, "--", ...pathspecs]);
  return paths.map((path) => path.replace(/\/$/, "") as ByteString);
}

export interface IndexedFile {
  mode: string;
  blob: string;
  /** As git last saw the file. The size is modulo 2^32, and 0 where git doubts the rest. */
  modified: [seconds: number, nanoseconds: number];
  changedAt: number;
  size: number;
}

const INDEX_ENTRY = /(\d+) (\w+) \d\t([^\0]*)\0 +ctime: (\d+):(\d+)\n +mtime: (\d+):(\d+)\n.*\n.*\n +size: (\d+).*\n/g;

export function indexedFiles(directory: string, pathspecs: string[] = []): Map<ByteString, IndexedFile> {
  const text = askGit(directory, ["ls-files", "-z", "--full-name", "--stage", "--debug", "--", ...pathspecs], BYTES);
  const files = new Map<ByteString, IndexedFile>();
  for (const [, mode = "", blob = "", path, ...numbers] of `${text}\n`.matchAll(INDEX_ENTRY)) {
    const [changed = 0, changedNs = 0, modified = 0, modifiedNs = 0, size = 0] = numbers.map(Number);
    const changedAt = changed * 1000 + changedNs / 1e6;
    files.set(path as ByteString, { mode, blob, modified: [modified, modifiedNs], changedAt, size });
  }
  return files;
}

/** The paths whose version in the index is not the one in HEAD. */
export function stagedPaths(root: string): ByteString[] {
  return listed(root, ["diff-index", "-z", "--cached", "--name-only", "--diff-filter=AMT", "HEAD", "--"]);
}

/** Those of `paths` that git may write differently from how it stores them, with no change of size. */
export function filteredPaths(root: string, paths: ByteString[]): Set<string> {
  const input = listOf(paths);
  const words = listed(root, ["check-attr", "-z", "--stdin", "filter", "ident", "working-tree-encoding"], input);
  return new Set(words.filter((_, at) => at % 3 === 0 && !["unspecified", "unset"].includes(words[at + 2] ?? "")));
}

/** The size of each of these objects that the repository has. */
export function objectSizes(root: string, ids: string[]): Map<string, number> {
  const lines = askGit(root, ["cat-file", "--batch-check"], { input: `${ids.join("\n")}\n` }) ?? "";
  return new Map([...lines.matchAll(/^(\w+) \w+ (\d+)$/gm)].map(([, id, size]) => [id as string, Number(size)]));
}

/** All are held in memory, so ask `objectSizes` first. */
export function readBlobs(root: string, ids: string[]): Map<string, Buffer> {
  const text = askGit(root, ["cat-file", "--batch"], { ...BYTES, input: `${ids.join("\n")}\n` }) ?? "";
  const blobs = new Map<string, Buffer>();
  for (let at = 0, end = text.indexOf("\n"); end > 0; end = text.indexOf("\n", at)) {
    const [id = "", kind, size] = text.slice(at, end).split(" ");
    at = end + 1;
    if (size === undefined) continue;
    if (kind === "blob") blobs.set(id, Buffer.from(text.slice(at, at + Number(size)), "latin1"));
    at += Number(size) + 1;
  }
  return blobs;
}

/** Puts these bytes into the repository as they are. */
export function writeBlob(root: string, bytes: Buffer): void {
  askGit(root, ["hash-object", "-w", "--no-filters", "--stdin"], { ...BYTES, input: toBytes(bytes) });
}

/** The commit of each branch and tag, and of a HEAD that is on no branch. */
export function references(root: string): Record<string, string> {
  const lines = askGit(root, ["show-ref", "--head", "--heads", "--tags"]) ?? "";
  return Object.fromEntries([...lines.matchAll(/^(\w+) (.+)$/gm)].map(([, id, name]) => [name, id]));
}

/** Each stash's subject by its commit, newest first. */
export function stashes(root: string): Record<string, string> {
  const lines = items(askGit(root, ["log", "-g", "-z", "--no-show-signature", "--format=%H %gs", "refs/stash", "--"]));
  return Object.fromEntries(lines.map((line) => [line.slice(0, line.indexOf(" ")), line.slice(line.indexOf(" ") + 1)]));
}

export function isAncestor(root: string, commit: string, of: string): boolean {
  return askGit(root, ["merge-base", "--is-ancestor", commit, of]) !== null;
}
