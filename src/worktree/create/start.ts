import { type BaseRecord, Branches, branchOfKey, HEADS, REMOTES, shortName } from "../../checkout/bases.ts";
import { askGit, settingList } from "../../checkout/git.ts";
import { branchIn } from "../../checkout/listing.ts";
import { requestBranch } from "../../checkout/pull-requests.ts";
import { commitOf, isAncestor, reflogOf, refNamed } from "../../checkout/refs.ts";
import type { Repository } from "../../checkout/repository.ts";
import { CdshError, errorMessage } from "../../system/errors.ts";
import { counted, printable } from "../../system/text.ts";
import { branchNamed, findRemoteBranch, refuseOtherCase } from "./branch-names.ts";
import {
  describeStaleBase,
  fetchPullRequest,
  fetchUpstream,
  findPullRequest,
  isOnOrigin,
  pullRequestNumber,
  remoteBranchNamed,
} from "./remote.ts";

// Which branch a request for a worktree means, and where a new one starts.

export interface WorktreeRequest {
  /** A branch's name, or `pr:N`. */
  branch: string;
  from?: string;
  fetch?: boolean;
  carry?: boolean;
  /** Gives a pull request's worktree all that another gets. */
  trust?: boolean;
}

export interface BranchStart {
  commit: string;
  /** The starting point, as the reply names it. */
  name: string;
  record: BaseRecord | null;
  /** The remote branch that the new one follows. */
  upstream?: string;
  /** More keys for the branch's section of git's configuration. */
  settings?: Record<string, string>;
}

export interface BranchChoice {
  branch: string;
  /** Where the branch starts. Null when it exists. */
  start: BranchStart | null;
  remarks: string[];
}

/** Marks, in its section of git's configuration, a branch that holds a stranger's code. Its value is the first commit. */
export const UNTRUSTED_KEY = "cdshUntrusted";

/** `began` is the checkout that a new branch starts from, unless the request says otherwise. */
export function chooseBranch(request: WorktreeRequest, here: Repository, began: Repository): BranchChoice {
  const { branch: name, from, fetch } = request;
  const { root, commonDirectory } = here;
  const branches = new Branches(commonDirectory);
  const number = pullRequestNumber(name);
  if (number !== null && from !== undefined)
    throw new CdshError("a pull request starts at its own commits.\nLeave out --from.");
  if (number !== null) return choosePullRequestBranch(branches, root, number);

  const fetchesNamedRemote = fetch && !branches.local.has(name) && remoteBranchNamed(root, name) !== null;
  if (fetchesNamedRemote) fetchUpstream(branches, name);
  const branch = branchNamed(root, branches, name);
  if (branch.exists) {
    const base = branches.baseOf(branch.name);
    const fetched =
      fetch && !fetchesNamedRemote ? fetchUpstream(branches, base.upstream ?? base.branch ?? branch.name) : null;
    const remarks = [
      (from ?? branch.upstream ?? fetched) &&
        `the local branch ${printable(branch.name)} exists, and was not started afresh`,
      fetched && `fetched ${printable(shortName(fetched))}`,
    ];
    return { branch: branch.name, start: null, remarks: remarks.flatMap((line) => line || []) };
  }
  refuseOtherCase(branches, branch.name);

  const isPushed = fetch && !fetchesNamedRemote && from === undefined && isOnOrigin(root, branch.name);
  const knownUpstream =
    from === undefined && !isPushed ? (branch.upstream ?? findRemoteBranch(root, branch.name)) : undefined;
  const followed = isPushed ? `${REMOTES}origin/${branch.name}` : knownUpstream;
  if (followed !== undefined) {
    if (fetch && !fetchesNamedRemote) fetchUpstream(branches, followed);
    const start = { commit: requireCommit(root, followed), name: shortName(followed), upstream: followed };
    return { branch: branch.name, start: { ...start, record: defaultRecord(branches, followed) }, remarks: [] };
  }
  const directory = from === undefined ? began.root : root;
  const fromRef = branchRefNamed(directory, branches, from ?? "HEAD");
  if (fetch && fromRef === null && from === undefined)
    throw new CdshError(
      `${printable(directory)} is on no branch, so there is nothing to fetch.\nName one with --from.`,
    );
  const fetched = fetch ? fetchUpstream(branches, fromRef ?? from ?? "") : null;
  if (!fetched && from === undefined && commitOf(directory, "HEAD") === null)
    throw new CdshError(`${printable(directory)} has no commit to start from.\nMake one first.`);
  const commit = requireCommit(directory, fetched ?? from ?? "HEAD");
  const base = fromRef ?? fetched;
  const isUntrusted = base?.startsWith(HEADS) && isUntrustedBranch(commonDirectory, shortName(base));
  const start = {
    commit,
    name: fetched ? `${shortName(fetched)}, just fetched` : (from ?? (base ? shortName(base) : commit.slice(0, 7))),
    record: base === null ? null : branches.recordFor(base, commit),
    settings: isUntrusted ? { [UNTRUSTED_KEY]: commit } : undefined,
  };
  return { branch: branch.name, start, remarks: base === null || fetched ? [] : describeStaleBase(branches, base) };
}

