import { dirname, resolve } from "node:path";
import { CdshError } from "./errors.ts";
import { linkTarget } from "./files.ts";
import { isLinux } from "./libc.ts";
import { realPath } from "./native-files.ts";
import { isWithin, PATH_LIMIT } from "./paths.ts";
import { storedSpelling } from "./spelling.ts";
import { printable } from "./text.ts";

// Resolves symbolic links in paths that need not exist.

const LINK_LIMIT = 40;

/** The file that a write to the path would reach, as `realpath -m` says. It may be missing, and a link may dangle. */
export function resolveLinks(path: string): string {
  const real = realPath(path);
  if (real !== null) return real;
  // On Linux, letter case is corrected once at the end, since doing so at each step would walk the path over and over.
  return isLinux ? storedSpelling(resolveLinksBy(() => null, path)) : resolveLinksBy(realPath, path);
}

/** Follows the links of a path one name at a time. `storedName` gives the spelling on disk of each name that exists. */
export function resolveLinksBy(storedName: typeof realPath, path: string): string {
  if (path.length > 2 * PATH_LIMIT) throw new CdshError(`a path cannot be longer than ${PATH_LIMIT} characters.`);
  const pending = path.split("/").reverse();
  let resolved = "/";
  for (let links = 0, name = pending.pop(); name !== undefined; name = pending.pop()) {
    const next = name === ".." ? dirname(resolved) : resolve(resolved, name);
    const target = linkTarget(next);
    if (target === null) {
      // Where the disk ignores letter case, this is the one spelling that paths are compared in.
      resolved = storedName(next) ?? next;
      continue;
    }
    if (++links > LINK_LIMIT) throw new CdshError(`too many levels of links in ${printable(path)}`);
    if (target.startsWith("/")) resolved = "/";
    pending.push(...target.split("/").reverse());
  }
  return resolved;
}

/** Rewrites a path under `root` to use `root`'s Unicode form. macOS takes "é" as one character or as two. */
export function respelled(path: string, root: string): string {
  if (isWithin(path, root) || !isWithin(path.normalize(), root.normalize())) return path;
  const spelled = resolve(root, ...path.split("/").slice(root.split("/").length));
  // On other systems the two forms are two directories.
  const isSameOrMissing = [null, realPath(spelled)].includes(realPath(path));
  return isSameOrMissing ? spelled : path;
}
