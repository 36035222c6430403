import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { findCheckout } from "../checkout/checkout.ts";
import { checkoutsOf } from "../checkout/repository.ts";
import { isUntrusted } from "../checkout/untrusted.ts";
import { stateDirectory } from "../session/locations.ts";
import { isDirectory, isFile, stat } from "../system/files.ts";
import { homeDirectory, isWithin } from "../system/paths.ts";
import type { Site } from "./site.ts";
import { type Changes, type Environment, entriesOf } from "./source.ts";
import { editableFolders } from "./venv.ts";

/** These say where the host or a tool was started, or keeps its own files, which a move does not change. */
const STAYING =
  /^(_|(OLD)?PWD|HOME|SHELL|TMPDIR|INIT_CWD|_DEFAULT_WORKING_DIR|\w+_PROJECT_DIR)$|^(XDG|DIRENV|GIT)_|CDSH_/;

/** The same place in the repository's other checkouts, the main one first. */
export function samePlaces({ checkout }: Site, path: string): string[] {
  if (checkout === null || !isWithin(path, checkout.root)) return [];
  const others = checkoutsOf(checkout.commonDirectory).filter((root) => root !== checkout.root);
  return others.map((root) => root + path.slice(checkout.root.length));
}

/** The files at the same place in other checkouts that hold the same bytes. */
export function identicalCopies(site: Site, file: string): string[] {
  if (site.isUntrusted) return [];
  const bytes = readFileSync(file);
  const isStrangers = (path: string): boolean => {
    const checkout = findCheckout(dirname(path));
    return checkout !== null && isUntrusted(checkout);
  };
  const mayMatch = (path: string): boolean => isFile(path) && stat(path)?.size === bytes.length;
  return samePlaces(site, file).filter(
    (path) => mayMatch(path) && bytes.equals(readFileSync(path)) && !isStrangers(path),
  );
}

/** Makes each path into another checkout of the repository the same path in this one. */
export function pathsBroughtHere(site: Site, environment: Environment | Changes): Changes {
  const here = pathHere(site);
  const changes: Changes = {};
  if (here === null) return changes;
  for (const name in environment) {
    const value = environment[name];
    if (!value?.includes("/") || STAYING.test(name)) continue;
    const brought = value.split(":").map(here).join(":");
    if (brought !== value) changes[name] = brought;
  }
  if (changes.VIRTUAL_ENV && stat(`${changes.VIRTUAL_ENV}/pyvenv.cfg`) === null) changes.VIRTUAL_ENV = null;

  // An environment that lies outside every checkout, as Poetry's does, leads into one by its editable installs.
  const prefix = environment.VIRTUAL_ENV ?? environment.CONDA_PREFIX;
  const isOutside = prefix && here(prefix) === prefix && !isWithin(prefix, site.checkout?.root ?? "/");
  const folders = isOutside ? editableFolders(prefix).filter((folder) => here(folder) !== folder) : [];
  if (folders.length === 0) return changes;
  const searched = entriesOf(changes.PYTHONPATH ?? environment.PYTHONPATH);
  return { ...changes, PYTHONPATH: [...new Set([...searched, ...folders.map(here)])].join(":") };
}

/** Null in a main checkout where the session began, which nothing can have left. */
function pathHere({ checkout, workspaceCheckout, isUntrusted }: Site): ((path: string) => string) | null {
  // A stranger's folder is not put on PATH.
  if (checkout === null || isUntrusted) return null;
  const { root, gitDirectory, commonDirectory } = checkout;
  if (gitDirectory === commonDirectory && root === workspaceCheckout?.root) return null;
  // Longest first, since one may lie inside another. A home that is a checkout holds much that is not the project's.
  const roots = checkoutsOf(commonDirectory)
    .filter((each) => !isWithin(homeDirectory(), each))
    .sort((a, b) => b.length - a.length);
  return (path) => {
    const owner = roots.find((each) => isWithin(path, each));
    if (owner === undefined || owner === root) return path;
    const isShared = [commonDirectory, stateDirectory()].some(
      (folder) => isWithin(path, folder) && !isWithin(owner, folder),
    );
    const stays =
      isShared || path === dirname(process.execPath) || (stat(path) !== null && !isFile(path) && !isDirectory(path));
    return stays ? path : root + path.slice(owner.length);
  };
}
