import { rmSync } from "node:fs";
import { basename, dirname } from "node:path";
import { makeDirectory } from "../system/atomic.ts";
import { attempt } from "../system/errors.ts";
import { isDirectory, namesIn, readText, stat } from "../system/files.ts";
import { realPath, realPathOrGiven } from "../system/native-files.ts";
import { isWithin } from "../system/paths.ts";
import {
  type Checkout,
  findCheckout,
  findTrustedCheckout,
  isLinked,
  mainCheckout,
  readPointer,
  readSmallFile,
  trustedCheckoutAt,
} from "./checkout.ts";
import { askGit, splitNul } from "./git.ts";

// Questions about a repository and its checkouts. They read git's files where they can, since starting git is slow.

const BRANCH_PREFIX = "ref: refs/heads/";
/** A repository that keeps its references in a reftable leaves this in HEAD. */
const REFTABLE_HEAD = `${BRANCH_PREFIX}.invalid`;

/** A repository, by one of its checkouts. A bare one may have none, and then `root` is only where to run git. */
export interface Repository extends Checkout {
  isBare: boolean;
}

export function findRepository(directory: string): Repository | null {
  const checkout = findTrustedCheckout(directory);
  const answer = askGit(directory, ["rev-parse", "--is-bare-repository", "--absolute-git-dir"]);
  const bare = answer?.startsWith("true\n") ? realPath(answer.slice("true\n".length)) : null;
  if (bare === null) return checkout && { ...checkout, isBare: false };
  // Anyone can write a `.git` file, so it is trusted only if the bare repository lies inside the file's folder.
  const enclosing = findCheckout(directory);
  const isInsideEnclosing = enclosing?.gitDirectory === bare && isWithin(bare, enclosing.root);
  if (!isInsideEnclosing && !isWithin(directory, bare)) return null;
  const root = isInsideEnclosing ? enclosing.root : bare;
  return { root, identity: bare, gitDirectory: bare, commonDirectory: bare, pointsBack: "unknown", isBare: true };
}

/** The checkout that has the branch, even during a rebase or a bisection. `known` may supply the main checkout. */
export function checkoutOfBranch({ commonDirectory }: Checkout, branch: string, known: Checkout[]): Checkout | null {
  const main = mainCheckout(commonDirectory);
  const checkouts = [...known, (main && trustedCheckoutAt(main)) || [], ...linkedWorktrees(commonDirectory)].flat();
  return checkouts.find((each) => (branchOf(each) ?? interruptedBranch(each.gitDirectory)) === branch) ?? null;
}

/** The main checkout of the repository around a directory. Outside a repository, the directory itself. */
export function mainCheckoutAround(directory: string): string {
  const checkout = findTrustedCheckout(directory);
  return checkout ? (mainCheckout(checkout.commonDirectory) ?? checkout.root) : directory;
}

/** Every checkout that the repository lists and that still exists. */
export function checkoutsOf(commonDirectory: string): string[] {
  const main = mainCheckout(commonDirectory);
  return [...new Set([...(main ? [main] : []), ...listedWorktrees(commonDirectory)])];
}

/** The repository's linked worktrees, but only those whose own `.git` file points back. */
export function linkedWorktrees(commonDirectory: string): Checkout[] {
  const checkouts = listedWorktrees(commonDirectory).flatMap((root) => trustedCheckoutAt(root) ?? []);
  return checkouts.filter((checkout) => checkout.commonDirectory === commonDirectory && isLinked(checkout));
}

/** The root of the checkout whose HEAD lies in this git directory. */
export function checkoutOfGitDirectory(path: string): string | null {
  if (basename(path) === ".git") return realPath(dirname(path));
  const entry = readPointer(`${path}/gitdir`);
  return entry === null ? mainCheckout(realPathOrGiven(path)) : dirname(entry);
}

/**
 * The folders that git writes to add a worktree, and to commit and rebase in one. Hooks, configuration and the main
 * index are not in them. A sandbox can be given only what exists, so `logs` and `worktrees` are created now.
 */
