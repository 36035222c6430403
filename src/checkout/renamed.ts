import { dirname, resolve } from "node:path";
import { isDirectory, isFile, linkTarget, namesIn, readText, stat } from "../system/files.ts";
import { firstNamesIn } from "../system/native-files.ts";
import { type CheckoutMark, GIT_FILE_PREFIX } from "./checkout.ts";

// A linked worktree and its git directory name each other by path, so renaming a folder breaks them. `git worktree
// repair` is not used: it has no dry run, and it also takes over a listed worktree that now belongs to another repository.

const SEARCH_DEPTH = 3;
const SEARCH_LIMIT = 5000;

/** `after` maps an old path to its name after the rename, and `before` maps it back. */
export type Renaming = Record<"after" | "before", (path: string) => string>;

export interface Repair {
  worktree: string;
  files: { path: string; text: string }[];
}

/**
 * The files to rewrite after a rename, for the repositories below `top` and at `roots`. A worktree and a git directory
 * are repaired only if they named each other before the rename.
 */
export function worktreeRepairs(top: string, roots: string[], { after, before }: Renaming): Repair[] {
  // A relative pointer was written from the old place.
  const targetAfterRename = (file: string, prefix: string): string | null => {
    const text = pointerIn(file, prefix);
    return text === null ? null : after(resolve(before(dirname(file)), text));
  };
  // A root may be a main checkout, a bare repository or a linked worktree.
  const gitDirectories = [...foldersBelow(top), ...roots].flatMap((root) => {
    const own = targetAfterRename(`${root}/.git`, GIT_FILE_PREFIX);
    const lists = [`${root}/.git`, root, own].filter((path) => stat(`${path}/HEAD`)).map((path) => `${path}/worktrees`);
    return [...(own ? [own] : []), ...lists.flatMap((list) => namesIn(list).map((name) => `${list}/${name}`))];
  });
  return [...new Set(gitDirectories)].flatMap((gitDirectory) => {
    const link = targetAfterRename(`${gitDirectory}/gitdir`, "");
    if (link === null || targetAfterRename(link, GIT_FILE_PREFIX) !== gitDirectory) return [];
    const files = [
      ...pointerFix(`${gitDirectory}/gitdir`, "", link),
      ...pointerFix(link, GIT_FILE_PREFIX, gitDirectory),
    ];
    return files.length > 0 ? { worktree: dirname(link), files } : [];
  });
}

export function renamedMark({ root, identity }: CheckoutMark, after: Renaming["after"]): CheckoutMark {
  const isPointer = identity.startsWith(GIT_FILE_PREFIX);
  return {
    root: after(root),
    identity: isPointer ? GIT_FILE_PREFIX + after(identity.slice(GIT_FILE_PREFIX.length)) : identity,
  };
}

/** The entry whose inode a mark holds. */
export function markedEntry({ root }: CheckoutMark): string {
  return `${root}/.git`;
}

function pointerFix(path: string, prefix: string, to: string): Repair["files"] {
  return resolve(dirname(path), pointerIn(path, prefix) ?? "") === to ? [] : [{ path, text: `${prefix}${to}\n` }];
}

function pointerIn(file: string, prefix: string): string | null {
  const text = isFile(file) ? readText(file)?.replace(/\r?\n$/, "") : null;
  return text?.startsWith(prefix) ? text.slice(prefix.length) : null;
}

/** The folders below `top`, but none inside a checkout. */
function foldersBelow(top: string): string[] {
  const found = [{ path: top, depth: 0 }];
  for (const { path, depth } of found) {
    if (depth === SEARCH_DEPTH || found.length > SEARCH_LIMIT || stat(`${path}/.git`)) continue;
    const folders = firstNamesIn(path, SEARCH_LIMIT).map((name) => `${path}/${name}`);
    for (const folder of folders)
      if (isDirectory(folder) && !linkTarget(folder)) found.push({ path: folder, depth: depth + 1 });
  }
  return found.map(({ path }) => path);
}
