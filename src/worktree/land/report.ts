import { git } from "../../checkout/git.ts";
import type { ListedCheckout } from "../../checkout/listing.ts";
import { followSubmodules } from "../../checkout/submodules.ts";
import { queueMessage } from "../../session/activity/messages.ts";
import { counted, printable } from "../../system/text.ts";
import { otherSessionsIn, type WorktreeCaller } from "../caller.ts";
import { staleInstalls } from "../dependencies/installs.ts";
import { abridgedNames } from "../names.ts";
import { changedNames, describeOmissions, type Landing } from "./plan.ts";

/** Tells the caller, and the sessions whose files have changed, what has landed. */
export function reportLanding(
  landing: Landing,
  result: string,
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
  const landedFiles = changedNames(root, [from, result]);
  const stale = (target ? staleInstalls(target.root, (lock) => landedFiles.includes(lock)) : []).map(
    ({ problem, command }) => `in ${printable(target?.root ?? "")}, ${problem}. Run \`${command}\` there`,
  );
  stale.forEach(say);
  const tellOthers = (place: ListedCheckout, names: string[], event: string, more: string[] = []): void => {
    const news = `${event}, which changed files in ${printable(place.root)}: ${abridgedNames(names)}. Read them again before you edit them.`;
    for (const { id } of names.length > 0 ? otherSessionsIn(place, caller) : [])
      for (const line of [news, ...more]) queueMessage(id, line);
  };
  if (target) tellOthers(target, landedFiles, `the branch ${JSON.stringify(printable(branch))} has landed`, stale);
  tellOthers(checkout, changedNames(root, [work.tip, result]), "this branch was rebased and landed");
  for (const path of target ? followSubmodules(target.root, from, result, root) : [])
    say(
      `the submodule ${printable(path)} in ${printable(target?.root ?? "")} stays where it was. \`git submodule update\` there moves it`,
    );
}
