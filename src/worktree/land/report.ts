import { changedPaths } from "../../checkout/files.ts";
import { git } from "../../checkout/git.ts";
import type { ListedCheckout } from "../../checkout/listing.ts";
import { queueMessage } from "../../session/activity/messages.ts";
import { counted, printable } from "../../system/text.ts";
import { otherSessionsIn, type WorktreeCaller } from "../caller.ts";
import { staleInstalls } from "../dependencies/installs.ts";
import { abridgedNames } from "../names.ts";
import { describeOmissions, type Landing } from "./plan.ts";

export interface LandingOutcome {
  /** The target's new commit. */
  result: string;
  /** The submodules in the target's checkout that could not be updated. */
  stuckSubmodules: string[];
}

/** Tells the caller, and the sessions whose files have changed, what has landed. */
export function reportLanding(
  landing: Landing,
  { result, stuckSubmodules }: LandingOutcome,
  caller: WorktreeCaller,
  say: (line: string) => void,
): void {
  const { checkout, branch, into, from, onto, target, work, check } = landing;
  const { root } = checkout;
  const commits = counted(Number(git(root, ["rev-list", "--count", `${onto}..${result}`])), "commit");
  const unchecked = check === undefined ? ", with no check (`git config cdsh.check COMMAND` sets one)" : "";
  say(
    `landed ${printable(branch)} on ${printable(into)}: ${commits}, ${onto.slice(0, 7)}..${result.slice(0, 7)}${unchecked}`,
  );
  for (const omission of describeOmissions(landing)) say(`left out ${omission}`);
  const tellOthers = (place: ListedCheckout, names: string[], event: string, more: string[] = []): void => {
    if (names.length === 0) return;
    const news = `${event}, which changed files in ${printable(place.root)}: ${abridgedNames(names)}. Read them again before you edit them.`;
    for (const { id } of otherSessionsIn(place, caller)) for (const line of [news, ...more]) queueMessage(id, line);
  };
  tellOthers(checkout, changedPaths(root, work.tip, result), "this branch was rebased and landed");
  if (target === null) return;

  const shownTarget = printable(target.root);
  const landedFiles = changedPaths(root, from, result);
  const stale = staleInstalls(target.root, (lock) => landedFiles.includes(lock)).map(
    ({ problem, command }) => `in ${shownTarget}, ${problem}. Run \`${command}\` there`,
  );
  stale.forEach(say);
  tellOthers(target, landedFiles, `the branch ${JSON.stringify(printable(branch))} has landed`, stale);
  for (const path of stuckSubmodules)
    say(
      `the submodule ${printable(path)} in ${shownTarget} stays where it was. \`git submodule update\` there moves it`,
    );
}
