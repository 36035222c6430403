import { findCheckout } from "../../checkout/checkout.ts";
import { splitNul } from "../../checkout/git.ts";
import { headCommit } from "../../checkout/refs.ts";
import { branchOf, checkoutsOf } from "../../checkout/repository.ts";
import { askGitIn } from "../store/objects.ts";
import type { GitEvents, OpenCall, RefMove, Stash } from "./record.ts";
import type { References } from "./snapshot.ts";

// A repository's branches, tags, HEADs and stashes, and how they differ between two checkpoints.

/** The most references that one checkpoint asks git about. Further moves are assumed to be lossy. */
const MAX_GIT_LOOKUPS = 20;
const MAX_COMMITS = 200;

/** Undefined when git does not take the folder for a repository. Pass `stashes` if they are known to be unchanged. */
export function readReferences(root: string, stashes: Stash[] | undefined): References | undefined {
  const prefixes = ["refs/heads", "refs/tags", "refs/stash"];
  const output = askGitIn(root, ["for-each-ref", "--format=%(refname) %(objectname)", ...prefixes]);
  if (output === null) return undefined;
  const lines = output.split("\n").filter(Boolean);
  const { "refs/stash": hasStash, ...tips } = Object.fromEntries(lines.map((line) => line.split(" ")));
  const heads = checkoutsOf(root).flatMap((each) => {
    const checkout = findCheckout(each);
    if (checkout?.commonDirectory !== root) return [];
    const branch = branchOf(checkout);
    return [[each, branch === null ? (headCommit(checkout) ?? "") : `refs/heads/${branch}`]];
  });
  return { tips, heads: Object.fromEntries(heads), stashes: hasStash ? (stashes ?? stashesOf(root)) : [] };
}

/** Newest first. */
export function stashesOf(repository: string): Stash[] {
  const lines = splitNul(
    askGitIn(repository, ["log", "-g", "-z", "--no-show-signature", "--format=%H %gs", "refs/stash", "--"]),
  );
  return lines.map((line) => ({
    commit: line.slice(0, line.indexOf(" ")),
    subject: line.slice(line.indexOf(" ") + 1),
  }));
}

/** Finds the references that moved and the stashes that were dropped. `calls` were open in the repository. */
export function referenceEvents(root: string, old: References, now: References, calls: OpenCall[]): GitEvents {
  let lookups = 0;
  const firstCallAt = Math.min(...calls.map(({ origin }) => origin.at));
  const moveOf = (ref: string, from: string | null, to: string | null, checkout: string | null): RefMove => {
    const isCommit = (target: string | null): target is string => Boolean(target) && !target?.startsWith("refs/");
    const addedCommits = calls.length > 0 && checkout !== null && isCommit(to) ? newCommits(root, to, old) : [];
    const isForward = addedCommits.some(({ parents }) => parents.includes(from ?? ""));
    const isMissingFrom = (tips: string): boolean =>
      isCommit(from) &&
      !isForward &&
      (++lookups > MAX_GIT_LOOKUPS || askGitIn(root, ["rev-list", "-1", from, "--not", tips]) !== "");
    const isLossy = isMissingFrom("--all");
    const isDropped = (checkout === null && (to === null || isLossy || isMissingFrom(to))) || undefined;
    // A commit's time is in whole seconds.
    const commits = addedCommits.filter(({ at }) => at + 1000 > firstCallAt).map(({ commit }) => commit);
    return { ref, from, to, checkout, isLossy, isDropped, commits: commits.length > 0 ? commits : undefined };
  };
  const checkoutOf = new Map(Object.entries(now.heads).map(([checkout, ref]) => [ref, checkout]));
  const moves: RefMove[] = [];
  for (const ref of new Set([...Object.keys(old.tips), ...Object.keys(now.tips)])) {
    const from = old.tips[ref] ?? null;
    const to = now.tips[ref] ?? null;
    const checkout = checkoutOf.get(ref) ?? null;
    if (from !== to && (from || checkout)) moves.push(moveOf(ref, from, to, checkout));
  }
  for (const [checkout, to] of Object.entries(now.heads)) {
    const from = old.heads[checkout];
    if (from !== undefined && from !== to) moves.push(moveOf("HEAD", from, to, checkout));
  }
  const remaining = new Set(now.stashes.map(({ commit }) => commit));
  const dropped = old.stashes.filter(({ commit }) => !remaining.has(commit));
  return { moves: moves.length > 0 ? moves : undefined, droppedStashes: dropped.length > 0 ? dropped : undefined };
}

/** The commits that `tip` leads to, and that no branch did before. */
function newCommits(
  root: string,
  tip: string,
  { tips, heads }: References,
): { commit: string; at: number; parents: string[] }[] {
  const branches = Object.entries(tips).flatMap(([ref, commit]) => (ref.startsWith("refs/heads/") ? commit : []));
  const known = [...branches, ...Object.values(heads).filter((head) => /^\w+$/.test(head))];
  const args = ["rev-list", "--timestamp", "--parents", "--ignore-missing", `--max-count=${MAX_COMMITS}`, "--stdin"];
  const lines = askGitIn(root, args, { input: `${[tip, ...known.map((commit) => `^${commit}`)].join("\n")}\n` });
  return (lines ? lines.split("\n") : []).map((line) => {
    const [seconds, commit = "", ...parents] = line.split(" ");
    return { commit, at: Number(seconds) * 1000, parents };
  });
}
