import { readlinkSync } from "node:fs";
import { dirname, relative, resolve } from "node:path";
import { isWithin } from "../system/paths.ts";
import { toBytes } from "../system/text.ts";
import { below } from "./names.ts";

/**
 * What the copy of a link should hold. One into the checkout leads to the same place in the copy's, and one that leaves
 * it leads where it did.
 */
export function copiedLink(source: string, name: string): { target: Buffer; isChanged: boolean } {
  const root = toBytes(source);
  const given = readlinkSync(below(source, name), "latin1");
  const folder = dirname(`${root}/${name}`);
  const landed = resolve(folder, given);
  const staysInside = !given.startsWith("/") && isWithin(resolve(dirname(`/\0/${name}`), given), "/\0");
  const target = staysInside ? given : isWithin(landed, root) ? relative(folder, landed) || "." : landed;
  return { target: Buffer.from(target, "latin1"), isChanged: target !== given };
}
