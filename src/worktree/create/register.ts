import { lstatSync } from "node:fs";
import { dirname } from "node:path";
import { HEADS, writeRecord } from "../../checkout/bases.ts";
import { type Checkout, trustedCheckoutAt } from "../../checkout/checkout.ts";
import {
  BEING_MADE,
  completeEntry,
  dropHalfMade,
  entriesOf,
  isDeleted,
  isHalfMade,
  lostWorktreeOf,
  renamedFolder,
  shareGitCryptKeys,
} from "../../checkout/entries.ts";
import { askGit, type GitOptions, git, withoutConfiguredHooks } from "../../checkout/git.ts";
import { awaitOrphanedGit, branchLocks, removeStaleLocks } from "../../checkout/killed-git.ts";
import { commitOf } from "../../checkout/refs.ts";
import { checkoutOfBranch, checkoutsOf } from "../../checkout/repository.ts";
import { CdshError } from "../../system/errors.ts";
import { takeLock } from "../../system/lock.ts";
import { printable, suggestedWord } from "../../system/text.ts";
import type { BranchStart } from "./branch-choice.ts";
import { isUntrustedBranch, markUntrusted } from "./trust.ts";

// Has git add a branch and its worktree, still without files.

const LOCK_WAIT_MS = 30_000;
const FOLDER_NAME_LIMIT = 60;

export interface NewWorktree {
  /** Any checkout of the repository, or the bare repository. */
  repository: Checkout;
  branch: string;
  /** Where the branch starts. Null when it exists. */
  start: BranchStart | null;
  pool: string;
  /** The folder's name, before it is made safe and unique. */
  folder: string;
  mayRunPrograms: boolean;
}

export interface Registration {
  worktree: Checkout;
  /** Takes back what this call made, and nothing else. Null when it made nothing. */
  discard: (() => void) | null;
}

/** Has git register the branch's worktree, with no files yet, unless another caller has just done so. */
export async function registerWorktree(request: NewWorktree): Promise<Registration> {
  const { repository, branch, pool } = request;
  const lock = takeLock(`${pool}/.cdsh-lock`, LOCK_WAIT_MS);
  if (!lock) throw new CdshError(`another process is still making a worktree in ${printable(pool)}.\nTry again later.`);
  try {
    await clearAfterKill(request);
    const found = checkoutOfBranch(repository, branch, []) ?? recoverLost(repository, branch, pool);
    return found ? { worktree: found, discard: null } : register(request);
  } finally {
    lock.release();
  }
}

/** Clears up after a killed cdsh. The caller holds the pool's lock, so whatever is half done there is a dead process's. */
async function clearAfterKill({ repository: { root, commonDirectory }, branch, pool }: NewWorktree): Promise<void> {
  const halfMade = () =>
    entriesOf(commonDirectory).filter((entry) => dirname(entry.root) === pool && isHalfMade(entry));
  const folders = [root, commonDirectory, ...checkoutsOf(commonDirectory)];
  if (halfMade().length > 0) await awaitOrphanedGit(folders);
  halfMade().forEach(dropHalfMade);
  await removeStaleLocks([`${commonDirectory}/config.lock`, ...branchLocks(commonDirectory, branch)], folders);
}

function register({ repository, branch, start, pool, folder, mayRunPrograms }: NewWorktree): Registration {
  const { root: cwd, commonDirectory } = repository;
  const rights: GitOptions = mayRunPrograms ? { asUser: true } : { variables: withoutConfiguredHooks(cwd) };
  const options = { ...rights, isDetached: true };
  const root = freeFolder(repository, pool, folder);
  const isNew = start !== null && commitOf(cwd, HEADS + branch) === null;
  if (isNew) makeBranch(cwd, branch, start, options);
  const discardBranch = (): void => {
    // Git also refuses to delete one that has been checked out meanwhile.
    if (isNew && commitOf(cwd, HEADS + branch) === start.commit) askGit(cwd, ["branch", "-D", branch], options);
  };
  try {
    git(cwd, ["worktree", "add", "--quiet", "--no-checkout", "--lock", "--reason", BEING_MADE, root, branch], options);
  } catch (error) {
    discardBranch();
    throw error;
  }
  const discard = (): void => {
    askGit(cwd, ["worktree", "remove", "--force", root], options);
    discardBranch();
  };
  const worktree = trustedCheckoutAt(root);
  if (worktree === null) throw new CdshError(`${printable(root)} was changed by another process`);
  if (isUntrustedBranch(commonDirectory, branch)) markUntrusted(worktree);
  else shareGitCryptKeys(worktree);
  completeEntry(worktree);
  return { worktree, discard };
}

/** The branch's settings are written first, so that a kill cannot leave a branch without them. */
function makeBranch(
  cwd: string,
  branch: string,
  { commit, record, upstream, settings = {} }: BranchStart,
  options: GitOptions,
): void {
  const dropSettings = (): unknown => askGit(cwd, ["config", "--remove-section", `branch.${branch}`], options);
  dropSettings();
  // A sandbox keeps git's configuration read-only. The base record may then be left out, but not `settings`, without
  // which a pull request's branch is unsafe.
  if (record) writeRecord(cwd, branch, record, options);
  try {
    for (const [key, value] of Object.entries(settings))
      git(cwd, ["config", `branch.${branch}.${key}`, value], options);
    // A separate command, which fails if the branch exists, so success proves that this call made it.
    git(cwd, ["branch", "--no-track", branch, commit], options);
  } catch (error) {
    dropSettings();
    throw error;
  }
  if (upstream) askGit(cwd, ["branch", `--set-upstream-to=${upstream}`, branch], options);
}

/**
 * Handles a worktree that git lists but whose folder is gone. Returns it repaired if the folder was only renamed.
 * Git's entry holds the index, so it is removed only if the folder was deleted.
 */
function recoverLost(repository: Checkout, branch: string, pool: string): Checkout | null {
  const lost = lostWorktreeOf(repository, branch);
  if (lost === null) return null;
  const renamed = dirname(lost.root) === pool ? renamedFolder(lost, pool) : null;
  if (renamed && askGit(repository.root, ["worktree", "repair", renamed]) !== null) {
    const repaired = trustedCheckoutAt(renamed);
    if (repaired) return repaired;
  }
  if (isDeleted(lost) && askGit(repository.root, ["worktree", "remove", lost.root]) !== null) return null;
  const remove = `git worktree remove ${lost.isLocked ? "--force --force " : ""}${suggestedWord(lost.root)}`;
  const cleanUp = lstatSync(lost.root, { throwIfNoEntry: false }) ? "git worktree prune" : remove;
  throw new CdshError(
    `git has ${printable(branch)} checked out in ${printable(lost.root)}, which is not a worktree of this repository any more.\n` +
      `Run \`git worktree repair NEW_PLACE\` if it was moved, or \`${cleanUp}\` if it was deleted.`,
  );
}

/** An unused path in the pool. It ends up in scripts and shebang lines, so nothing in its name needs quoting. */
function freeFolder({ commonDirectory }: Checkout, pool: string, wanted: string): string {
  const name = [...wanted.replace(/[^\p{L}\p{N}\p{M}._@+-]/gu, "-")].slice(0, FOLDER_NAME_LIMIT).join("");
  const listed = new Set(entriesOf(commonDirectory).map(({ root }) => root));
  for (let number = 1; ; number++) {
    const folder = `${pool}/${name}${number === 1 ? "" : `-${number}`}`;
    if (!listed.has(folder) && !lstatSync(folder, { throwIfNoEntry: false })) return folder;
  }
}
