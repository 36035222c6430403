import { existsSync, linkSync, lstatSync, rmSync, symlinkSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { attempt } from "../system/errors.ts";
import { isDirectory, namesIn } from "../system/files.ts";
import { type Checkout, GIT_FILE_PREFIX, readPointer, readSmallFile, trustedCheckoutAt } from "./checkout.ts";
import { askGit } from "./git.ts";
import { interruptedBranch } from "./repository.ts";

// A linked worktree has an entry in the repository, `worktrees/NAME`, which holds its HEAD and index.

/**
 * An entry holds this hard link to the worktree's `.git` file. The count of links tells a deleted folder from a
 * moved one.
 */
const DELETION_LINK = "cdsh-link";

/** The text of the lock that a new worktree has until its entry is complete. */
export const BEING_MADE = "cdsh is making it";

/** An entry whose worktree is no longer at the path that git has recorded. */
export interface LostWorktree {
  root: string;
  gitDirectory: string;
  isLocked: boolean;
}

/** Every entry, with the folder that it names, which need not exist. */
export function entriesOf(commonDirectory: string): { root: string; gitDirectory: string }[] {
  return namesIn(`${commonDirectory}/worktrees`).flatMap((name) => {
    const gitDirectory = `${commonDirectory}/worktrees/${name}`;
    const pointer = readSmallFile(`${gitDirectory}/gitdir`)?.trim();
    return pointer ? { root: dirname(resolve(gitDirectory, pointer)), gitDirectory } : [];
  });
}

/** The entry that holds the branch, when no checkout does. */
export function lostWorktreeOf(checkout: Checkout, branch: string): LostWorktree | null {
  for (const { root, gitDirectory } of entriesOf(checkout.commonDirectory)) {
    if (trustedCheckoutAt(root)?.gitDirectory === gitDirectory) continue;
    const head = askGit(checkout.root, ["symbolic-ref", "--quiet", "HEAD"], { variables: { GIT_DIR: gitDirectory } });
    if (head === `refs/heads/${branch}` || interruptedBranch(gitDirectory) === branch)
      return { root, gitDirectory, isLocked: existsSync(`${gitDirectory}/locked`) };
  }
  return null;
}

/** The folder in `parent` that the worktree was renamed to. */
export function renamedFolder({ gitDirectory }: LostWorktree, parent: string): string | null {
  const folders = namesIn(parent).map((name) => `${parent}/${name}`);
  return folders.find((folder) => readPointer(`${folder}/.git`, GIT_FILE_PREFIX) === gitDirectory) ?? null;
}

/** Whether the worktree's folder is known to be deleted, and its entry holds no work. */
export function isDeleted({ root, gitDirectory, isLocked }: LostWorktree): boolean {
  const link = lstatSync(`${gitDirectory}/${DELETION_LINK}`, { throwIfNoEntry: false });
  return link?.nlink === 1 && !isLocked && !existsSync(root) && !holdsWork(gitDirectory);
}

/**
 * Whether a missing folder may only have been moved, or its entry holds work. With no deletion link, the folder is taken
 * to be deleted, as `git worktree prune` would.
 */
export function mayHoldWork({ root, gitDirectory }: Pick<LostWorktree, "root" | "gitDirectory">): boolean {
  const links = lstatSync(`${gitDirectory}/${DELETION_LINK}`, { throwIfNoEntry: false })?.nlink ?? 1;
  // With its parent missing too, the folder may be on a disk that is not mounted.
  return links > 1 || existsSync(root) || !existsSync(dirname(root)) || holdsWork(gitDirectory);
}

function holdsWork(gitDirectory: string): boolean {
  if (isDirectory(`${gitDirectory}/modules`) || interruptedBranch(gitDirectory) !== null) return true;
  // Git fails when something is staged, and also when it cannot tell.
  return askGit("/", ["diff-index", "--cached", "--quiet", "HEAD"], { variables: { GIT_DIR: gitDirectory } }) === null;
}

/** Call this before a removal. Undo would restore the link as a plain copy, which would say that the folder was deleted. */
export function removeDeletionLink({ gitDirectory }: Pick<Checkout, "gitDirectory">): void {
  rmSync(`${gitDirectory}/${DELETION_LINK}`, { force: true });
}

/** git-crypt looks for its keys in each worktree's own git directory. */
export function shareGitCryptKeys({ gitDirectory, commonDirectory }: Checkout): void {
  if (isDirectory(`${commonDirectory}/git-crypt`) && !existsSync(`${gitDirectory}/git-crypt`))
    symlinkSync("../../git-crypt", `${gitDirectory}/git-crypt`);
}

/** Whether cdsh was killed while it had git register this worktree. No file has been checked out there. */
export function isHalfMade({ gitDirectory }: Pick<Checkout, "gitDirectory">): boolean {
  return readSmallFile(`${gitDirectory}/locked`)?.trim() === BEING_MADE && !existsSync(`${gitDirectory}/index`);
}

/** Deletes the entry and its empty folder directly, because git fails on such an entry. */
export function dropHalfMade({ root, gitDirectory }: Pick<Checkout, "root" | "gitDirectory">): void {
  if (namesIn(root).every((name) => name === ".git") && !isDirectory(`${root}/.git`))
    rmSync(root, { recursive: true, force: true });
  rmSync(gitDirectory, { recursive: true, force: true });
}

/** Adds to a new entry what git leaves out, and unlocks it. */
export function completeEntry({ root, gitDirectory }: Checkout): void {
  // Across two mounts there can be no such link, and the user is then asked what became of a folder that is gone.
  attempt(() => linkSync(`${root}/.git`, `${gitDirectory}/${DELETION_LINK}`));
  rmSync(`${gitDirectory}/locked`, { force: true });
}

/** Whether git has registered the worktree, but checked nothing out. The file `ignoredName` does not count. */
export function isUnfilled({ root, gitDirectory }: Checkout, ignoredName: string): boolean {
  return !existsSync(`${gitDirectory}/index`) && namesIn(root).every((name) => name === ".git" || name === ignoredName);
}

export function indexFile({ gitDirectory }: Checkout): string {
  return `${gitDirectory}/index`;
}
