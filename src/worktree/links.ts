import { readlinkSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { isWithin } from "../system/paths.ts";
import { toBytes } from "../system/text.ts";
import { pathIn } from "./names.ts";

/**
 * What the copy of a link should hold. One into the checkout leads to the same place in the copy's, and one that leaves
 * it leads where it did.
 */
export function copiedLink(source: string, name: string): { target: Buffer; isChanged: boolean } {
  const root = toBytes(source);
  const given = readlinkSync(pathIn(source, name), "latin1");
  const folder = dirname(`${root}/${name}`);
  const landed = resolve(folder, given);
  // The link is followed from a stand-in for the root, with a name that no real path can lead back into.
  const staysInside = !given.startsWith("/") && isWithin(resolve(dirname(`/\0/${name}`), given), "/\0");
  const rewritten = isWithin(landed, root) ? relative(folder, landed) || "." : landed;
  const target = staysInside ? given : rewritten;
  return { target: Buffer.from(target, "latin1"), isChanged: target !== given };
}