export function foldersForWorktrees(commonDirectory: string): string[] {
  const paths = (names: string[]): string[] => names.map((name) => `${commonDirectory}/${name}`);
  // If this fails, git could not write there either.
  attempt(() => paths(["logs", "worktrees"]).forEach(makeDirectory));
  return paths(["objects", "refs", "logs", "worktrees", "reftable", "lfs", "rr-cache"]).filter(isDirectory);
}

/**
 * Removes a CHERRY_PICK_HEAD or REVERT_HEAD that has outlived its operation, and would make git refuse later commands.
 * Git cannot delete them in a host's sandbox, since that takes a lock on `packed-refs`, in a read-only folder. A pick
 * that is really under way also has a MERGE_MSG.
 */
export function removeStalePickHeads({ gitDirectory }: Checkout): void {
  for (const head of [`${gitDirectory}/CHERRY_PICK_HEAD`, `${gitDirectory}/REVERT_HEAD`])
    if (stat(head) && stat(`${gitDirectory}/MERGE_MSG`) === null) attempt(() => rmSync(head));
}

/** The repository's own list of ignored files, which is not committed. */
export function excludeFile({ commonDirectory }: Pick<Checkout, "commonDirectory">): string {
  return `${commonDirectory}/info/exclude`;
}

/** The exclude file's text with these lines added. Null if it has them. */
export function withExclusion(checkout: Checkout, lines: string): string | null {
  const text = readText(excludeFile(checkout)) ?? "";
  return text.includes(lines) ? null : text.replace(/(.)\n?$/, "$1\n") + lines;
}

/** The branch that is checked out. Null when HEAD is detached, or cannot be read. */
export function branchOf(checkout: Pick<Checkout, "root" | "gitDirectory">): string | null {
  const head = headOf(checkout);
  return head.startsWith(BRANCH_PREFIX) ? head.slice(BRANCH_PREFIX.length) : null;
}

/** The branch that an unfinished rebase or bisection started on. */
export function interruptedBranch(gitDirectory: string): string | null {
  const files = ["rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START"];
  const named = files.map((file) => readSmallFile(`${gitDirectory}/${file}`)).find(Boolean);
  return named?.trim().replace(/^refs\/heads\//, "") ?? null;
}

/** The branch, or else a short commit id. */
export function describeHead(checkout: Checkout): string | null {
  return branchOf(checkout) ?? headOf(checkout).match(/^[0-9a-f]{7}/)?.[0] ?? null;
}

/** The branch that each stash was made on, newest first. All checkouts of a repository share one stack. */
export function stashBranches({ root }: Checkout): (string | null)[] {
  const subjects = splitNul(
    askGit(root, ["log", "-g", "-z", "--no-show-signature", "--format=%gs", "refs/stash", "--"]),
  );
  return subjects.map((subject) => /^(?:WIP on|On) ([^:]+):/.exec(subject)?.[1] ?? null);
}

/** HEAD in the form of git's file: `ref: NAME` or a commit's id. */
function headOf({ root, gitDirectory }: Pick<Checkout, "root" | "gitDirectory">): string {
  const head = readSmallFile(`${gitDirectory}/HEAD`)?.trim() ?? "";
  if (head !== REFTABLE_HEAD) return head;
  const ref = askGit(root, ["symbolic-ref", "--quiet", "HEAD"]);
  return ref === null ? (askGit(root, ["rev-parse", "--verify", "--quiet", "HEAD"]) ?? "") : `ref: ${ref}`;
}

/** The roots that `worktrees/` names. They are not verified, and anyone who can write there can add one. */
function listedWorktrees(commonDirectory: string): string[] {
  const folder = `${commonDirectory}/worktrees`;
  const entries = namesIn(folder).map((name) => readPointer(`${folder}/${name}/gitdir`));
  return entries.filter((entry) => entry !== null).map(dirname);
}
