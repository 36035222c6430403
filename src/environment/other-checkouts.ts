import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { findCheckout, isLinked } from "../checkout/checkout.ts";
import { checkoutsOf } from "../checkout/repository.ts";
import { isUntrusted } from "../checkout/untrusted.ts";
import { stateDirectory } from "../session/store/locations.ts";
import { attempt } from "../system/errors.ts";
import { isDirectory, isFile, readText, stat } from "../system/files.ts";
import { homeDirectory, isWithin } from "../system/paths.ts";
import { type DirectoryContext, withMainCopy } from "./context.ts";
import { embeddedPathPattern, realSpelling } from "./quick-check.ts";
import { type Environment, pathEntries, type VariableChanges } from "./source.ts";
import { editableFolders } from "./venv.ts";

// What a checkout takes from the repository's other checkouts: trust in a file, and paths. To rebase a path is to turn
// it into the same path in this checkout.

/** Variables that say where the host or a tool was started, or keeps its own files, which a move does not change. */
const NOT_REBASED =
  /^(_|(OLD)?PWD|HOME|SHELL|TMPDIR|INIT_CWD|_DEFAULT_WORKING_DIR|\w+_PROJECT_DIR)$|^(XDG|DIRENV|GIT)_|CDSH_/;

/**
 * Returns the identical copies of a file at the same path in other checkouts. Trust in a copy holds for the file too.
 * If the main checkout has such a copy, only that one counts. direnv before 2.33 and mise keep no record of a refusal,
 * so otherwise a trusted copy in a worktree would outlast the user's `direnv deny` in the main checkout.
 */
export function trustSharingCopies(context: DirectoryContext, file: string): string[] {
  const { checkout, main } = context;
  if (context.isUntrusted || checkout === null || !isLinked(checkout) || !isWithin(file, checkout.root)) return [];
  const bytes = readFileSync(file);
  const copyIn = (root: string): string => root + file.slice(checkout.root.length);
  const hasCopy = (root: string): boolean => {
    const copy = copyIn(root);
    const otherCheckout = findCheckout(root);
    const isSame = isFile(copy) && stat(copy)?.size === bytes.length && bytes.equals(readFileSync(copy));
    return isSame && root !== checkout.root && !(otherCheckout && isUntrusted(otherCheckout));
  };
  const roots = main !== null && hasCopy(main) ? [main] : checkoutsOf(checkout.commonDirectory).filter(hasCopy);
  return roots.map(copyIn);
}

/** A word that starts with `..`, also after `$PWD/` or the like. */
const UPWARD_PATH = /(?<![\w.]|\w\/(?<!PWD\/))\.\.(?![\w.])(\/[^\s"'`;:,)\]$*]*)?/g;

/**
 * The main checkout's copy of a worktree's file, if that copy names something above the checkout by a relative path, as
 * in `source_env ../common`. From the worktree such a path leads elsewhere. `folder` is what the paths are relative to.
 */
export function mainCopyReachingAbove(context: DirectoryContext, file: string, folder: string): string | null {
  const [, copy] = withMainCopy(context, file);
  const [, mainFolder] = withMainCopy(context, folder);
  if (copy === undefined || mainFolder === undefined || !isFile(copy)) return null;
  const code = attempt(() => readText(copy))?.replace(/^\s*#.*/gm, "");
  const targets = code?.match(UPWARD_PATH)?.map((path) => resolve(mainFolder, path)) ?? [];
  return targets.some((path) => !isWithin(path, context.main ?? "/") && stat(path) !== null) ? copy : null;
}

/** Makes each path into another checkout of the repository the same path in this one. */
export function rebasedPaths(context: DirectoryContext, environment: Environment | VariableChanges): VariableChanges {
  const rebase = rebaserFor(context);
  const changes: VariableChanges = {};
  if (rebase === null) return changes;
  for (const name in environment) {
    const value = environment[name];
    if (!value?.includes("/") || NOT_REBASED.test(name)) continue;
    const rebased = value.split(":").map(rebase).join(":");
    if (rebased !== value) changes[name] = rebased;
  }
  if (changes.VIRTUAL_ENV && stat(`${changes.VIRTUAL_ENV}/pyvenv.cfg`) === null) changes.VIRTUAL_ENV = null;

  // A Python environment outside every checkout, such as Poetry's, still points into one by its editable installs.
  const pythonPrefix = environment.VIRTUAL_ENV ?? environment.CONDA_PREFIX;
  const isOutside =
    pythonPrefix && rebase(pythonPrefix) === pythonPrefix && !isWithin(pythonPrefix, context.checkout?.root ?? "/");
  const folders = isOutside ? editableFolders(pythonPrefix).filter((folder) => rebase(folder) !== folder) : [];
  if (folders.length === 0) return changes;
  const searched = pathEntries(changes.PYTHONPATH ?? environment.PYTHONPATH);
  return { ...changes, PYTHONPATH: [...new Set([...searched, ...folders.map(rebase)])].join(":") };
}

/**
 * A function that rebases the paths in one entry of a variable onto this checkout. Null in the main checkout where the
 * session began, since the inherited paths are already right there.
 */
function rebaserFor(context: DirectoryContext): ((entry: string) => string) | null {
  const { checkout, workspaceCheckout } = context;
  // No folder of an untrusted checkout, such as a pull request's, is put on PATH.
  if (checkout === null || context.isUntrusted) return null;
  const { root, commonDirectory } = checkout;
  if (!isLinked(checkout) && root === workspaceCheckout?.root) return null;
  // Longest first, since one may lie inside another. A home that is a checkout holds much that is not the project's.
  const roots = checkoutsOf(commonDirectory)
    .filter((each) => !isWithin(homeDirectory(), each))
    .sort((a, b) => b.length - a.length);
  const ownerOf = (path: string): string | undefined => roots.find((each) => isWithin(path, each));
  const rebasePath = (given: string): string => {
    const path = ownerOf(given) ? given : realSpelling(given);
    const owner = ownerOf(path);
    if (owner === undefined || owner === root) return given;
    const isShared = [commonDirectory, stateDirectory()].some(
      (folder) => isWithin(path, folder) && !isWithin(owner, folder),
    );
    const isSocketOrPipe = stat(path) !== null && !isFile(path) && !isDirectory(path);
    const stays = isShared || isSocketOrPipe || path === dirname(process.execPath);
    return stays ? given : root + path.slice(owner.length);
  };
  const embedded = embeddedPathPattern(roots);
  return (entry) => {
    const isWholePath = entry.startsWith("/") && !entry.startsWith("//") && stat(entry) !== null;
    return isWholePath ? rebasePath(entry) : entry.replace(embedded, rebasePath);
  };
}
