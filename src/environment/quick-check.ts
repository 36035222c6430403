import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { findCheckout, isLinked } from "../checkout/checkout.ts";
import { attempt } from "../system/errors.ts";
import { isWithin, xdgDirectory } from "../system/paths.ts";
import { resolveLinks } from "../system/resolve-links.ts";

// Whether a directory may have an environment at all. Every call asks, and most have none, so the check loads no source
// and errs only toward yes.

/** Git sets these for its hooks and aliases, so a host started by one inherits them. They outrank the directory. */
export const GIT_LOCATIONS: string[] = [
  "GIT_DIR",
  "GIT_WORK_TREE",
  "GIT_INDEX_FILE",
  "GIT_COMMON_DIR",
  "GIT_OBJECT_DIRECTORY",
];

/** The variables that planning reads. Some hosts pass a hook only the variables that it lists. */
export const INHERITED_VARIABLES: string[] = [
  ...GIT_LOCATIONS,
  ...["DIRENV_DIFF", "DIRENV_DIR", "DIRENV_FILE", "DIRENV_WATCHES", "DIRENV_CONFIG", "XDG_DATA_HOME"],
  ...["__MISE_DIFF", "__MISE_SESSION", "MISE_ENV", "MISE_CONFIG_DIR", "MISE_GLOBAL_CONFIG_FILE"],
  ...["VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH", "NODE_PATH", "GOPATH", "GEM_HOME", "BUNDLE_GEMFILE", "CLASSPATH"],
  ...["CARGO_TARGET_DIR", "LD_LIBRARY_PATH"],
];

/** False when there is surely nothing to plan. `follows` is the `environment` setting. */
export function mayHaveEnvironment(directory: string, workspace: string, follows: boolean): boolean {
  const { env } = process;
  if (hasGitLocations()) return true;
  if (!follows) return false;
  if (env.DIRENV_DIFF || env.__MISE_DIFF || env.VIRTUAL_ENV) return true;
  // Looking for mise itself is quicker than looking for its files, which have more names than PATH has folders.
  for (const folder of (env.PATH ?? "").split(":")) if (existsSync(`${folder}/mise`)) return true;
  if (hasEnvironmentFiles(directory, "")) return true;

  const checkout = findCheckout(directory);
  if (checkout === null) return false;
  const { root, commonDirectory } = checkout;
  if (!isLinked(checkout)) return !isWithin(workspace, root) || findCheckout(workspace)?.root !== root;
  if (env.CONDA_PREFIX || !commonDirectory.endsWith("/.git")) return true;
  const main = dirname(commonDirectory);
  if (hasEnvironmentFiles(main + directory.slice(root.length), directory)) return true;
  const startRoot = isWithin(workspace, main) ? main : (findCheckout(workspace)?.root ?? main);
  const leadsBack = (path: string): boolean => isWithin(path, main) || isWithin(path, startRoot);
  for (const name in env) {
    const value = env[name] ?? "";
    if (name === "PWD" || name === "OLDPWD" || !value.includes("/")) continue;
    if (value.includes(main) || value.includes(startRoot)) return true;
    if (value.match(embeddedPathPattern([]))?.map(realSpelling).some(leadsBack)) return true;
  }
  return false;
}

/**
 * Matches the absolute paths in a value, also in `--require=PATH`, `-IPATH` and `sqlite:///PATH`. A path ends at a
 * space, unless the space is part of one of these `folders`.
 */
export function embeddedPathPattern(folders: string[]): RegExp {
  const starts = [...folders.map(RegExp.escape), "/(?!/)"].join("|");
  return new RegExp(String.raw`(?<=(?:^|[\s=:,;'"])(?:-[A-Za-z]|/*))(?:${starts})[^\s:,;'"?]*`, "g");
}

/** Resolves links, such as `~/code` to `/Volumes/disk/code`. Skips the system's folders, which lead to no checkout. */
export function realSpelling(path: string): string {
  return /^\/(usr|s?bin|etc|dev|proc)\b/.test(path) ? path : (attempt(() => resolveLinks(path)) ?? path);
}

export function hasGitLocations(): boolean {
  return GIT_LOCATIONS.some((name) => process.env[name] !== undefined);
}

export function direnvFolder(): string {
  return process.env.DIRENV_CONFIG || `${xdgDirectory("XDG_CONFIG_HOME", ".config")}/direnv`;
}

/** Whether a directory or a parent has a direnv file or a venv. Skips `searched` and its parents; "" skips none. */
function hasEnvironmentFiles(directory: string, searched: string): boolean {
  const mayLoadDotenv = existsSync(direnvFolder());
  for (let folder = directory; !isWithin(searched, folder); folder = dirname(folder)) {
    if (existsSync(`${folder}/.envrc`) || existsSync(`${folder}/.venv`)) return true;
    if (mayLoadDotenv && existsSync(`${folder}/.env`)) return true;
    if (folder === "/") break;
  }
  return false;
}
