import {
  constants,
  copyFileSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import type { Checkout } from "../../checkout/checkout.ts";
import { git, joinNul } from "../../checkout/git.ts";
import { removeStaleLocks } from "../../checkout/killed-git.ts";
import { commitOf } from "../../checkout/refs.ts";
import { writeAtomically } from "../../system/atomic.ts";
import { errorMessage } from "../../system/errors.ts";
import { readText } from "../../system/files.ts";
import { parseObject } from "../../system/json.ts";
import { printable } from "../../system/text.ts";
import { abridgedNames, folderOf, isFileAt, lstatIn, pathIn } from "../names.ts";
import { indexEntries } from "../prepare/tracked-files.ts";
import { openFilterlessGit } from "../scratch-git.ts";

// Moves uncommitted changes by swapping files between two checkouts. `to` already has the committed versions, so
// `from` gets them back without running a git filter.
//
// Both versions are first copied to the git directory of `to`, with a journal. Every later step can be repeated, so
// the same command finishes a swap that was killed.

const JOURNAL_SIZE_LIMIT = 256 << 20;

/** A swap in progress, as its journal stores it. */
export interface Swap {
  /** The root of `from` and both checkouts' commits. The journal holds only while these are the same. */
  key: string;
  names: string[];
  isResumed: boolean;
  /** Input for `git update-index --index-info`: the entries with what is staged, and with what is committed. */
  staged: IndexLine[];
  committed: IndexLine[];
}

interface IndexLine {
  name: string;
  mode: string;
  object: string;
}

export function beginSwap(from: Checkout, to: Checkout, names: string[]): Swap {
  const paths = pathsOf(to);
  rmSync(paths.folder, { recursive: true, force: true });
  try {
    for (const folder of [paths.changed, paths.committed]) mkdirSync(folder, { recursive: true });
    replaceFiles(paths.changed, from.root, names);
    replaceFiles(paths.committed, to.root, names);
    const swap = { key: keyOf(from, to), names, isResumed: false, ...indexLines(from, to, new Set(names)) };
    writeAtomically(paths.journal, JSON.stringify(swap), { durability: "none" });
    return swap;
  } catch (error) {
    rmSync(paths.folder, { recursive: true, force: true });
    throw error;
  }
}

/** The swap that a killed process began, without the files that have been edited since in either checkout. */
export async function interruptedSwap(from: Checkout, to: Checkout): Promise<Swap | null> {
  const { journal, changed, committed } = pathsOf(to);
  const swap = parseObject(readText(journal, JOURNAL_SIZE_LIMIT) ?? "") as Swap | null;
  if (swap?.key !== keyOf(from, to)) return null;
  const locks = [from, to].map(({ gitDirectory }) => `${gitDirectory}/index.lock`);
  await removeStaleLocks(locks, [from.root, to.root]);
  const isUnedited = (name: string): boolean =>
    [from, to].every(({ root }) => [changed, committed].some((copy) => isSameFile(root, copy, name)));
  const names = swap.names.filter(isUnedited);
  return names.length > 0 ? { ...swap, names, isResumed: true } : null;
}

/** Returns the message to show. If it throws, both checkouts are as they were. */
export function finishSwap(swap: Swap, from: Checkout, to: Checkout): string {
  const { names, isResumed } = swap;
  const paths = pathsOf(to);
  const rollback: (() => void)[] = [];
  try {
    rollback.push(() => replaceFiles(to.root, paths.committed, names));
    replaceFiles(to.root, paths.changed, names);
    setIndex(to, swap.staged, names);
    rollback.push(() => setIndex(to, swap.committed, names));
    setIndex(from, swap.committed, names);
  } catch (error) {
    // A rollback would lose the changes that the killed process has already taken out of `from`.
    if (isResumed) return `the carry is still unfinished (${errorMessage(error)}). The same command finishes it`;
    for (const step of rollback.reverse()) step();
    rmSync(paths.folder, { recursive: true });
    throw error;
  }
  try {
    replaceFiles(from.root, paths.committed, names);
    return `carried here: ${abridgedNames(names)}`;
  } catch (error) {
    return `copied here, but not all taken out of ${printable(from.root)} (${errorMessage(error)}): ${abridgedNames(names)}`;
  } finally {
    rmSync(paths.journal);
    rmSync(paths.folder, { recursive: true });
  }
}

function pathsOf({ gitDirectory }: Checkout): Record<"folder" | "journal" | "changed" | "committed", string> {
  const folder = `${gitDirectory}/cdsh-carry`;
  return { folder, journal: `${folder}/journal.json`, changed: `${folder}/changed`, committed: `${folder}/committed` };
}

function keyOf(from: Checkout, to: Checkout): string {
  return [from.root, commitOf(from.root, "HEAD"), commitOf(to.root, "HEAD")].join("\0");
}

/** Makes these names below `root` the same as below `source`. Each file is at all times either old or new. */
function replaceFiles(root: string, source: string, names: string[]): void {
  // Deletions come first, since a file may take the place of a folder.
  for (const name of names) if (!isFileAt(source, name) && isFileAt(root, name)) rmSync(pathIn(root, name));
  for (const name of names.filter((each) => isFileAt(source, each))) {
    if (lstatIn(root, name)?.isDirectory()) rmdirSync(pathIn(root, name));
    mkdirSync(pathIn(root, folderOf(name)), { recursive: true });
    const temporary = pathIn(root, `${folderOf(name)}.cdsh-carry`);
    rmSync(temporary, { force: true });
    if (lstatIn(source, name)?.isSymbolicLink()) symlinkSync(readlinkSync(pathIn(source, name), "buffer"), temporary);
    else copyFileSync(pathIn(source, name), temporary, constants.COPYFILE_FICLONE);
    renameSync(temporary, pathIn(root, name));
  }
}

/** True also when neither has the file. */
function isSameFile(root: string, otherRoot: string, name: string): boolean {
  const [one, other] = [root, otherRoot].map((each) => (isFileAt(each, name) ? lstatIn(each, name) : null));
  if (!one || !other) return one === other;
  if (one.isSymbolicLink() !== other.isSymbolicLink() || one.size !== other.size) return false;
  const read = (each: string): Buffer =>
    one.isSymbolicLink() ? readlinkSync(pathIn(each, name), "buffer") : readFileSync(pathIn(each, name));
  return read(root).equals(read(otherRoot));
}

function indexLines(from: Checkout, to: Checkout, names: Set<string>): Pick<Swap, "staged" | "committed"> {
  const raw = git(from.root, ["diff-index", "--cached", "-z", "--no-renames", "HEAD"], { encoding: "latin1" });
  const staged: IndexLine[] = [];
  const committed: IndexLine[] = [];
  for (const match of raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]*)\0/g)) {
    const [, oldMode = "", mode = "", oldObject = "", object = "", name = ""] = match;
    if (!names.has(name)) continue;
    staged.push({ name, mode, object });
    committed.push({ name, mode: oldMode, object: oldObject });
  }
  // Rewriting an index entry clears its cached size. Git takes a file of another size for changed, and with
  // `core.autocrlf` the two checkouts' line ends can differ.
  const unchanged = indexEntries(to.root).filter(({ name }) => names.has(name));
  return { staged, committed: [...committed, ...unchanged] };
}

function setIndex(checkout: Checkout, entries: IndexLine[], names: string[]): void {
  const wanted = new Set(names);
  const lines = entries.flatMap(({ name, mode, object }) => (wanted.has(name) ? `${mode} ${object}\t${name}` : []));
  if (lines.length === 0) return;
  using filterless = openFilterlessGit(checkout.commonDirectory);
  filterless.runSync(["update-index", "-z", "--index-info"], { input: joinNul(lines) }, checkout);
}
