import { copyFileSync, lstatSync, mkdtempSync, rmSync, statSync, utimesSync } from "node:fs";
import { tmpdir } from "node:os";
import { type ByteString, toBytes } from "../system/text.ts";
import type { Checkout } from "./checkout.ts";
import { filteredPaths, indexedFiles } from "./files.ts";
import type { FilterlessGit } from "./filterless.ts";
import { joinNul, type RunOptions, runGit, splitNul } from "./git.ts";

// The one reader of `git status`.

export interface DirtyFile {
  /** The path from the checkout's root. An ignored folder and another repository end in a slash. */
  path: ByteString;
  /** A tracked file may be both staged and unstaged. */
  states: ("staged" | "unstaged" | "untracked" | "ignored")[];
  /** Git's id for its content, where HEAD or the index has the file. */
  inHead?: string;
  inIndex?: string;
}

export interface StatusOptions {
  /**
   * The value of `git status --ignore-submodules`. With `none`, git runs in each submodule under that one's
   * configuration.
   */
  ignoreSubmodules: "all" | "dirty" | "none";
  withIgnored?: boolean;
  /** Passes over the files that git is told to assume unchanged, as all are with `core.ignoreStat`. */
  trustsAssumed?: boolean;
  signal?: AbortSignal;
}

/** Git in one checkout. Its input and output are bytes, one character each. */
export interface CheckoutGit {
  run(args: string[], options?: RunOptions): Promise<string>;
  gitDirectory: string;
  /** Where a copy of the index may go. */
  scratch: string;
}

type Place = Pick<Checkout, "root" | "gitDirectory">;

const TRACKED_LINE = /^1 (.)(.) \S+ \d+ \d+ \d+ (\w+) (\w+) (.*)/s;
const UNMERGED_LINE = /^u (?:\S+ ){9}(.*)/s;

export function withoutFilters(filterless: FilterlessGit, place: Place): CheckoutGit {
  const { gitDirectory } = place;
  return { run: (args, options) => filterless.run(args, options, place), gitDirectory, scratch: filterless.scratch };
}

/** Runs the user's own git, which knows best what has changed, since it may run filters. */
export function withFilters({ root, gitDirectory }: Place): CheckoutGit {
  const run: CheckoutGit["run"] = (args, options) =>
    runGit(root, ["--no-optional-locks", ...args], { ...options, asUser: true, encoding: "latin1" });
  return { run, gitDirectory, scratch: tmpdir() };
}

/** What `git status` lists. It takes no lock, and does not write the index. */
export async function dirtyFiles(git: CheckoutGit, options: StatusOptions): Promise<DirtyFile[]> {
  const { ignoreSubmodules, withIgnored, trustsAssumed, signal } = options;
  const args = ["status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all"];
  args.push(`--ignore-submodules=${ignoreSubmodules}`);
  if (withIgnored) args.push("--ignored=matching");
  const [output, assumed] = await Promise.all([
    git.run(args, { signal }),
    trustsAssumed ? [] : assumedUnchanged(git, signal),
  ]);
  const fullOutput = assumed.length > 0 ? await withIndexCopy(git, assumed, (run) => run(args)) : output;
  return splitNul(fullOutput).map(parseStatusLine);
}

export async function assumedUnchanged(git: CheckoutGit, signal?: AbortSignal): Promise<string[]> {
  return splitNul(await git.run(["ls-files", "-v", "-z"], { signal }))
    .filter((line) => line.startsWith("h "))
    .map((line) => line.slice("h ".length));
}

/** Gives `work` a git with a copy of the index, in which the files `assumed` are no longer assumed to be unchanged. */
export async function withIndexCopy<Result>(
  git: CheckoutGit,
  assumed: string[],
  work: (run: (args: string[], input?: string) => Promise<string>) => Promise<Result>,
): Promise<Result> {
  const folder = mkdtempSync(`${git.scratch}/cdsh-index-`);
  const index = `${git.gitDirectory}/index`;
  const copy = `${folder}/index`;
  const writtenAt = statSync(index, { throwIfNoEntry: false })?.mtime;
  const run = (args: string[], input?: string): Promise<string> => {
    // Git rereads the files that are as new as its index, so the copy must keep the index's time.
    if (writtenAt) utimesSync(copy, writtenAt, writtenAt);
    const settings = ["-c", "core.splitIndex=false", "-c", "core.ignoreStat=false"];
    return git.run([...settings, ...args], { input, variables: { GIT_INDEX_FILE: copy } });
  };
  try {
    if (writtenAt) copyFileSync(index, copy);
    if (assumed.length > 0) await run(["update-index", "--no-assume-unchanged", "-z", "--stdin"], joinNul(assumed));
    return await work(run);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/**
 * The paths that only look changed to a git without filters. Git reads a file again if it is as new as the index, and
 * needs the filter to find it equal.
 */
export function unchangedBehindFilter(root: string, paths: ByteString[]): Set<ByteString> {
  const filtered = paths.length > 0 ? filteredPaths(root, paths) : new Set();
  if (filtered.size === 0) return new Set();
  const index = indexedFiles(root);
  const isAsIndexed = (path: ByteString): boolean => {
    const entry = index.get(path);
    const file = lstatSync(Buffer.from(`${toBytes(root)}/${path}`, "latin1"), { bigint: true, throwIfNoEntry: false });
    if (entry === undefined || file === undefined) return false;
    const [seconds, nanoseconds] = entry.modified;
    return (
      Number(file.size) % 2 ** 32 === entry.size && file.mtimeNs === BigInt(seconds) * 10n ** 9n + BigInt(nanoseconds)
    );
  };
  return new Set(paths.filter((path) => filtered.has(path) && isAsIndexed(path)));
}

function parseStatusLine(line: string): DirtyFile {
  if (line.startsWith("? ")) return { path: line.slice(2) as ByteString, states: ["untracked"] };
  if (line.startsWith("! ")) return { path: line.slice(2) as ByteString, states: ["ignored"] };
  const [, staged, unstaged, head, index, trackedPath] = TRACKED_LINE.exec(line) ?? [];
  // An unmerged file has only a path, and so counts as both staged and unstaged.
  const path = trackedPath ?? UNMERGED_LINE.exec(line)?.[1];
  const [inHead, inIndex] = [head, index].map((id) => (/^0+$/.test(id ?? "") ? undefined : id));
  const states: DirtyFile["states"] = [];
  if (staged !== ".") states.push("staged");
  if (unstaged !== ".") states.push("unstaged");
  return { path: path as ByteString, states, inHead, inIndex };
}
