import { chmodSync, statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { type Checkout, isLinked, mainCheckout, trustedCheckoutAt } from "../../checkout/checkout.ts";
import { linkedWorktrees } from "../../checkout/repository.ts";
import type { Config } from "../../session/config.ts";
import { makePrivateDirectory, writeAtomically } from "../../system/atomic.ts";
import { attempt, CdshError, errorCode, errorMessage, isDenied } from "../../system/errors.ts";
import { isDirectory, isFile, linkTarget, namesIn, readText, stat } from "../../system/files.ts";
import { absolutePath, isWithin } from "../../system/paths.ts";
import { resolveLinks } from "../../system/resolve-links.ts";
import { printable } from "../../system/text.ts";

// A pool is the folder for one repository's new worktrees. Hosts get access to all of it, so it is never shared.

/** Each pool has this file, which holds the path of its repository's git directory. */
export const OWNER_FILE = ".cdsh-repository";

const NESTED_POOL = ".worktrees";

/** The repository's pool, which is claimed and made if it has none. */
export function poolOf(checkout: Checkout, config: Config): string {
  const base = poolsFolder(config);
  const name = repositoryName(checkout);
  try {
    if (ownerOf(`${base}/${name}`) === checkout.commonDirectory) return ensurePrivate(`${base}/${name}`);
    const found = poolsOf(config).find(({ owner }) => owner === checkout.commonDirectory);
    if (found) return ensurePrivate(found.pool);
    for (let number = 1; ; number++) {
      const pool = `${base}/${name}${number === 1 ? "" : `-${number}`}`;
      if (claim(pool, checkout.commonDirectory)) return ensurePrivate(pool);
    }
  } catch (error) {
    throw new CdshError(
      `cannot keep worktrees in ${printable(base)}: ${errorMessage(error)}.\n` +
        "From inside a sandbox, use the cd tool's `worktree`. Otherwise set `worktreeDir` to a folder that you can write.",
    );
  }
}

/** Whether a worktree lies where cdsh makes them. */
export function isInPool({ root, commonDirectory }: Pick<Checkout, "root" | "commonDirectory">): boolean {
  return basename(dirname(root)) === NESTED_POOL || ownerOf(dirname(root)) === commonDirectory;
}

/** Every pool, with its repository's git directory. */
export function poolsOf(config: Config): { pool: string; owner: string }[] {
  const base = poolsFolder(config);
  return namesIn(base)
    .sort()
    .flatMap((name) => {
      const owner = ownerOf(`${base}/${name}`);
      return owner === null ? [] : { pool: `${base}/${name}`, owner };
    });
}

/**
 * The pool for a host that can write only in its project. The folder ignores itself, so the project's status stays
 * clean.
 */
export function nestedPool(root: string): string {
  const pool = `${root}/${NESTED_POOL}`;
  if (linkTarget(pool) !== null) throw new CdshError(`${printable(pool)} is a link.\nRemove it, and try again.`);
  makePrivateDirectory(pool);
  if (stat(`${pool}/.gitignore`) === null) writeAtomically(`${pool}/.gitignore`, "/*\n", { mode: 0o644 });
  return pool;
}

/** The pool first, then the worktrees outside both it and this checkout. Empty if no pool can be made. */
export function worktreeFolders(checkout: Checkout, config: Config): string[] {
  // Without a pool the host must still start. Asking for a worktree gives the reason.
  const pool = attempt(() => poolOf(checkout, config));
  if (pool === null) return [];
  const isCovered = (root: string): boolean => [pool, checkout.root].some((top) => isWithin(root, top));
  const roots = linkedWorktrees(checkout.commonDirectory).map(({ root }) => root);
  return [pool, ...roots.filter((root) => !isCovered(root))];
}

/** Closes the pool to other users, and returns it. Worktrees hold copies of the main checkout's secrets. */
function ensurePrivate(pool: string): string {
  try {
    if (statSync(pool).mode & 0o077) chmodSync(pool, 0o700);
  } catch (error) {
    if (!isDenied(error)) throw error;
  }
  return pool;
}

function poolsFolder({ worktreeDir }: Config): string {
  return resolveLinks(absolutePath(worktreeDir ?? "~/worktrees", () => "/"));
}

function repositoryName(checkout: Checkout): string {
  const main = isLinked(checkout) ? mainCheckout(checkout.commonDirectory) : checkout.root;
  // A bare repository is often PROJECT.git, or hidden in the project's folder.
  const { commonDirectory } = checkout;
  const bareFolder = basename(commonDirectory).startsWith(".") ? dirname(commonDirectory) : commonDirectory;
  return basename(main ?? bareFolder).replace(/(.)\.git$/, "$1") || "root";
}

function ownerOf(pool: string): string | null {
  const isPlain = linkTarget(pool) === null && isFile(`${pool}/${OWNER_FILE}`);
  return isPlain ? readText(`${pool}/${OWNER_FILE}`) : null;
}

/** Tries to make the folder this repository's pool. One with contents is taken only if they are its worktrees. */
function claim(pool: string, commonDirectory: string): boolean {
  if (linkTarget(pool) !== null || (stat(pool) && !isDirectory(pool))) return false;
  const isOurs = (name: string): boolean =>
    name.startsWith(".cdsh") || trustedCheckoutAt(`${pool}/${name}`)?.commonDirectory === commonDirectory;
  // Another process may be writing the owner's file at this moment.
  const isTemporary = (name: string): boolean => name.startsWith(".") && name.endsWith(".tmp");
  if (!namesIn(pool).every((name) => isTemporary(name) || isOurs(name))) return ownerOf(pool) === commonDirectory;
  makePrivateDirectory(pool);
  try {
    writeAtomically(`${pool}/${OWNER_FILE}`, commonDirectory, { exclusive: true });
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
  }
  return ownerOf(pool) === commonDirectory;
}
