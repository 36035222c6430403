import { copyFileSync, existsSync, lstatSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import type { Checkout } from "../checkout/checkout.ts";
import { mainCheckout, trustedCheckoutAt } from "../checkout/checkout.ts";
import { askGit, git, withoutConfiguredHooks } from "../checkout/git.ts";
import { branchOf } from "../checkout/repository.ts";
import { CdshError, errorMessage } from "../system/errors.ts";
import { readText, realPath } from "../system/files.ts";
import { takeLock } from "../system/lock.ts";
import { basename, dirname } from "../system/paths.ts";
import { printable } from "../system/text.ts";
import { listedCheckout, type Source, sourceOf } from "./branches.ts";
import { copyIncludes } from "./includes.ts";
import { checkOutPlainly } from "./plain-checkout.ts";

// The files are written to a scratch folder first. Git hears of the worktree only when they are all there.

const SCRATCH = ".cdsh-making";
const LOCK_WAIT_MS = 10 * 60_000;
const FOLDER_NAME_LIMIT = 60;
const NAMES_SHOWN = 3;

export interface WorktreeRequest {
  branch: string;
  from?: string;
}

export interface Worktree {
  root: string;
  /** What the caller should know of it. */
  remarks: string[];
}

/** The checkout that has the branch, if that is really one of this repository's, and whole. */
export function findWorktree(checkout: Checkout, branch: string): string | null {
  if (branchOf(checkout) === branch) return checkout.root;
  const root = realPath(listedCheckout(checkout.root, branch) ?? "");
  const isWhole = root !== null && readText(`${dirname(root)}/${SCRATCH}/target`) !== basename(root);
  return isWhole && trustedCheckoutAt(root)?.commonDirectory === checkout.commonDirectory ? root : null;
}

/** Makes the branch's worktree in `pool`, unless another caller has just done so. */
export function makeWorktree(checkout: Checkout, { branch, from }: WorktreeRequest, pool: string): Worktree {
  const lock = takeLock(`${pool}/.cdsh-lock`, LOCK_WAIT_MS);
  if (!lock) throw new CdshError(`another process is still making a worktree in ${printable(pool)}.\nTry again later.`);
  try {
    discardUnfinished(checkout, pool);
    const found = findWorktree(checkout, branch);
    if (found) return { root: found, remarks: [] };
    forgetDeleted(checkout, branch, pool);
    return make(checkout, branch, sourceOf(checkout.root, branch, from), pool);
  } finally {
    lock.release();
  }
}

function make(checkout: Checkout, branch: string, source: Source, pool: string): Worktree {
  const scratch = `${pool}/${SCRATCH}`;
  const root = freeFolder(pool, branch);
  const files = `${scratch}/${process.pid}`;
  const sweeper = sweepIfKilled(files, scratch);
  try {
    mkdirSync(files, { recursive: true });
    const { tree, index, unfiltered } = checkOutPlainly(checkout, source.commit, files);
    const leftOut = copyIncludes(mainCheckout(checkout.commonDirectory) ?? checkout.root, tree);
    writeFileSync(`${scratch}/target`, basename(root));
    register(checkout, branch, source, root);
    if (existsSync(index)) copyFileSync(index, `${trustedCheckoutAt(root)?.gitDirectory}/index`);
    renameSync(`${root}/.git`, `${tree}/.git`);
    renameSync(tree, root);
    rmSync(scratch, { recursive: true });
    return { root, remarks: remarksOn(root, unfiltered, leftOut) };
  } catch (error) {
    discardUnfinished(checkout, pool);
    const variables = withoutConfiguredHooks(checkout.root);
    if (source.isNewBranch)
      askGit(checkout.root, ["update-ref", "-d", `refs/heads/${branch}`, source.commit], { variables });
    throw new CdshError(`the worktree for ${printable(branch)} was not made: ${errorMessage(error)}`);
  } finally {
    sweeper.kill();
  }
}

function register({ root: here }: Checkout, branch: string, source: Source, root: string): void {
  const start = source.upstream ? ["--track", root, source.upstream] : ["--no-track", root, source.commit];
  const args = source.isNewBranch ? ["-b", branch, ...start] : [root, branch];
  git(here, ["worktree", "add", "--quiet", "--no-checkout", ...args], { variables: withoutConfiguredHooks(here) });
}

/** Its input closes however this process ends. Git may write for a moment longer. */
function sweepIfKilled(files: string, scratch: string): Bun.Subprocess {
  const script = 'read line; for try in 1 2 3 4 5; do rm -rf -- "$1" && break; sleep 1; done; rmdir -- "$2"';
  const stdio: ["pipe", "ignore", "ignore"] = ["pipe", "ignore", "ignore"];
  return Bun.spawn(["/bin/sh", "-c", script, "sh", files, scratch], { stdio, cwd: "/", detached: true });
}

/** What a caller left who failed, or was killed in the last steps. A folder that has its files is kept. */
function discardUnfinished({ root: here }: Checkout, pool: string): void {
  const name = readText(`${pool}/${SCRATCH}/target`);
  const root = `${pool}/${basename(name ?? "")}`;
  const holdsFiles = (): boolean =>
    [...new Bun.Glob("*").scanSync({ cwd: root, dot: true, onlyFiles: false })].length > 1;
  if (name && !(existsSync(root) && holdsFiles())) {
    rmSync(root, { recursive: true, force: true });
    askGit(here, ["worktree", "remove", "--force", "--force", root]);
  }
  rmSync(`${pool}/${SCRATCH}`, { recursive: true, force: true });
}

/** Git still lists a worktree whose folder was deleted. One outside the pool may only have been moved or unmounted. */
function forgetDeleted({ root: here }: Checkout, branch: string, pool: string): void {
  const listed = listedCheckout(here, branch);
  if (listed === null) return;
  const isDeleted = dirname(listed) === pool && !existsSync(listed);
  if (isDeleted && askGit(here, ["worktree", "remove", listed]) !== null) return;
  throw new CdshError(
    `git has ${printable(branch)} checked out in ${printable(listed)}, which is not a worktree of this repository any more.\n` +
      "Run `git worktree repair NEW_PLACE` if it was moved, or else `git worktree prune`.",
  );
}

function freeFolder(pool: string, branch: string): string {
  const name = [...branch.replaceAll("/", "-")].slice(0, FOLDER_NAME_LIMIT).join("");
  for (let number = 1; ; number++) {
    const folder = `${pool}/${name}${number === 1 ? "" : `-${number}`}`;
    if (!lstatSync(folder, { throwIfNoEntry: false })) return folder;
  }
}

function remarksOn(root: string, unfiltered: string[], leftOut: string[]): string[] {
  const some = (names: string[]): string =>
    printable(names.slice(0, NAMES_SHOWN).join(", ")) +
    (names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : "");
  return [
    unfiltered.length > 0 &&
      `no filter was run, so these files are unfiltered: ${some(unfiltered)}. ` +
        "Run `git lfs pull` for Git LFS, or delete them and run `git checkout -- .`",
    leftOut.length > 0 && `not copied, because they lead outside the project: ${some(leftOut)}`,
    existsSync(`${root}/.gitmodules`) && "its submodules are empty until `git submodule update --init`",
  ].filter((remark) => remark !== false);
}
