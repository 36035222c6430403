import { configOrDefaults } from "../session/config.ts";
import { isDirectory, linkTarget, namesIn, readText, stat } from "../system/files.ts";
import { dirname, resolve } from "../system/paths.ts";
import { printable } from "../system/text.ts";
import { OWNER_FILE, poolsOf } from "../worktree/pool.ts";
import { renamedPath, shifted } from "./records.ts";
import type { Belonging, Rename, TextEdit } from "./storage.ts";

// A linked worktree and its git directory name each other by path. This does what `git worktree repair` does, but runs
// nothing, and changes only a pair that named each other before the rename.

const SEARCH_DEPTH = 3;
const SEARCH_LIMIT = 5000;
const POINTER = "gitdir: ";

export function gitBelongings(rename: Rename): Belonging[] {
  // While the old folder is there, the worktrees are still its own.
  if (!rename.isGone) return [];
  const roots = [...foldersBelow(rename.to), ...rename.projects.map((project) => renamedPath(project, rename))];
  const entries = new Set(roots.flatMap((root) => worktreeEntries(root, rename)));
  return [...[...entries].flatMap((entry) => repair(entry, rename)), ...pools(rename)];
}

/** The folders in `.git/worktrees` that have to do with this one: as a main checkout, a bare repository or a worktree. */
function worktreeEntries(root: string, rename: Rename): string[] {
  const own = target(`${root}/.git`, POINTER, rename);
  const lists = [`${root}/.git`, root, own].filter((path) => stat(`${path}/HEAD`)).map((path) => `${path}/worktrees`);
  return [...(own ? [own] : []), ...lists.flatMap((list) => namesIn(list).map((name) => `${list}/${name}`))];
}

function repair(entry: string, rename: Rename): Belonging[] {
  const link = target(`${entry}/gitdir`, "", rename);
  if (link === null || target(link, POINTER, rename) !== entry) return [];
  const edits = [pointing(`${entry}/gitdir`, "", link), pointing(link, POINTER, entry)].flat();
  return edits.length > 0 ? [{ what: `git: the linked worktree ${printable(dirname(link))} is repaired`, edits }] : [];
}

function pointing(path: string, prefix: string, to: string): TextEdit[] {
  const isRight = resolve(dirname(path), named(path, prefix) ?? "") === to;
  return isRight ? [] : [{ path, apply: () => `${prefix}${to}\n` }];
}

/** Where a pointer would lead had it followed the rename. A relative one was written from the old place. */
function target(file: string, prefix: string, rename: Rename): string | null {
  const text = named(file, prefix);
  const oldFolder = shifted(dirname(file), { from: rename.to, to: rename.from, renamed: true });
  return text === null ? null : renamedPath(resolve(oldFolder, text), rename);
}

function named(file: string, prefix: string): string | null {
  const text = stat(file)?.kind === "file" ? readText(file)?.replace(/\r?\n$/, "") : null;
  return text?.startsWith(prefix) ? text.slice(prefix.length) : null;
}

function pools(rename: Rename): Belonging[] {
  return poolsOf(configOrDefaults()).flatMap(({ pool, owner }) => {
    const renamed = renamedPath(owner, rename);
    if (renamed === owner || !isDirectory(renamed)) return [];
    const edits = [{ path: `${pool}/${OWNER_FILE}`, apply: () => renamed }];
    return { what: `git: the pool ${printable(pool)} stays this repository's`, edits };
  });
}

/** It does not look inside a checkout. */
function foldersBelow(top: string): string[] {
  const found = [{ path: top, depth: 0 }];
  for (const { path, depth } of found) {
    if (depth === SEARCH_DEPTH || found.length > SEARCH_LIMIT || stat(`${path}/.git`)) continue;
    const folders = namesIn(path, SEARCH_LIMIT).map((name) => `${path}/${name}`);
    for (const folder of folders)
      if (isDirectory(folder) && !linkTarget(folder)) found.push({ path: folder, depth: depth + 1 });
  }
  return found.map(({ path }) => path);
}
