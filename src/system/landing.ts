import { dirname, resolve } from "node:path";
import { CdshError } from "./errors.ts";
import { linkTarget } from "./files.ts";
import { isLinux } from "./libc.ts";
import { realPath } from "./native-files.ts";
import { isWithin, PATH_LIMIT } from "./paths.ts";
import { printable } from "./text.ts";

const LINK_LIMIT = 40;

/** Where opening a path would really land, although its tail may not exist and a link in it may dangle. */
export function landingPath(path: string): string {
  // Linux has one spelling for a name, and asking for it at each step would walk the path over and over.
  return realPath(path) ?? landingBy(isLinux ? () => null : realPath, path);
}

export function landingBy(storedName: typeof realPath, path: string): string {
  if (path.length > 2 * PATH_LIMIT) throw new CdshError(`a path cannot be longer than ${PATH_LIMIT} characters.`);
  const pending = path.split("/").reverse();
  let landed = "/";
  for (let links = 0, name = pending.pop(); name !== undefined; name = pending.pop()) {
    const next = name === ".." ? dirname(landed) : resolve(landed, name);
    const target = linkTarget(next);
    if (target === null) {
      // Where the disk ignores letter case, this is the one spelling that paths are compared in.
      landed = storedName(next) ?? next;
      continue;
    }
    if (++links > LINK_LIMIT) throw new CdshError(`too many levels of links in ${printable(path)}`);
    if (target.startsWith("/")) landed = "/";
    pending.push(...target.split("/").reverse());
  }
  return landed;
}

/** macOS takes "é" as one character or as two. A path under `root` in the other form comes back in `root`'s. */
export function respelled(path: string, root: string): string {
  if (isWithin(path, root) || !isWithin(path.normalize(), root.normalize())) return path;
  const spelled = resolve(root, ...path.split("/").slice(root.split("/").length));
  // Elsewhere the two forms are two directories.
  return [null, realPath(spelled)].includes(realPath(path)) ? spelled : path;
}
