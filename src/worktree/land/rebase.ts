import { shortName } from "../../checkout/bases.ts";
import { mainCheckout } from "../../checkout/checkout.ts";
import { joinedCommit, mergedTree } from "../../checkout/distances.ts";
import { git, settingsOf } from "../../checkout/git.ts";
import { isMerge, presenceOf } from "../../checkout/merged.ts";
import { type Rebase, RebaseConflict, rebaseAndPause, squashedCommit } from "../../checkout/paused-rebase.ts";
import { isAncestor } from "../../checkout/refs.ts";
import { followSubmodules } from "../../checkout/submodules.ts";
import { CdshError } from "../../system/errors.ts";
import { counted, printable, suggestedWord } from "../../system/text.ts";
import { refreshInjectedPackages } from "../dependencies/injected-packages.ts";
import { abridgedNames } from "../names.ts";
import { openFilterlessGit } from "../scratch-git.ts";
import type { Landing } from "./plan.ts";

/** Returns the rebased commit, which the worktree then shows. The branch has not moved. */
export async function rebaseForLanding(landing: Landing, message?: string): Promise<string> {
  const { checkout, branch, into, onto, work, squashes, target } = landing;
  const { root, commonDirectory } = checkout;
  const { tip, forks } = work;
  const fork = (await joinedCommit(root, forks)) as string;
  const range = [tip, "--not", ...forks, "--"];
  const picks = squashes
    ? [squashedCommit(root, fork, range, message)]
    : (git(root, ["rev-list", "--reverse", "--topo-order", "--no-merges", ...range]).match(/\w+/g) ?? []);
  const rebase = { onto, fork, picks, isForced: squashes };
  const rebased = await rebaseAndPause(checkout, rebase)
    .catch((error) => {
      if (!(error instanceof RebaseConflict)) throw error;
      throw new CdshError(
        `${printable(branch)} conflicts with ${printable(into)} in ${abridgedNames(error.names)}.\n` +
          `Run \`${rebaseCommand(landing)}\`, resolve the conflict, and land again.`,
      );
    })
    // An aborted rebase has written files too.
    .finally(() => refreshInjectedPackages(root, tip, "HEAD"));
  followSubmodules(root, tip, rebased, target?.root ?? mainCheckout(commonDirectory));
  await refuseLostWork(landing, rebase, rebased);
  return rebased;
}

/** Throws if the rebased commit lacks work of the branch. A merge driver, a squash or a merge commit can cause that. */
async function refuseLostWork(landing: Landing, { onto, fork, picks }: Rebase, rebased: string): Promise<void> {
  const { checkout, branch, into, work, squashes } = landing;
  const { root, commonDirectory } = checkout;
  const emptied = picks.length - Number(git(root, ["rev-list", "--count", `${onto}..${rebased}`]));
  const mayBeEmptiedByDriver = emptied > 0 && settingsOf(root, "^merge\\..*\\.driver$").size > 0;
  if (!squashes && !work.own.some(isMerge) && !mayBeEmptiedByDriver) return;

  using filterless = openFilterlessGit(commonDirectory);
  const presence = await presenceOf(filterless, { ...work, fork, target: rebased });
  if (presence === "present") return;
  if (mayBeEmptiedByDriver)
    throw new CdshError(
      `a merge driver would leave nothing of ${counted(emptied, "commit")} of ${printable(branch)}, whose work ${printable(into)} lacks.\n` +
        `If that is meant, run \`${rebaseCommand(landing)}\`, and land again.`,
    );
  // In a squash, a commit and its revert cancel out. If the target has got that commit meanwhile, the revert is lost.
  if (squashes && presence === "missing" && work.own.length > 1)
    throw new CdshError(
      `one commit for all of ${printable(branch)} would lose a change, since ${printable(into)} has a part of it already.\n` +
        `Run \`${rebaseCommand(landing)}\`, and land again.`,
    );
  if (squashes) return;
  // A rebase leaves out merge commits, and with them whatever was changed in one.
  const rebasedTree = git(root, ["rev-parse", `${rebased}^{tree}`]).trim();
  if ((await mergedTree(root, fork, onto, work.tip)) === rebasedTree) return;
  throw new CdshError(
    `a rebase would drop changes that were made in a merge commit of ${printable(branch)}.\nLand it with --squash.`,
  );
}

/** The landing's rebase as a command for a person to run. */
export function rebaseCommand({ checkout: { root }, into, upstream, from, onto, work }: Landing): string {
  const destination = suggestedWord(onto === from ? into : shortName(upstream ?? onto));
  const foreign = work.forks.find((fork) => !isAncestor(root, fork, onto));
  return `git -C ${suggestedWord(root)} rebase ${foreign ? `--onto ${destination} ${foreign.slice(0, 12)}` : destination}`;
}
