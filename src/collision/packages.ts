import { dirname } from "node:path";
import { findCheckout, isLinked } from "../checkout/checkout.ts";
import { effectsOfKind } from "../script/effects.ts";
import { isDirectory, stat } from "../system/files.ts";
import { isWithin } from "../system/paths.ts";
import { printable } from "../system/text.ts";
import type { CheckedCall, Collision } from "./collision.ts";

/** Node looks for packages in every folder above, so a worktree inside another checkout gets that one's, and its code. */
export function packagesFromOtherCheckout({ effects, directory }: CheckedCall): Collision[] {
  const [first] = effectsOfKind(effects, "packages");
  const start = first?.how === "load" ? (first.directory ?? directory) : null;
  const own = start === null ? null : findCheckout(start);
  if (start === null || own === null || !isLinked(own)) return [];
  const folders = [start];
  for (const folder of folders) if (folder !== dirname(folder)) folders.push(dirname(folder));
  const holder = folders.find((folder) => isDirectory(`${folder}/node_modules`));
  const isProject = folders.some((folder) => isWithin(folder, own.root) && stat(`${folder}/package.json`));
  if (holder === undefined || isWithin(holder, own.root) || !isProject) return [];
  if (findCheckout(holder)?.commonDirectory !== own.commonDirectory) return [];
  const message =
    `this worktree has no node_modules, so \`${first?.program}\` would load packages from another checkout's, ` +
    `${printable(holder)}/node_modules, and may test that one's code. Install them here first.`;
  return [{ message, causes: [`packages\0${own.root}`], staysAccepted: true }];
}
