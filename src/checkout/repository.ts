import { isDirectory, namesIn, readText, realPath, stat } from "../system/files.ts";
import { basename, dirname, resolve } from "../system/paths.ts";
import { findCheckout } from "./checkout.ts";

// Git's files are read here directly: running git in a folder that an agent wrote would run what that configures.

/** One checkout, and the repository that it belongs to. All paths are real. */
export interface Layout {
  root: string;
  /** Holds its HEAD and index. */
  own: string;
  /** Shared by all of the repository's checkouts, and so the repository's name. */
  common: string;
  /** False when git's side does not name this checkout, as with a separate git directory. */
  isConfirmed: boolean;
}

/** Null outside a checkout, and where `.git` points at what belongs to another. */
export function layoutAround(directory: string): Layout | null {
  const root = findCheckout(directory)?.root;
  return root === undefined ? null : layoutOf(root);
}

export function layoutOf(root: string): Layout | null {
  const entry = `${root}/.git`;
  const own = isDirectory(entry) ? realPath(entry) : pointedTo(entry, "gitdir: ");
  if (own === entry) return { root, own, common: own, isConfirmed: true };
  if (own === null || stat(`${own}/HEAD`) === null) return null;
  const common = pointedTo(`${own}/commondir`);
  if (common !== null) {
    const pointsBack = pointedTo(`${own}/gitdir`) === entry && dirname(own) === `${common}/worktrees`;
    return pointsBack ? { root, own, common, isConfirmed: true } : null;
  }
  const named = mainCheckout(own);
  if (named !== null) return named === root ? { root, own, common: own, isConfirmed: true } : null;
  return isBare(own) ? null : { root, own, common: own, isConfirmed: false };
}

export function isLinked({ own, common }: Layout): boolean {
  return own !== common;
}

/** Null for a bare repository, and for a separate git directory, which does not record it. */
export function mainCheckout(common: string): string | null {
  // A submodule's git directory names its checkout in `core.worktree`.
  const named = readText(`${common}/config`)?.match(/^\s*worktree = "?(.*?)"?\r?$/m)?.[1];
  if (named !== undefined) return realPath(resolve(common, named));
  return basename(common) === ".git" && !isBare(common) ? dirname(common) : null;
}

/** Where there is none, `directory` itself. */
export function mainCheckoutAround(directory: string): string {
  const layout = layoutAround(directory);
  return (layout && (mainCheckout(layout.common) ?? layout.root)) ?? directory;
}

/** What git's side lists, which anyone who can write there can add to. */
function listedWorktrees(common: string): string[] {
  const entries = namesIn(`${common}/worktrees`).map((name) => pointedTo(`${common}/worktrees/${name}/gitdir`));
  return entries.filter((entry) => entry !== null).map(dirname);
}

/** Every checkout that the repository lists and that still exists. */
export function checkoutsOf(common: string): string[] {
  const main = mainCheckout(common);
  return [...new Set([...(main ? [main] : []), ...listedWorktrees(common)])];
}

/** Only those whose own `.git` file points back. */
export function linkedWorktrees(common: string): Layout[] {
  const layouts = listedWorktrees(common).flatMap((root) => layoutOf(root) ?? []);
  return layouts.filter((layout) => layout.common === common && isLinked(layout));
}

/** The checkout whose HEAD lies in this git directory. */
export function checkoutOfGitDirectory(path: string): string | null {
  if (basename(path) === ".git") return realPath(dirname(path));
  const entry = pointedTo(`${path}/gitdir`);
  return entry === null ? mainCheckout(realPath(path) ?? path) : dirname(entry);
}

function isBare(gitDirectory: string): boolean {
  return /^\s*bare\s*=\s*true/im.test(readText(`${gitDirectory}/config`) ?? "");
}

function pointedTo(file: string, prefix = ""): string | null {
  const text = stat(file)?.kind === "file" ? readText(file)?.replace(/\r?\n$/, "") : null;
  return text?.startsWith(prefix) ? realPath(resolve(dirname(file), text.slice(prefix.length))) : null;
}