/**
 * Whether a branch holds a pull request's commits. Histories are compared too, since a branch that git has made, or
 * that started at a commit's id, has no `UNTRUSTED_KEY`.
 */
export function isUntrustedBranch(commonDirectory: string, branch: string): boolean {
  const marks = settingList(commonDirectory, `^branch\\..*\\.${UNTRUSTED_KEY.toLowerCase()}$`);
  const firstCommits = new Map(marks.map(([key, commit]) => [branchOfKey(key), commit]));
  const marked = [...firstCommits.keys()];
  if (marked.length === 0 || marked.includes(branch)) return marked.length > 0;
  const branches = new Branches(commonDirectory);
  return marked.some((other) => {
    let base = branches.baseOf(other).branch;
    for (let steps = marked.length; steps > 0 && base !== null && marked.includes(base); steps--)
      base = branches.baseOf(base).branch;
    // A request that is stacked on the user's own branch says nothing of that branch.
    const trusted = ["--remotes=origin", ...(base === null || marked.includes(base) ? [] : [HEADS + base])];
    // The request's branch may have been rebased or amended since another branch was made from it.
    const first = commitOf(commonDirectory, firstCommits.get(other) ?? "") ?? HEADS + other;
    const tips = [HEADS + other, first, ...reflogOf(commonDirectory, HEADS + other)];
    const shared = askGit(commonDirectory, ["merge-base", "--all", HEADS + branch, ...tips])?.split("\n");
    return !!shared && askGit(commonDirectory, ["rev-list", "-1", ...shared, "--not", ...trusted, "--"]) !== "";
  });
}

/** The branch is set up to follow the request, so that `git pull` brings its later commits. */
function choosePullRequestBranch(branches: Branches, root: string, number: string): BranchChoice {
  const branch = requestBranch(number);
  const local = branches.local.get(branch);
  const followed = askGit(root, ["config", `branch.${branch}.merge`]);
  if (local && !followed?.endsWith(`/${number}/head`))
    throw new CdshError(
      `the branch ${branch} exists, and is not that request.\nRename it with \`git branch -m ${branch} NAME\`.`,
    );
  if (!local) refuseOtherCase(branches, branch);
  const request = findPullRequest(root, number);
  const { ref, commit } = request;
  const record = defaultRecord(branches, `${REMOTES}origin/${branch}`);
  const remarks: string[] = [];
  let upstream: string | null = null;
  try {
    // The base is fetched, or the commits that the request has from it would count as the request's own.
    const base = record?.refs[0] ?? branchIn(branches.commonDirectory);
    if (base && (base.startsWith(REMOTES) || branches.local.get(shortName(base))?.upstream))
      upstream = fetchUpstream(branches, base);
  } catch (error) {
    remarks.push(errorMessage(error).split("\n")[0] as string);
  }
  fetchPullRequest(branches.commonDirectory, request, upstream);
  if (!local) {
    const settings = { [UNTRUSTED_KEY]: commit, remote: "origin", merge: ref };
    return { branch, start: { commit, name: `${ref} of origin`, record, settings }, remarks };
  }
  return { branch, start: null, remarks: [...remarks, ...describeNewerCommits(root, local.tip, commit)] };
}

function describeNewerCommits(root: string, tip: string, requestTip: string): string[] {
  const newer = Number(askGit(root, ["rev-list", "--count", `${tip}..${requestTip}`]));
  if (!newer) return [];
  const them = newer > 1 ? "them" : "it";
  const wayOut = isAncestor(root, tip, requestTip)
    ? `\`git pull\` here brings ${them}`
    : `It lacks commits of this branch, as after a forced push. \`git reset --keep ${requestTip.slice(0, 12)}\` here drops those and brings ${them}`;
  return [`the request has ${counted(newer, "newer commit")}. ${wayOut}`];
}

/** The base record for a branch that somebody else began: its base is taken to be its remote's default branch. */
function defaultRecord(branches: Branches, followed: string): BaseRecord | null {
  const remote = remoteBranchNamed(branches.commonDirectory, followed)?.remote;
  const defaultBranch = askGit(branches.commonDirectory, ["symbolic-ref", "--quiet", `${REMOTES}${remote}/HEAD`]);
  return defaultBranch === null || defaultBranch === followed ? null : branches.recordFor(defaultBranch, null);
}

/** The local or remote-tracking branch that a revision names. Null for a tag or a commit. */
function branchRefNamed(directory: string, branches: Branches, revision: string): string | null {
  const ref = refNamed(directory, revision);
  if (ref?.startsWith(HEADS) && !branches.local.has(shortName(ref))) refuseOtherCase(branches, shortName(ref));
  return ref?.startsWith(HEADS) || ref?.startsWith(REMOTES) ? ref : null;
}

function requireCommit(directory: string, revision: string): string {
  const commit = commitOf(directory, revision);
  if (commit) return commit;
  throw new CdshError(
    `"${printable(revision)}" is no commit in ${printable(directory)}.\nName a branch, a tag or a commit.`,
  );
}
