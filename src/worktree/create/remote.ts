import { isatty } from "node:tty";
import { type BaseRecord, type Branches, HEADS, REMOTES, shortName } from "../../checkout/bases.ts";
import { askGit, GitFailure, type GitOptions, git } from "../../checkout/git.ts";
import { requestNumberIn } from "../../checkout/pull-requests.ts";
import { commitOf } from "../../checkout/refs.ts";
import { shallowCommits, withoutShortening } from "../../checkout/shallow.ts";
import { CdshError } from "../../system/errors.ts";
import { counted, printable } from "../../system/text.ts";
import { remotesOf } from "./branch-names.ts";

// The only use of the network, which is through git and only when a command asks.

/** The ref of pull request N: on GitHub and forges like it, and on GitLab. */
const PULL_REQUEST_REFS = ["refs/pull/N/head", "refs/merge-requests/N/head"];
const FETCH = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules"];
const FIRST_DEEPENING = 4;
const LAST_DEEPENING = 1 << 20;

export interface PullRequest {
  ref: string;
  commit: string;
}

/** The number in `pr:12`. Null for any other name. */
export function pullRequestNumber(name: string): string | null {
  if (!/^pr:/i.test(name)) return null;
  const number = requestNumberIn(name);
  if (number) return number;
  throw new CdshError(`"${printable(name)}" names no pull request.\nGive its number, as in pr:12.`);
}

/** Asks origin for the pull request's ref and commit. */
export function findPullRequest(directory: string, number: string): PullRequest {
  if (!remotesOf(directory).includes("origin"))
    throw new CdshError("this repository has no remote named origin.\nAdd one with `git remote add origin URL`.");
  const refs = PULL_REQUEST_REFS.map((ref) => ref.replace("N", number));
  const listed = gitOnline(directory, ["ls-remote", "origin", ...refs], "ask origin").split("\n");
  const [commit, ref] = listed.map((line) => line.split("\t")).find(([, name = ""]) => refs.includes(name)) ?? [];
  if (!commit || !ref)
    throw new CdshError(
      `origin has no pull or merge request ${number}.\nIt has neither ${refs.join(" nor ")}. Check the number.`,
    );
  return { ref, commit };
}

/**
 * Fetches the pull request's commits, and makes no ref. A shallow clone is deepened only until they meet `base`, a
 * remote-tracking branch: a plain fetch would bring the whole history below them, and leave the base cut off from it.
 */
export function fetchPullRequest(commonDirectory: string, { ref, commit }: PullRequest, base: string | null): void {
  const fetch = (flags: string[], refs: string[]): void => {
    gitOnline(commonDirectory, [...FETCH, ...flags, "--refmap=", "origin", ...refs], `fetch ${ref} from origin`);
  };
  const source = base && shallowCommits(commonDirectory).size > 0 ? remoteBranchNamed(commonDirectory, base) : null;
  if (source?.remote !== "origin") fetch([], [ref]);
  else {
    const isCutOff = (): boolean => {
      const own = askGit(commonDirectory, ["rev-list", commit, `^${base}`, "--"])?.split("\n") ?? [];
      return !shallowCommits(commonDirectory).isDisjointFrom(new Set(own));
    };
    if (!commitOf(commonDirectory, commit)) withoutShortening(commonDirectory, () => fetch(["--depth=1"], [ref]));
    for (let depth = FIRST_DEEPENING; depth <= LAST_DEEPENING && isCutOff(); depth *= 4)
      withoutShortening(commonDirectory, () => fetch([`--deepen=${depth}`], [ref, source.remoteRef]));
  }
  if (!commitOf(commonDirectory, commit))
    throw new CdshError(`${ref} has just been pushed to.\nRun the command again.`);
}

/** Brings a remote-tracking branch up to date. `name` is that, or a local branch that tracks one. Returns its full name. */
export function fetchUpstream(branches: Branches, name: string): string {
  const { commonDirectory } = branches;
  const local = branches.local.get(name.replace(HEADS, ""));
  const source = local
    ? local.upstream && { ...local, upstream: local.upstream }
    : remoteBranchNamed(commonDirectory, name);
  if (!source) {
    const shown = printable(shortName(name));
    throw new CdshError(
      `${shown} ${local ? "has no upstream" : "is no branch"}, so there is nothing to fetch.\n` +
        "Name a remote's branch, as in `--from origin/main`, or leave out --fetch.",
    );
  }
  const { remote, remoteRef, upstream } = source;
  gitOnline(
    commonDirectory,
    [...FETCH, "--", remote, `+${remoteRef}:${upstream}`],
    `fetch ${printable(shortName(upstream))}`,
  );
  return upstream;
}

/** Whether somebody has pushed a branch of this name. Where origin does not answer, the fetch that follows says so. */
export function isOnOrigin(directory: string, branch: string): boolean {
  const listed = askGit(directory, ["ls-remote", "origin", HEADS + branch], onlineOptions()) ?? "";
  return listed.split("\n").some((line) => line.endsWith(`\t${HEADS}${branch}`));
}

/** With nobody at a terminal, a question for a password would wait for ever. */
function onlineOptions(): GitOptions {
  return { asUser: true, variables: isatty(0) ? {} : { GIT_TERMINAL_PROMPT: "0" } };
}

/** Splits a name such as `origin/main`, which need not have been fetched yet. Null if it names no remote's branch. */
export function remoteBranchNamed(
  directory: string,
  name: string,
): { remote: string; remoteRef: string; upstream: string } | null {
  const given = REMOTES + (name.startsWith(REMOTES) ? shortName(name) : name);
  const upstream = askGit(directory, ["symbolic-ref", "--quiet", given]) ?? given;
  const remote = remotesOf(directory).find((each) => upstream.startsWith(`${REMOTES}${each}/`));
  if (remote === undefined || askGit(directory, ["check-ref-format", upstream]) === null) return null;
  return { remote, remoteRef: HEADS + upstream.slice(`${REMOTES}${remote}/`.length), upstream };
}

/** The base record for a branch that somebody else began: its base is taken to be its remote's default branch. */
export function defaultBaseRecord(branches: Branches, followed: string): BaseRecord | null {
  const remote = remoteBranchNamed(branches.commonDirectory, followed)?.remote;
  const defaultBranch = askGit(branches.commonDirectory, ["symbolic-ref", "--quiet", `${REMOTES}${remote}/HEAD`]);
  return defaultBranch === null || defaultBranch === followed ? null : branches.recordFor(defaultBranch, null);
}

/** Warns if the base `ref` is a local branch that is behind its remote-tracking branch. */
export function describeStaleBase(branches: Branches, ref: string): string[] {
  const upstream = ref.startsWith(HEADS) ? branches.local.get(shortName(ref))?.upstream : null;
  if (!upstream) return [];
  const behind = Number(askGit(branches.commonDirectory, ["rev-list", "--count", `${ref}..${upstream}`]));
  if (!behind) return [];
  const [base, remote] = [ref, upstream].map((each) => printable(shortName(each)));
  return [
    `${base} is ${counted(behind, "commit")} behind ${remote}. \`git rebase ${remote}\` here catches up, and \`--fetch\` starts there`,
  ];
}

function gitOnline(directory: string, args: string[], purpose: string): string {
  try {
    return git(directory, args, onlineOptions());
  } catch (error) {
    if (!(error instanceof GitFailure)) throw error;
    const cause = error.said.split("\n").find((line) => line.trim() !== "") ?? error.message;
    throw new CdshError(
      `git could not ${purpose}: ${cause}\nNothing was made. Check the name, the network and your access.`,
    );
  }
}
