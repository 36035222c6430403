import { dirname } from "node:path";
import { findCheckout, isLinked } from "../checkout/checkout.ts";
import { effectsOfKind } from "../script/effects.ts";
import { isDirectory, stat } from "../system/files.ts";
import { isWithin } from "../system/paths.ts";
import { printable } from "../system/text.ts";
import type { CheckedCall, Collision } from "./collision.ts";

/**
 * A worktree with no node_modules that lies inside another checkout. Node looks for packages in every folder above, so
 * it would load that checkout's packages, and through them its code.
 */
export function packagesFromOtherCheckout({ effects, directory }: CheckedCall): Collision[] {
  const [first] = effectsOfKind(effects, "packages");
  if (first?.how !== "load") return [];
  const start = first.directory ?? directory;
  const own = findCheckout(start);
  if (own === null || !isLinked(own)) return [];
  const ancestors = [start];
  for (const folder of ancestors) if (folder !== dirname(folder)) ancestors.push(dirname(folder));
  const packagesParent = ancestors.find((folder) => isDirectory(`${folder}/node_modules`));
  const isProject = ancestors.some((folder) => isWithin(folder, own.root) && stat(`${folder}/package.json`));
  if (packagesParent === undefined || isWithin(packagesParent, own.root) || !isProject) return [];
  if (findCheckout(packagesParent)?.commonDirectory !== own.commonDirectory) return [];
  const message =
    `this worktree has no node_modules, so \`${first.program}\` would load packages from another checkout's, ` +
    `${printable(packagesParent)}/node_modules, and may test that one's code. Install them here first.`;
  return [{ message, harmKeys: [`packages\0${own.root}`], repeatCoversOtherCalls: true }];
}
