import { basename, dirname, resolve } from "node:path";
import { attempt } from "../system/errors.ts";
import { isFile, readText, stat } from "../system/files.ts";
import { fileId, realPath, realPathOrGiven } from "../system/native-files.ts";
import { askGit } from "./git.ts";

// Every call needs its checkout, and starting git for that would slow each one. So git's files are read here
// while they have the form that git itself writes, and git is asked about anything else.

/** What a session's record keeps of a checkout, to tell later whether it is still the same one. */
export interface CheckoutMark {
  root: string;
  /**
   * Identifies the `.git` entry: a folder by its inode, a file by its text. So a worktree that is added again is the
   * same one.
   */
  identity: string;
}

/** A main working tree or a linked worktree. */
export interface Checkout extends CheckoutMark {
  /** The folder that holds the checkout's HEAD and index. */
  gitDirectory: string;
  /** The git directory that all checkouts of the repository share. It therefore identifies the repository. */
  commonDirectory: string;
  /**
   * Whether the git directory names this checkout in turn. `unknown`: it names none, as with a separate git directory.
   * `no`: it names another or cannot be read, so `.git` proves nothing, since anyone can write such a file.
   */
  pointsBack: "yes" | "unknown" | "no";
}

/** What precedes the git directory's path in a `.git` file. */
export const GIT_FILE_PREFIX = "gitdir: ";

let cachedCheckouts: Map<string, Checkout> | null = null;

/** Runs `work` with checkouts cached. A call's rules all ask about the same few, which are then read only once. */
export async function rememberingCheckouts<Result>(work: () => Promise<Result>): Promise<Result> {
  if (cachedCheckouts) return work();
  cachedCheckouts = new Map();
  try {
    return await work();
  } finally {
    cachedCheckouts = null;
  }
}

/** The checkout that a directory lies in. */
export function findCheckout(directory: string): Checkout | null {
  for (let root = directory; ; root = dirname(root)) {
    const checkout = checkoutAt(root);
    if (checkout || root === dirname(root)) return checkout;
  }
}

/** As `findCheckout`, but null unless the repository names the checkout in turn. Use this to grant anything. */
export function findTrustedCheckout(directory: string): Checkout | null {
  return trusted(findCheckout(directory));
}

/** Every checkout that a directory lies in, innermost first, except those that `findTrustedCheckout` rejects. */
export function checkoutsAround(directory: string): Checkout[] {
  const checkout = findCheckout(directory);
  if (checkout === null) return [];
  const outer = checkout.root === "/" ? [] : checkoutsAround(dirname(checkout.root));
  return trusted(checkout) ? [checkout, ...outer] : outer;
}

export function trustedCheckoutAt(root: string): Checkout | null {
  return trusted(checkoutAt(root));
}

export function isLinked({ gitDirectory, commonDirectory }: Checkout): boolean {
  return gitDirectory !== commonDirectory;
}

export function checkoutMark(directory: string): CheckoutMark | null {
  const checkout = findCheckout(directory);
  return checkout && { root: checkout.root, identity: checkout.identity };
}

/** What has become of the `.git` entry since it was marked; null when nothing has. */
export function checkoutChange({ root, identity }: CheckoutMark): "is gone" | "has been replaced" | null {
  const identityNow = checkoutAt(root)?.identity;
  if (identityNow === identity) return null;
  const inode = fileId(`${root}/.git`);
  const wasFile = identity.startsWith(GIT_FILE_PREFIX);
  // Under a read guard a `.git` file cannot be read, then or now, and is known only by its inode.
  if (inode === identity || (isFile(`${root}/.git`) && inode === identityNow && wasFile)) return null;
  // A record in format 1 may have marked the empty `.git` that a sandbox puts in a folder. Directly in the temporary
  // folder, a `.git` can be little else.
  if (!wasFile && [process.env.TMPDIR || "/tmp", "/tmp"].map(realPath).includes(root)) return null;
  return identityNow === undefined ? "is gone" : "has been replaced";
}

