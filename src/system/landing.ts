import { CdshError } from "./errors.ts";
import { linkTarget, realPath } from "./files.ts";
import { dirname, resolve } from "./path-text.ts";
import { printable } from "./text.ts";

const LINK_LIMIT = 40;

/** Where opening a path would really land, although its tail may not exist and a link in it may dangle. */
export function landingPath(path: string): string {
  const whole = realPath(path);
  if (whole !== null) return whole;
  const pending = path.split("/").reverse();
  let landed = "/";
  for (let links = 0, name = pending.pop(); name !== undefined; name = pending.pop()) {
    const next = name === ".." ? dirname(landed) : resolve(landed, name);
    const target = linkTarget(next);
    if (target === null) {
      landed = next;
      continue;
    }
    if (++links > LINK_LIMIT) throw new CdshError(`too many levels of links in ${printable(path)}`);
    if (target.startsWith("/")) landed = "/";
    pending.push(...target.split("/").reverse());
  }
  return landed;
}
