import { mainCheckout, trustedCheckoutAt } from "../checkout/checkout.ts";
import { type Distance, distancesTo } from "../checkout/distances.ts";
import { findRepository } from "../checkout/entries.ts";
import { askGit, git, items, listOf } from "../checkout/git.ts";
import { branchIn, type Listed } from "../checkout/listing.ts";
import { hasGoneOn } from "../checkout/paused-rebase.ts";
import { namesOf } from "../collision/others.ts";
import { activityOf } from "../session/presence.ts";
import { CdshError } from "../system/errors.ts";
import { counted, printable, suggestedWord } from "../system/text.ts";
import { commitOf } from "./branches.ts";
import {
  checkoutNamed,
  checkoutsAround,
  type Finisher,
  isThere,
  othersAt,
  requireWritable,
  statusLines,
  uncommittedNames,
  worktreeName,
} from "./finishing.ts";
import { readerOf } from "./list.ts";
import { entryAt, some } from "./names.ts";
import { isUnfinished } from "./unfinished.ts";

export interface LandRequest {
  /** A branch or a folder. By default the worktree that the caller is in. */
  name?: string;
  into?: string;
  squash?: boolean;
  message?: string;
  check?: string;
  keep?: boolean;
}

export interface Landing extends Distance {
  checkout: Listed;
  branch: string;
  into: string;
  /** The target's commit. */
  onto: string;
  /** Null when no checkout has the target. */
  target: Listed | null;
  base: string;
  squashes: boolean;
}

