import { lstatSync } from "node:fs";
import { type Checkout, trustedCheckoutAt } from "../checkout/checkout.ts";
import {
  checkoutOfBranch,
  completeEntry,
  entriesOf,
  isDeleted,
  lostWorktreeOf,
  renamedFolder,
} from "../checkout/entries.ts";
import { askGit, type GitOptions, git, withoutConfiguredHooks } from "../checkout/git.ts";
import { CdshError } from "../system/errors.ts";
import { takeLock } from "../system/lock.ts";
import { dirname } from "../system/paths.ts";
import { printable, suggestedWord } from "../system/text.ts";
import { type Base, commitOf } from "./branches.ts";

const LOCK_WAIT_MS = 30_000;
const FOLDER_NAME_LIMIT = 60;

export interface NewWorktree {
  /** Any checkout of the repository, or the bare repository. */
  repository: Checkout;
  branch: string;
  /** Null when the branch exists. */
  base: Base | null;
  pool: string;
  /** The folder's name, before it is made safe and unique. */
  folder: string;
  mayRunPrograms: boolean;
}

export interface Registered {
  worktree: Checkout;
  /** Takes back what this call made, and nothing else. Null when it made nothing. */
  discard: (() => void) | null;
}

/** Has git register the branch's worktree, with no files yet, unless another caller has just done so. */
export function registerWorktree(request: NewWorktree): Registered {
  const { repository, branch, pool } = request;
  const lock = takeLock(`${pool}/.cdsh-lock`, LOCK_WAIT_MS);
  if (!lock) throw new CdshError(`another process is still making a worktree in ${printable(pool)}.\nTry again later.`);
  try {
    const found = checkoutOfBranch(repository, branch, []) ?? recoverLost(repository, branch, pool);
    return found ? { worktree: found, discard: null } : register(request);
  } finally {
    lock.release();
  }
}

function register({ repository, branch, base, pool, folder, mayRunPrograms }: NewWorktree): Registered {
  const here = repository.root;
  const options: GitOptions = mayRunPrograms ? { asUser: true } : { variables: withoutConfiguredHooks(here) };
  const root = freeFolder(repository, pool, folder);
  // By itself, so that it is known who made it: git refuses a branch that exists.
  if (base) git(here, ["branch", "--no-track", branch, base.commit], options);
  // A sandbox keeps git's configuration read-only, and the branch is of use without this.
  if (base?.upstream) askGit(here, ["branch", `--set-upstream-to=${base.upstream}`, branch], options);
  const discardBranch = (): void => {
    // Git also refuses to delete one that has been checked out meanwhile.
    if (base && commitOf(here, `refs/heads/${branch}`) === base.commit) askGit(here, ["branch", "-D", branch], options);
  };
  try {
    git(here, ["worktree", "add", "--quiet", "--no-checkout", root, branch], options);
  } catch (error) {
    discardBranch();
    throw error;
  }
  const discard = (): void => {
    askGit(here, ["worktree", "remove", "--force", root], options);
    discardBranch();
  };
  const worktree = trustedCheckoutAt(root);
  if (worktree === null) throw new CdshError(`${printable(root)} was changed by another process`);
  completeEntry(worktree);
  return { worktree, discard };
}

/** Git still lists a worktree whose folder is gone. Its entry holds the index, so it stays unless the folder was deleted. */
function recoverLost(repository: Checkout, branch: string, pool: string): Checkout | null {
  const lost = lostWorktreeOf(repository, branch);
  if (lost === null) return null;
  const renamed = dirname(lost.root) === pool ? renamedFolder(lost, pool) : null;
  const repaired =
    renamed && askGit(repository.root, ["worktree", "repair", renamed]) !== null && trustedCheckoutAt(renamed);
  if (repaired) return repaired;
  if (isDeleted(lost) && askGit(repository.root, ["worktree", "remove", lost.root]) !== null) return null;
  const remove = `git worktree remove ${lost.isLocked ? "--force --force " : ""}${suggestedWord(lost.root)}`;
  throw new CdshError(
    `git has ${printable(branch)} checked out in ${printable(lost.root)}, which is not a worktree of this repository any more.\n` +
      `Run \`git worktree repair NEW_PLACE\` if it was moved, or \`${lstatSync(lost.root, { throwIfNoEntry: false }) ? "git worktree prune" : remove}\` if it was deleted.`,
  );
}

/** The path ends up in scripts and shebang lines, so its name holds nothing that would need quoting. */
function freeFolder({ commonDirectory }: Checkout, pool: string, wanted: string): string {
  const name = [...wanted.replace(/[^\p{L}\p{N}\p{M}._@+-]/gu, "-")].slice(0, FOLDER_NAME_LIMIT).join("");
  const listed = new Set(entriesOf(commonDirectory).map(({ root }) => root));
  for (let number = 1; ; number++) {
    const folder = `${pool}/${name}${number === 1 ? "" : `-${number}`}`;
    if (!listed.has(folder) && !lstatSync(folder, { throwIfNoEntry: false })) return folder;
  }
}
