import {
  constants,
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import type { Checkout } from "../../checkout/checkout.ts";
import { type GitOptions, git, joinNul, splitNul } from "../../checkout/git.ts";
import { commitOf } from "../../checkout/refs.ts";
import { uncommittedIn } from "../../checkout/uncommitted.ts";
import { liveIn } from "../../session/activity/presence.ts";
import { CdshError, errorMessage } from "../../system/errors.ts";
import { printable, toText } from "../../system/text.ts";
import { whoChanged } from "../../undo/history.ts";
import { abridgedNames, folderOf, foldersAbove, isFileAt, lstatIn, pathIn } from "../names.ts";
import { indexEntries } from "../prepare/tracked-files.ts";
import { openFilterlessGit } from "../scratch-git.ts";

// When a session goes to a worktree, its uncommitted changes stay behind, or are carried (moved) there.

const AS_BYTES: GitOptions = { encoding: "latin1" };

export interface CarryOptions {
  /** The session whose changes go along. With none, all changes do, except those of agents who are still at work. */
  session?: string;
  undoLimit: number;
}

/** A line that names what the checkout keeps, if it has any uncommitted changes. */
export async function describeLeftBehind(checkout: Checkout): Promise<string[]> {
  try {
    const names = await uncommittedFiles(checkout);
    return names.length > 0 ? [`uncommitted changes stay in ${printable(checkout.root)}: ${abridgedNames(names)}`] : [];
  } catch (error) {
    return [`any uncommitted changes stay in ${printable(checkout.root)} (${errorMessage(error)})`];
  }
}

/** Moves the changes that `options` selects, all of them or none. Returns the message to show. */
export async function carryChanges(from: Checkout, to: Checkout, options: CarryOptions): Promise<string> {
  try {
    const names = await filesToCarry(from, options);
    if (names.length === 0)
      throw new CdshError(`no uncommitted file is known to be ${options.session ? "this session's" : "yours"}`);
    await refuseOverlap(from, to, names);
    return carry(from, to, names);
  } catch (error) {
    return `nothing was carried: ${errorMessage(error)}`;
  }
}

async function uncommittedFiles(checkout: Checkout): Promise<string[]> {
  using filterless = openFilterlessGit(checkout.commonDirectory);
  return await uncommittedIn(filterless, checkout);
}

async function filesToCarry(from: Checkout, { session, undoLimit }: CarryOptions): Promise<string[]> {
  const submodules = new Set(
    indexEntries(from.root).flatMap(({ name, isSubmodule }) => (isSubmodule ? `${name}/` : [])),
  );
  // A name that ends in a slash is another checkout.
  const names = (await uncommittedFiles(from)).filter(
    (name) => !name.endsWith("/") && ![`${name}/`, ...foldersAbove(name)].some((folder) => submodules.has(folder)),
  );
  const pathOf = (name: string): string => `${from.root}/${toText(name)}`;
  const authors = await whoChanged(from.root, names.map(pathOf), undoLimit);
  const sessionsOf = (name: string): string[] => authors.get(pathOf(name)) ?? [];
  if (session !== undefined) return names.filter((name) => sessionsOf(name).includes(session));
  const liveSessions = new Set(liveIn(from.root).map(({ id }) => id));
  return names.filter((name) => !liveSessions.has(sessionsOf(name)[0] ?? ""));
}

/** Throws if a file cannot be carried. As with `git switch`, both checkouts must have the same committed version. */
async function refuseOverlap(from: Checkout, to: Checkout, names: string[]): Promise<void> {
  const refuse = (reason: string, test: (name: string) => boolean): void => {
    if (names.some(test)) throw new CdshError(`${reason}: ${abridgedNames(names.filter(test))}`);
  };
  const unmerged = new Set(
    splitNul(git(from.root, ["ls-files", "-z", "--unmerged"], AS_BYTES)).map((line) =>
      line.slice(line.indexOf("\t") + 1),
    ),
  );
  refuse("these have conflicts", (name) => unmerged.has(name));

  const carried = new Set(names);
  const isFile = ({ root }: Checkout, name: string): boolean => lstatIn(root, name)?.isDirectory() === false;
  const isBlocked = (folder: string): boolean => !carried.has(folder) && (isFile(from, folder) || isFile(to, folder));
  refuse("a file or a link is in the way of", (name) => foldersAbove(name).some((up) => isBlocked(up.slice(0, -1))));

  const heads = [from, to].map(({ root }) => commitOf(root, "HEAD") ?? "");
  const differing = new Set([
    ...splitNul(git(from.root, ["diff-tree", "-r", "-z", "--name-only", "--no-renames", ...heads], AS_BYTES)),
    ...(await uncommittedFiles(to)),
  ]);
  const tracked = new Set(indexEntries(to.root).map(({ name }) => name));
  refuse(
    "the worktree has its own version of",
    (name) => differing.has(name) || (!tracked.has(name) && isFile(to, name)),
  );
  refuse("the worktree has not checked out", (name) => tracked.has(name) && !lstatIn(to.root, name));
}

/** Swaps the files between the checkouts. `to` has the committed versions, so `from` gets those with no git filter. */
function carry(from: Checkout, to: Checkout, names: string[]): string {
  const { staged, unstaged } = stagedChanges(from, new Set(names));
  const committed = filesAmong(to.root, names);
  const changed = filesAmong(from.root, names);
  // Rewriting an index entry clears its cached size. Git takes a file of another size for changed, and with
  // `core.autocrlf` the two checkouts' line ends can differ.
  const committedSet = new Set(committed);
  const freshEntries = indexEntries(to.root).flatMap(({ name, mode, object }) =>
    committedSet.has(name) ? `${mode} ${object}\t${name}` : [],
  );
  const staging = mkdtempSync(`${to.root}/.cdsh-carry-`);
  const rollback: (() => void)[] = [];
  try {
    for (const name of committed) {
      mkdirSync(pathIn(staging, folderOf(name)), { recursive: true });
      renameSync(pathIn(to.root, name), pathIn(staging, name));
      rollback.push(() => copyEntry(staging, to.root, name));
    }
    for (const name of changed) {
      rollback.push(() => filesAmong(to.root, [name]).length > 0 && rmSync(pathIn(to.root, name)));
      copyEntry(from.root, to.root, name);
    }
    setIndex(to, staged);
    rollback.push(() => setIndex(to, unstaged));
    setIndex(from, [...unstaged, ...freshEntries]);
  } catch (error) {
    for (const step of rollback.reverse()) step();
    rmSync(staging, { recursive: true });
    throw error;
  }
  try {
    for (const name of changed) rmSync(pathIn(from.root, name));
    for (const name of committed) copyEntry(staging, from.root, name);
    return `carried here: ${abridgedNames(names)}`;
  } catch (error) {
    return `copied here, but not all taken out of ${printable(from.root)} (${errorMessage(error)}): ${abridgedNames(names)}`;
  } finally {
    rmSync(staging, { recursive: true });
  }
}

function filesAmong(root: string, names: string[]): string[] {
  return names.filter((name) => isFileAt(root, name));
}

function copyEntry(source: string, root: string, name: string): void {
  if (lstatIn(root, name)?.isDirectory()) rmdirSync(pathIn(root, name));
  mkdirSync(pathIn(root, folderOf(name)), { recursive: true });
  if (lstatIn(source, name)?.isSymbolicLink())
    symlinkSync(readlinkSync(pathIn(source, name), "buffer"), pathIn(root, name));
  else copyFileSync(pathIn(source, name), pathIn(root, name), constants.COPYFILE_EXCL);
}

/** The index's lines for these files, with and without what is staged. */
function stagedChanges({ root }: Checkout, names: Set<string>): { staged: string[]; unstaged: string[] } {
  const raw = git(root, ["diff-index", "--cached", "-z", "--no-renames", "HEAD"], AS_BYTES);
  const found = [...raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]*)\0/g)].filter((match) =>
    names.has(match[5] ?? ""),
  );
  return {
    staged: found.map(([, , mode, , object, name]) => `${mode} ${object}\t${name}`),
    unstaged: found.map(([, mode, , object, , name]) => `${mode} ${object}\t${name}`),
  };
}

function setIndex(checkout: Checkout, lines: string[]): void {
  if (lines.length === 0) return;
  using filterless = openFilterlessGit(checkout.commonDirectory);
  filterless.runSync(["update-index", "-z", "--index-info"], { input: joinNul(lines) }, checkout);
}
