import { HEADS, shortName } from "../checkout/bases.ts";
import type { Checkout } from "../checkout/checkout.ts";
import {
  commitsNeverHad,
  commitsOnlyOn,
  type PushedBranch,
  type PushRequest,
  pushedBranches,
  type RemoteCommit,
} from "../checkout/pushes.ts";
import { commitOf, refNamed } from "../checkout/refs.ts";
import { branchOf } from "../checkout/repository.ts";
import { type Effect, effectsOfKind, type Fetch, type Push } from "../script/effects.ts";
import { counted, printable, suggestedWord } from "../system/text.ts";
import { type BranchStep, branchSteps } from "./branch-steps.ts";
import type { CheckedCall, Collision } from "./collision.ts";
import { abridgedList } from "./others.ts";

// A forced push that would drop commits which the branch never had.

const MAX_PICKED_COMMITS = 5;
const FORCES_OR_DELETES = /^(\+|:.)/;

/**
 * Sees only the commits that have been fetched. `--force-with-lease` does not protect those, since the fetch has
 * renewed the lease.
 */
export function forcedPush(_: CheckedCall, checkout: Checkout, effects: Effect[]): Collision[] {
  return effectsOfKind(effects, "push").flatMap((push) => {
    const earlier = branchSteps(checkout, effects.slice(0, effects.indexOf(push)));
    const current = earlier.at(-1)?.branch ?? branchOf(checkout);
    return branchesForcedBy(push, checkout, current).flatMap((branch) =>
      branch.source === null
        ? deletedCommits(push, branch, commitsOnlyOn(checkout, branch))
        : replacedCommits(checkout, push, { ...branch, source: branch.source }, earlier),
    );
  });
}

/** The harm of replacing one remote branch, after the `earlier` steps of the same command. */
function replacedCommits(
  checkout: Checkout,
  push: Effect,
  branch: PushedBranch & { source: string },
  earlier: BranchStep[],
): Collision[] {
  const { root } = checkout;
  const { source, tracking } = branch;
  const incomingIn = (steps: BranchStep[]): (string | null)[] =>
    steps.filter((step) => (step.branch ?? "HEAD") === source).flatMap(({ incoming }) => incoming);
  const lastFetch = earlier.findLastIndex(
    ({ effect }) => effect.kind === "change-repository" && effect.fetches && fetchUpdates(effect.fetches, branch),
  );
  // Null is a revision that only the running shell knows. It is most often this branch's upstream.
  const isUpstream = (revision: string | null): boolean =>
    revision === null || revision === "FETCH_HEAD" || refNamed(root, revision) === tracking;
  if (incomingIn(earlier.slice(lastFetch + 1)).some(isUpstream)) return [];
  const aboutToMerge = incomingIn(earlier).flatMap((revision) => (revision && commitOf(root, revision)) || []);
  // A branch that the command has yet to make is compared by where it starts.
  const revision = [HEADS + source, source, ...aboutToMerge].find((each) => commitOf(root, each));
  const commits = revision ? commitsNeverHad(checkout, { source: revision, tracking }, aboutToMerge) : [];
  if (commits.length > 0) return [droppedCommits(push, branch, commits)];
  return lastFetch < 0 ? [] : [pushAfterFetch(push, branch)];
}

function fetchUpdates({ remote, refspecs }: Fetch, branch: PushedBranch): boolean {
  const names = refspecs.map((refspec) => refspec?.replace(/^\+?(refs\/heads\/)?|:.*/g, "") ?? "*");
  const isNamed = names.length === 0 || names.some((name) => name === branch.destination || name.includes("*"));
  return isNamed && (remote ?? branch.remote) === branch.remote;
}

function droppedCommits({ program }: Effect, { tracking }: PushedBranch, commits: RemoteCommit[]): Collision {
  const remote = shortName(tracking);
  const ids = commits.map(({ id }) => id.slice(0, 10)).reverse();
  const wayOut =
    ids.length <= MAX_PICKED_COMMITS ? `git cherry-pick ${ids.join(" ")}` : `git merge ${suggestedWord(remote)}`;
  const message =
    `\`${program}\` would drop ${counted(commits.length, "commit")} of ${printable(remote)} that this branch never had: ` +
    `${describeCommits(commits)}. To keep that work, run \`${wayOut}\` first.`;
  return { message, harmKeys: commits.map(({ id }) => `push\0${remote}\0${id}`) };
}

function deletedCommits({ program }: Effect, { tracking }: PushedBranch, commits: RemoteCommit[]): Collision[] {
  if (commits.length === 0) return [];
  const remote = shortName(tracking);
  const message =
    `\`${program}\` would delete ${printable(remote)}, with ${counted(commits.length, "commit")} of others that no local branch has: ` +
    `${describeCommits(commits)}. Leave it, or ask the user.`;
  return [{ message, harmKeys: commits.map(({ id }) => `push\0${remote}\0${id}`) }];
}

function describeCommits(commits: RemoteCommit[]): string {
  const titles = commits.map(
    ({ title, author }) => `${JSON.stringify(title.slice(0, 72))} by ${JSON.stringify(author)}`,
  );
  return printable(abridgedList(titles, 3));
}

/** A forced push after a fetch in the same command, whose commits cannot be known before it runs. */
function pushAfterFetch({ program }: Effect, { tracking }: PushedBranch): Collision {
  const remote = shortName(tracking);
  const message =
    `\`${program}\` would drop any commits of others that this command fetches into ${printable(remote)}, even with a lease. ` +
    "Run the fetch as a command of its own first, or push with `--force-with-lease --force-if-includes`.";
  return { message, harmKeys: [`push\0${remote}\0unfetched`] };
}

function branchesForcedBy(push: Push, checkout: Checkout, current: string | null): PushedBranch[] {
  const { remote } = push;
  const refspecs = forcedRefspecs(push);
  return remote === null || refspecs.length === 0 ? [] : pushedBranches(checkout, { current, remote, refspecs });
}

function forcedRefspecs({ refspecs, force, every }: Push): PushRequest["refspecs"] {
  if (force === "checked-lease") return [];
  if (every === "ref") return "mirror";
  const isForced = force !== "no";
  if (every === "branch") return isForced ? "all" : [];
  if (refspecs.length === 0) return isForced ? "default" : "forced-by-setting";
  // Null is a refspec that only the running shell knows. It is most often the current branch's name.
  return refspecs.map((refspec) => refspec ?? "HEAD").filter((refspec) => isForced || FORCES_OR_DELETES.test(refspec));
}
