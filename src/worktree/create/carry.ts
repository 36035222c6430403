import type { Checkout } from "../../checkout/checkout.ts";
import { type GitOptions, git, splitNul } from "../../checkout/git.ts";
import { commitOf } from "../../checkout/refs.ts";
import { uncommittedIn } from "../../checkout/uncommitted.ts";
import { liveIn } from "../../session/activity/presence.ts";
import { CdshError, errorMessage } from "../../system/errors.ts";
import { printable, toText } from "../../system/text.ts";
import { recordCarry } from "../../undo/carry.ts";
import { whoChanged } from "../../undo/history.ts";
import { abridgedNames, foldersAbove, lstatIn } from "../names.ts";
import { indexEntries } from "../prepare/tracked-files.ts";
import { openFilterlessGit } from "../scratch-git.ts";
import { beginSwap, finishSwap, interruptedSwap, type Swap } from "./swap-files.ts";

// When a session goes to a worktree, its uncommitted changes stay behind, or are carried (moved) there.

const AS_BYTES: GitOptions = { encoding: "latin1" };

export interface CarryOptions {
  /** The session whose changes go along. With none, all changes do, except those of agents who are still at work. */
  session?: string;
  undo: boolean;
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
    const swap = (await interruptedSwap(from, to)) ?? (await newSwap(from, to, options));
    const { session, undo, undoLimit: limit } = options;
    if (!undo) return finishSwap(swap, from, to);
    const carry = { from: from.root, to: to.root, names: swap.names, session, limit };
    return await recordCarry(carry, () => finishSwap(swap, from, to));
  } catch (error) {
    return `nothing was carried: ${errorMessage(error)}`;
  }
}

async function newSwap(from: Checkout, to: Checkout, options: CarryOptions): Promise<Swap> {
  const names = await filesToCarry(from, options);
  if (names.length === 0)
    throw new CdshError(`no uncommitted file is known to be ${options.session ? "this session's" : "yours"}`);
  await refuseOverlap(from, to, names);
  return beginSwap(from, to, names);
}

async function uncommittedFiles(checkout: Checkout): Promise<string[]> {
  using filterless = openFilterlessGit(checkout.commonDirectory);
  return await uncommittedIn(filterless, checkout);
}

async function filesToCarry(from: Checkout, { session, undoLimit }: CarryOptions): Promise<string[]> {
  const submodules = new Set(
    indexEntries(from.root).flatMap(({ name, isSubmodule }) => (isSubmodule ? `${name}/` : [])),
  );
  const isNestedCheckout = (name: string): boolean => name.endsWith("/");
  const isInSubmodule = (name: string): boolean => [`${name}/`, ...foldersAbove(name)].some((up) => submodules.has(up));
  const names = (await uncommittedFiles(from)).filter((name) => !isNestedCheckout(name) && !isInSubmodule(name));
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
