import { writeFileSync } from "node:fs";
import { HEADS, REMOTES } from "../checkout/bases.ts";
import { type Checkout, mainCheckout } from "../checkout/checkout.ts";
import { askGit } from "../checkout/git.ts";
import { branchOf } from "../checkout/repository.ts";
import { loadConfig } from "../session/config.ts";
import { isDenied } from "../system/errors.ts";
import { suggestedWord } from "../system/text.ts";
import { savePlan, workFolder } from "./plan.ts";
import { adoptionMarks, awaitsAdoption, EMPTY_PLAN, readPlan } from "./unfinished.ts";

/** Plans what a worktree lacks that a host has made by itself, once. Returns what is to be said. */
export function adopt(worktree: Checkout): string[] {
  if (!awaitsAdoption(worktree)) return [];
  const { root, commonDirectory } = worktree;
  const branch = branchOf(worktree);
  // Some hosts check out pull requests this way. A worktree that has been worked in is left as it is, too.
  const holders = askGit(root, ["for-each-ref", "--format=%(refname)", "--contains", "HEAD", HEADS, REMOTES]) ?? "";
  const isKnown = holders
    .split("\n")
    .some((ref) => ref !== "" && ref !== HEADS + branch && !/\/(pr|pull)[/-]\d+/.test(ref));
  const additions = {
    source: mainCheckout(commonDirectory),
    localFiles: true,
    dependencies: loadConfig().dependencies,
  };
  if (isKnown) savePlan(root, { ...(readPlan(root) ?? EMPTY_PLAN), ...additions, setup: true });
  const [inEntry, inFolder] = adoptionMarks(worktree);
  try {
    writeFileSync(inEntry, "");
  } catch (error) {
    if (!isDenied(error)) throw error;
    workFolder(root);
    writeFileSync(inFolder, "", { flag: "wx" });
  }
  if (isKnown || branch === null) return [];
  return [
    "this worktree has commits that no other branch has, so it has got no local files or dependencies. " +
      `If they are no stranger's, \`cdsh worktree add ${suggestedWord(branch)}\` adds those`,
  ];
}