/** Changes nothing. Throws what stands in the way, as far as that is known without a rebase. */
export async function planLanding(request: LandRequest, finisher: Finisher): Promise<Landing> {
  const checkout = checkoutNamed(finisher, request.name);
  const { root, branch, commonDirectory } = checkout;
  const into = request.into ?? branchIn(commonDirectory);
  if (into === null) throw new CdshError("the main checkout is on no branch.\nName the target with --into.");
  if (branch === into)
    throw new CdshError(
      `${printable(into)} is the target.\nName the branch to land on it; see \`cdsh worktree list\`.`,
    );
  if (branch === null)
    throw new CdshError(`${printable(root)} is on no branch.\nRun \`git switch -c NAME\` there first.`);
  const onto = /^[^~^:@]*(@[^{~^:]*)*$/.test(into) && commitOf(commonDirectory, `refs/heads/${into}`);
  if (!onto) throw new CdshError(`there is no local branch "${printable(into)}".\nName one with --into.`);
  refuseUnready(checkout, finisher);

  using reader = readerOf(commonDirectory);
  const [distance] = await distancesTo(reader, onto, [`refs/heads/${branch}`]);
  if (!distance?.base)
    throw new CdshError(`${printable(branch)} and ${printable(into)} have no commit in common.\nMerge them with git.`);
  const squashes = request.squash === true && (distance.ahead > 1 || request.message !== undefined);
  const target = targetCheckout(into, checkout, finisher);
  const landing = { ...distance, base: distance.base, checkout, branch, into, onto, target, squashes };
  if (landing.merged) return landing;
  requireWritable([...(target ? [target.root, target.gitDirectory] : []), root, checkout.gitDirectory], finisher);
  refuseOverlap(landing, distance.base, distance.tip);
  if ((squashes || distance.behind > 0) && checkout.operation === null) refuseOverwrite(landing);
  return landing;
}

export function describeLanding(
  { branch, into, ahead, behind, merged, squashes, target }: Landing,
  { check }: LandRequest,
): string[] {
  const [from, to] = [printable(branch), printable(into)];
  if (merged) return [`${to} already has all the work of ${from}`];
  return [
    ...(squashes ? [`squash ${counted(ahead, "commit")} of ${from} into one`] : []),
    ...(behind > 0 ? [`rebase ${from} on ${counted(behind, "new commit")} of ${to}`] : []),
    ...(check === undefined ? [] : [`run the check: ${printable(check)}`]),
    `move ${to} forward by ${counted(squashes ? 1 : ahead, "commit")}${target ? `, with its files in ${printable(target.root)}` : ""}`,
  ];
}

/** The checkout that has the target, if it can be moved forward. */
export function targetCheckout(into: string, { commonDirectory }: Listed, finisher: Finisher): Listed | null {
  const checkouts = checkoutsAround(finisher);
  const target = checkouts.find(({ branch }) => branch === into);
  const shown = printable(into);
  if (target === undefined) {
    const isHidden = mainCheckout(commonDirectory) === null && !findRepository(commonDirectory)?.isBare;
    if (!isHidden || branchIn(commonDirectory) !== into) return null;
    throw new CdshError(`git does not record where the main checkout is, which has ${shown}.\nRun the command there.`);
  }
  const state = isThere(target) ? target.operation : "missing";
  if (state === null) return target;
  throw new CdshError(`${shown} is in ${printable(target.root)}, which is ${state}.\nSee to that first.`);
}

/** What is only staged is left to git, which knows whether it is the same change. */
export function refuseOverlap({ target }: Landing, from: string, to: string): void {
  if (target === null) return;
  const incoming = new Set(changedNames(target.root, [from, to]));
  const edited = statusLines(target.root, "all").filter((line) => line[1] !== " ");
  const both = edited.map((line) => line.slice(3)).filter((name) => incoming.has(name));
  if (both.length === 0) return;
  throw new CdshError(
    `${printable(target.root)} has uncommitted changes in files that this changes too: ${some(both)}.\n` +
      "Commit them there or set them aside, and land again.",
  );
}

/** As bytes. */
export function changedNames(root: string, words: string[]): string[] {
  return items(git(root, ["diff-tree", "-r", "-z", "--name-only", ...words], { encoding: "latin1" }));
}

function refuseUnready(checkout: Listed, finisher: Finisher): void {
  const { root, operation } = checkout;
  const place = printable(root);
  if (!isThere(checkout))
    throw new CdshError(`${place} is missing.\nRun \`cdsh worktree add ${worktreeName(checkout)}\` to have it again.`);
  if (isUnfinished(trustedCheckoutAt(root)))
    throw new CdshError(`${place} is not whole yet.\nRun \`cdsh worktree add ${worktreeName(checkout)}\` first.`);
  if (operation === "landing" && hasGoneOn(checkout))
    throw new CdshError(
      `a landing was cut short in ${place}, and commits were made there since.\n${keepingAdvice(checkout)}`,
    );
  if (operation !== null && operation !== "landing")
    throw new CdshError(
      `${place} is in the middle of ${operation}.\n\`git status\` there says how to finish or abort that.`,
    );
  const working = othersAt(checkout, finisher).filter((record) => activityOf(record) !== "idle");
  if (working.length > 0)
    throw new CdshError(`${place} is being worked in by ${namesOf(working)}.\nLand it when that turn is over.`);
  const names = uncommittedNames(checkout);
  if (names.length > 0)
    throw new CdshError(`${place} has uncommitted changes: ${some(names)}.\nCommit or delete them, and land again.`);
}

export function keepingAdvice({ root }: Listed): string {
  return `Commit what is to be kept, run \`git -C ${suggestedWord(root)} rebase --continue\`, and land again.`;
}

/** A rebase writes over an ignored file without a word, as when the branch has stopped tracking `.env`. */
function refuseOverwrite({ checkout: { root }, tip, onto, into }: Landing): void {
  const names = changedNames(root, ["--diff-filter=A", tip, onto]).filter(
    (name) => entryAt(root, name)?.isDirectory() === false,
  );
  const ignored = items(
    askGit(root, ["check-ignore", "-z", "--stdin"], {
      input: listOf(names.map((name) => `./${name}`)),
      encoding: "latin1",
    }),
  );
  if (ignored.length === 0) return;
  throw new CdshError(
    `the rebase would overwrite ignored files in ${printable(root)} that ${printable(into)} tracks: ${some(ignored)}.\n` +
      "Move them away, and land again.",
  );
}
