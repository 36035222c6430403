import { accessSync, constants, copyFileSync, renameSync, rmSync } from "node:fs";
import type { Checkout } from "../../checkout/checkout.ts";
import { indexFile } from "../../checkout/entries.ts";
import { askGit, type GitOptions, git, joinNul, settingsOf, splitNul } from "../../checkout/git.ts";
import { succeeds, swallow } from "../../system/errors.ts";
import { toBytes } from "../../system/text.ts";
import { folderOf, foldersAbove, lstatIn } from "../names.ts";
import { openFilterlessGit } from "../scratch-git.ts";
import { ensureWorkFolder } from "./plan.ts";
import type { PreparationPlan } from "./unfinished.ts";

// Checks out a new worktree's tracked files. One that needs a filter or a fetch waits for a process that may run those.
// Until then the index marks it `skip-worktree`, so that its absence cannot be committed as a deletion.

export interface IndexEntry {
  name: string;
  mode: string;
  object: string;
  /** Git's merge stage, which is 0 except during a conflict. */
  stage: string;
  isSubmodule: boolean;
  isSkipped: boolean;
  isAssumedUnchanged: boolean;
}

const AS_BYTES = { encoding: "latin1" } as const;
const LIST_INDEX = ["ls-files", "-z", "-v", "--stage"];

export function indexEntries(root: string): IndexEntry[] {
  return parseEntries(git(root, LIST_INDEX, AS_BYTES));
}

type Git = (args: string[], options?: GitOptions) => string;

/**
 * Writes the files that need no filter or fetch, gives the others to `saveWaiting`, and puts the index in place last,
 * so that an index proves the step complete. Does nothing in a clone without trees, which cannot even list its files.
 */
export function writePlainFiles(worktree: Checkout, saveWaiting: (waiting: string[]) => void): void {
  const settings = settingsOf(worktree.root, "^(filter\\.|core\\.sparsecheckout$|remote\\..*\\.promisor$)");
  const isPartial = [...settings.keys()].some((key) => key.startsWith("remote."));
  const drivers = new Set([...settings.keys()].flatMap((key) => /^filter\.(.*)\.\w+$/s.exec(toBytes(key))?.[1] ?? []));
  const index = `${indexFile(worktree)}-cdsh`;
  for (const leftover of [index, `${index}.lock`]) rmSync(leftover, { force: true });
  using filterless = openFilterlessGit(worktree.commonDirectory);
  const run: Git = (args, options) =>
    filterless.runSync(args, { ...options, variables: { GIT_INDEX_FILE: index } }, worktree);
  try {
    run(["read-tree", "HEAD"]);
  } catch (error) {
    if (!isPartial) throw error;
    swallow(error);
    return;
  }
  if (/^(true|yes|on|1)$/i.test(settings.get("core.sparsecheckout") ?? "")) run(["sparse-checkout", "reapply"]);
  const entries = parseEntries(run(LIST_INDEX, AS_BYTES)).filter(({ isSkipped }) => !isSkipped);
  const files = entries.filter(({ isSubmodule }) => !isSubmodule);
  const waiting = new Set([...(isPartial ? unfetchedFiles(run, files) : []), ...filesWithFilter(run, files, drivers)]);
  // Attributes that are not known yet may apply to anything below them.
  const unknownFolders = new Set([...waiting].filter((name) => /(^|\/)\.gitattributes$/.test(name)).map(folderOf));
  if (unknownFolders.size > 0)
    for (const { name } of files)
      if (foldersAbove(name).some((folder) => unknownFolders.has(folder))) waiting.add(name);
  if (waiting.size > 0) run(skipWorktreeArgs(true), pathInput([...waiting]));
  const plain = entries.map(({ name }) => name).filter((name) => !waiting.has(name));
  run(["checkout-index", "--force", "--index", "-z", "--stdin"], pathInput(plain));
  saveWaiting([...waiting]);
  renameSync(index, indexFile(worktree));
}

