import { existsSync, rmSync, writeFileSync } from "node:fs";
import { HEADS, REMOTES } from "../../checkout/bases.ts";
import { type Checkout, mainCheckout } from "../../checkout/checkout.ts";
import { askGit } from "../../checkout/git.ts";
import { branchOf } from "../../checkout/repository.ts";
import { isUntrusted } from "../../checkout/untrusted.ts";
import { queueMessage } from "../../session/activity/messages.ts";
import { loadConfig } from "../../session/config.ts";
import { isDenied, swallow } from "../../system/errors.ts";
import { lockFolder } from "../../system/lock.ts";
import { printable, suggestedWord, toText } from "../../system/text.ts";
import { IN_DEPENDENCIES, trackedFilesIn } from "../dependencies/installs.ts";
import { copyLocalFiles, localFilesIn } from "./local-files.ts";
import { ensureWorkFolder, savePlan } from "./plan.ts";
import { adoptionMarks, awaitsAdoption, EMPTY_PLAN, readPlan, removalMark } from "./unfinished.ts";

// Adopting a worktree that a host (an agent program) has made by itself: it gets what cdsh gives to its own.
// So does one that undo has brought back after its teardown.

/** Plans the local files, dependencies and set-up of a host-made worktree, once. Returns the messages to show. */
export function adopt(worktree: Checkout): string[] {
  if (!awaitsAdoption(worktree)) return [];
  const { root, commonDirectory } = worktree;
  const branch = branchOf(worktree);
  // Commits that no other branch has may be a stranger's, since some hosts check out pull requests in their worktrees.
  // Such a worktree gets nothing, even if the commits were made in it.
  const refsWithHead =
    askGit(root, ["for-each-ref", "--format=%(refname)", "--contains", "HEAD", HEADS, REMOTES]) ?? "";
  const isHeadOnOtherBranch = refsWithHead
    .split("\n")
    .some((ref) => ref !== "" && ref !== HEADS + branch && !/\/(pr|pull)[/-]\d+/.test(ref));
  const additions = {
    source: mainCheckout(commonDirectory),
    localFiles: true,
    dependencies: loadConfig().dependencies,
  };
  const isTrusted = isHeadOnOtherBranch || existsSync(removalMark(worktree));
  if (isTrusted) savePlan(root, { ...(readPlan(root) ?? EMPTY_PLAN), ...additions, setup: true });
  const [markInGitDirectory, markInWorktree] = adoptionMarks(worktree);
  try {
    writeFileSync(markInGitDirectory, "");
  } catch (error) {
    if (!isDenied(error)) throw error;
    ensureWorkFolder(root);
    writeFileSync(markInWorktree, "", { flag: "wx" });
  }
  if (isTrusted || branch === null) return [];
  return [
    "this worktree has commits that no other branch has, so it has got no local files or dependencies. " +
      `If they are no stranger's, \`cdsh worktree add ${suggestedWord(branch)}\` adds those`,
  ];
}

/** Marks a worktree that is being removed, so that its set-up runs again if the removal is cut short or undone. */
export function markForNewSetup(worktree: Checkout): void {
  writeFileSync(removalMark(worktree), "");
  for (const mark of adoptionMarks(worktree)) rmSync(mark, { force: true });
}

/** Adopts the worktree and copies its local files, which runs no program. The rest waits for a shell command. */
export async function adoptAndNotify(worktree: Checkout, session: string, instructions: string[]): Promise<void> {
  const { root, commonDirectory } = worktree;
  const lock = await lockFolder(root, 0);
  if (lock === null) return;
  try {
    const remarks = adopt(worktree);
    const source = mainCheckout(commonDirectory);
    if (source !== null && readPlan(root)?.localFiles && !isUntrusted(worktree)) {
      const before = new Set(localFilesIn(root, source));
      // The first command copies what is still missing, and says what it cannot copy.
      await copyLocalFiles({ source, root, tracked: trackedFilesIn(root), leftOut: IN_DEPENDENCIES });
      const isInstruction = (name: string): boolean =>
        instructions.some((path) => (path.endsWith("/") ? name.startsWith(path) : name === path));
      const added = localFilesIn(root, source).filter((name) => !before.has(name) && isInstruction(name));
      const paths = added.map((name) => printable(`${root}/${toText(name)}`)).join(", ");
      if (added.length > 0)
        remarks.push(`the user's own instructions have just been copied here. Unless you have them, read ${paths}`);
    }
    for (const remark of remarks) queueMessage(session, remark);
  } catch (error) {
    // The conversation must still start, and its first command reports the cause.
    swallow(error);
  } finally {
    lock.release();
  }
}