/** The main checkout's root. Null for a bare repository, and for a separate git directory, which does not record it. */
export function mainCheckout(commonDirectory: string): string | null {
  // A submodule's git directory names its checkout.
  const named = coreSetting(commonDirectory, "worktree");
  if (named !== null) return realPath(resolve(commonDirectory, named));
  return basename(commonDirectory) === ".git" && !isBare(commonDirectory) ? dirname(commonDirectory) : null;
}

/** The real path that one of git's one-line files names. */
export function readPointer(file: string, prefix = ""): string | null {
  const text = readSmallFile(file)?.replace(/\r?\n$/, "");
  return text?.startsWith(prefix) ? realPath(resolve(dirname(file), text.slice(prefix.length))) : null;
}

/** A file's text. Null when the file is missing or cannot be read, as in a sandbox. */
export function readSmallFile(path: string): string | null {
  return attempt(() => readText(path));
}

function trusted(checkout: Checkout | null): Checkout | null {
  return checkout?.pointsBack === "no" ? null : checkout;
}

function checkoutAt(root: string): Checkout | null {
  const checkout = cachedCheckouts?.get(root) ?? readCheckout(root);
  if (checkout) cachedCheckouts?.set(root, checkout);
  return checkout;
}

function readCheckout(root: string): Checkout | null {
  const path = `${root === "/" ? "" : root}/.git`;
  const entry = stat(path);
  // A sandbox puts an empty `.git` in each folder that it may write, for as long as a command runs.
  if (entry === null || (entry.isDirectory() ? stat(`${path}/HEAD`) === null : entry.size === 0)) return null;
  const identity = (entry.isFile() && readSmallFile(path)?.trim()) || (fileId(path) ?? "");
  const named = identity.startsWith(GIT_FILE_PREFIX) ? resolve(root, identity.slice(GIT_FILE_PREFIX.length)) : path;
  const gitDirectory = realPathOrGiven(named);
  const isOwnFolder = entry.isDirectory() && gitDirectory === path;
  const commonDirectory = (!isOwnFolder && readPointer(`${gitDirectory}/commondir`)) || gitDirectory;
  const found = { root, identity, gitDirectory, commonDirectory };
  return { ...found, pointsBack: isOwnFolder ? "yes" : pointsBack(found) };
}

function pointsBack({ root, gitDirectory, commonDirectory }: Omit<Checkout, "pointsBack">): Checkout["pointsBack"] {
  if (stat(`${gitDirectory}/HEAD`) === null) return "no";
  if (gitDirectory !== commonDirectory) {
    const isListed = dirname(gitDirectory) === `${commonDirectory}/worktrees`;
    return isListed && readPointer(`${gitDirectory}/gitdir`) === `${root}/.git` ? "yes" : "no";
  }
  const main = mainCheckout(gitDirectory);
  if (main !== null) return main === root ? "yes" : "no";
  return isBare(gitDirectory) ? "no" : "unknown";
}

function isBare(gitDirectory: string): boolean {
  return coreSetting(gitDirectory, "bare") === "true";
}

/** Reads `core.bare` or `core.worktree`. Git takes them from the repository's own files, and follows no include. */
function coreSetting(gitDirectory: string, key: "bare" | "worktree"): string | null {
  for (const file of [`${gitDirectory}/config.worktree`, `${gitDirectory}/config`]) {
    const text = readSmallFile(file) ?? "";
    const mentions = text.match(new RegExp(`(^|\\])[ \\t]*${key}(?![\\w-])`, "gim"))?.length;
    if (!mentions) continue;
    const value = key === "bare" ? "true|false" : '[^\\s"\\\\#;]+';
    const asGitWrites = new RegExp(`^\\[core\\]\\n(?:\\t\\w+ = \\w+\\n)*?\\t${key} = (${value})\\n`).exec(text)?.[1];
    if (mentions === 1 && asGitWrites) return asGitWrites;
    const type = key === "bare" ? ["--type=bool"] : [];
    const found = askGit("/", ["config", "--file", file, ...type, `core.${key}`]);
    if (found !== null) return found;
  }
  return null;
}