/** Has git write the absent files, with all that it is configured to run. Returns those that the index could not record. */
export function writeFilesAsUser(worktree: Checkout, files: PreparationPlan["files"], isShown: boolean): string[] {
  const { root } = worktree;
  if (files === "all") {
    // `git worktree add` writes them by the same command, but by default on one core.
    const workers = settingsOf(root, "^checkout\\.workers$").size > 0 ? [] : ["-c", "checkout.workers=0"];
    git(root, [...workers, "reset", "--hard", "--no-recurse-submodules", ...(isShown ? [] : ["--quiet"])], {
      asUser: true,
      isShown,
    });
    return [];
  }
  const wanted = new Set(files);
  const entries = indexEntries(root).filter(({ name }) => wanted.has(name));
  const names = entries.map(({ name }) => name);
  const absent = (): string[] => names.filter((name) => !lstatIn(root, name));
  // A sandbox may keep the git directory read-only, and git then works on a throwaway index.
  const indexCopy = succeeds(() => accessSync(worktree.gitDirectory, constants.W_OK))
    ? null
    : `${ensureWorkFolder(root)}/index`;
  if (indexCopy) copyFileSync(indexFile(worktree), indexCopy);
  const options = { asUser: true, variables: indexCopy ? { GIT_INDEX_FILE: indexCopy } : undefined };
  fetchAtOnce(worktree, entries);
  git(root, skipWorktreeArgs(false), { ...pathInput(names), ...options });
  try {
    git(root, ["checkout-index", "--index", "-z", "--stdin"], { ...pathInput(absent()), ...options });
  } catch (error) {
    askGit(root, skipWorktreeArgs(true), { ...pathInput(absent()), ...options });
    throw error;
  } finally {
    if (indexCopy) rmSync(indexCopy, { force: true });
  }
  return indexCopy ? names : [];
}

/** Has a partial clone fetch all that the commit needs, so that the files can be written with no program. */
export function fetchTrackedFiles(worktree: Checkout): void {
  if (settingsOf(worktree.root, "^remote\\..*\\.promisor$").size === 0) return;
  const lines = splitNul(git(worktree.root, ["ls-tree", "-r", "-z", "HEAD"], { ...AS_BYTES, asUser: true }));
  fetchAtOnce(
    worktree,
    lines.map((line) => ({ object: line.split(/[ \t]/)[2] ?? "" })),
  );
}

/** Clears `skip-worktree` for the files that a sandboxed process wrote, so that git sees them. */
export function recordFiles(worktree: Checkout, names: string[]): void {
  const written = new Set(names.filter((name) => lstatIn(worktree.root, name)));
  const skipped = indexEntries(worktree.root).filter(({ name, isSkipped }) => isSkipped && written.has(name));
  using filterless = openFilterlessGit(worktree.commonDirectory);
  filterless.runSync(skipWorktreeArgs(false), pathInput(skipped.map(({ name }) => name)), worktree);
}

/**
 * Fetches what a partial clone lacks in one request, where `checkout-index` would fetch the files one by one. If this
 * fails, `checkout-index` reports the cause.
 */
function fetchAtOnce({ root, commonDirectory }: Checkout, entries: { object: string }[]): void {
  const [key] = settingsOf(root, "^remote\\..*\\.promisor$").keys();
  if (key === undefined) return;
  const listed = askGit(root, ["rev-list", "--objects", "--missing=print", "--no-walk", "HEAD"]) ?? "";
  const missing = new Set(listed.match(/(?<=^\?)\w+$/gm));
  const input = entries.flatMap(({ object }) => (missing.has(object) ? `${object}\n` : [])).join("");
  const flags = ["--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin"];
  const remote = key.slice("remote.".length, -".promisor".length);
  if (input)
    askGit(commonDirectory, ["-c", "fetch.negotiationAlgorithm=noop", "fetch", ...flags, "--", remote], {
      asUser: true,
      input,
    });
}

function unfetchedFiles(run: Git, files: IndexEntry[]): string[] {
  const input = files.map(({ object }) => `${object}\n`).join("");
  const answers = run(["cat-file", "--buffer", "--batch-check=%(objectname)"], { input }).split("\n");
  return files.filter((_, at) => answers[at]?.endsWith(" missing")).map(({ name }) => name);
}

function filesWithFilter(run: Git, files: IndexEntry[], drivers: Set<string>): string[] {
  if (drivers.size === 0) return [];
  const names = files.map(({ name }) => name);
  const answers = splitNul(run(["check-attr", "-z", "--cached", "--stdin", "filter"], pathInput(names)));
  // Each answer has three fields: the path, the attribute and its value.
  return names.filter((_, at) => drivers.has(answers[3 * at + 2] ?? ""));
}

function parseEntries(listing: string): IndexEntry[] {
  return splitNul(listing).map((line) => {
    const tab = line.indexOf("\t");
    const [tag = "", mode = "", object = "", stage = ""] = line.slice(0, tab).split(" ");
    return {
      name: line.slice(tab + 1),
      mode,
      object,
      stage,
      isSubmodule: mode === "160000",
      isSkipped: tag.toUpperCase() === "S",
      isAssumedUnchanged: tag === tag.toLowerCase(),
    };
  });
}

export function skipWorktreeArgs(isSkipped: boolean): string[] {
  return ["update-index", isSkipped ? "--skip-worktree" : "--no-skip-worktree", "-z", "--stdin"];
}

function pathInput(names: string[]): GitOptions {
  return { ...AS_BYTES, input: joinNul(names) };
}
