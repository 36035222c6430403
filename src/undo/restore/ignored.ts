import { findCheckout } from "../../checkout/checkout.ts";
import { ignoredAmong } from "../../checkout/files.ts";
import { childOf, parentOf } from "../../system/byte-paths.ts";
import { pathBelow } from "../../system/paths.ts";
import { type ByteString, toBytes, toText } from "../../system/text.ts";

/** The paths that git ignores. Git's own logs count too; its settings do not, and are merged like any text. */
export function ignoredPaths(paths: ByteString[]): Set<ByteString> {
  const found = new Set(paths.filter((path) => /\/\.git\/(.*\/)?logs\//s.test(path)));
  const rootOf = (path: ByteString): string | undefined =>
    path.includes("/.git/") ? undefined : findCheckout(toText(parentOf(path)))?.root;
  for (const [root, pathsInRoot] of Map.groupBy(paths, rootOf)) {
    if (!root) continue;
    const top = toBytes(root);
    const relativePaths = pathsInRoot.map((path) => pathBelow(path, top));
    for (const name of ignoredAmong(root, relativePaths)) found.add(childOf(top, name));
  }
  return found;
}
