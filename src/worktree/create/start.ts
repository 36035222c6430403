import { Branches, HEADS, REMOTES, shortName } from "../../checkout/bases.ts";
import { commitOf, refNamed } from "../../checkout/refs.ts";
import type { Repository } from "../../checkout/repository.ts";
import { CdshError } from "../../system/errors.ts";
import { printable } from "../../system/text.ts";
import type { BranchChoice } from "./branch-choice.ts";
import { type Branch, branchNamed, findRemoteBranch, refuseOtherCase } from "./branch-names.ts";
import { choosePullRequestBranch } from "./pull-request.ts";
import {
  defaultBaseRecord,
  describeStaleBase,
  fetchUpstream,
  isOnOrigin,
  pullRequestNumber,
  remoteBranchNamed,
} from "./remote.ts";
import { isUntrustedBranch, UNTRUSTED_KEY } from "./trust.ts";

// Which branch a request for a worktree means, and where a new one starts.

export interface WorktreeRequest {
  /** A branch's name, or `pr:N`. */
  branch: string;
  from?: string;
  fetch?: boolean;
  /** Moves the requester's uncommitted changes to the worktree. */
  carry?: boolean;
  /** Gives a pull request's worktree the local files, hooks and set-up that it otherwise lacks. */
  trust?: boolean;
}

type StartOptions = Pick<WorktreeRequest, "from" | "fetch">;

/**
 * `current` is the checkout that the requester is in. A new branch starts from `home`, where the session began, unless
 * the request says otherwise.
 */
export function chooseBranch(request: WorktreeRequest, current: Repository, home: Repository): BranchChoice {
  const { branch: name, from, fetch } = request;
  const { root, commonDirectory } = current;
  const branches = new Branches(commonDirectory);
  const number = pullRequestNumber(name);
  if (number !== null && from !== undefined)
    throw new CdshError("a pull request starts at its own commits.\nLeave out --from.");
  if (number !== null) return choosePullRequestBranch(branches, root, number);

  // A name such as `origin/feature` can be resolved only once it has been fetched.
  const fetchesFirst = fetch === true && !branches.local.has(name) && remoteBranchNamed(root, name) !== null;
  if (fetchesFirst) fetchUpstream(branches, name);
  const remaining = { from, fetch: fetch === true && !fetchesFirst };
  const branch = branchNamed(root, branches, name);
  if (branch.exists) return existingBranch(branches, branch, remaining);
  refuseOtherCase(branches, branch.name);
  if (from !== undefined) return newBranch(branches, root, branch.name, request);
  return followingBranch(branches, root, branch, remaining) ?? newBranch(branches, home.root, branch.name, request);
}

function existingBranch(branches: Branches, branch: Branch, { from, fetch }: StartOptions): BranchChoice {
  const base = branches.baseOf(branch.name);
  const fetched = fetch ? fetchUpstream(branches, base.upstream ?? base.branch ?? branch.name) : null;
  const remarks: string[] = [];
  if (from ?? branch.upstream ?? fetched)
    remarks.push(`the local branch ${printable(branch.name)} exists, and was not started afresh`);
  if (fetched) remarks.push(`fetched ${printable(shortName(fetched))}`);
  return { branch: branch.name, start: null, remarks };
}

/** A new branch that follows a remote's branch of the same name. Null if no remote has one. */
function followingBranch(
  branches: Branches,
  root: string,
  { name, upstream: namedUpstream }: Branch,
  { fetch }: StartOptions,
): BranchChoice | null {
  const upstream =
    fetch && isOnOrigin(root, name) ? `${REMOTES}origin/${name}` : (namedUpstream ?? findRemoteBranch(root, name));
  if (upstream === undefined) return null;
  if (fetch) fetchUpstream(branches, upstream);
  const commit = requireCommit(root, upstream);
  const start = { commit, name: shortName(upstream), upstream, record: defaultBaseRecord(branches, upstream) };
  return { branch: name, start, remarks: [] };
}

/** A new branch that starts at `from`, or else at the HEAD of the checkout in `directory`. */
function newBranch(branches: Branches, directory: string, branch: string, { from, fetch }: StartOptions): BranchChoice {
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
  const isUntrusted = base?.startsWith(HEADS) && isUntrustedBranch(branches.commonDirectory, shortName(base));
  const localName = from ?? (base ? shortName(base) : commit.slice(0, 7));
  const start = {
    commit,
    name: fetched ? `${shortName(fetched)}, just fetched` : localName,
    record: base === null ? null : branches.recordFor(base, commit),
    settings: isUntrusted ? { [UNTRUSTED_KEY]: commit } : undefined,
  };
  return { branch, start, remarks: base === null || fetched ? [] : describeStaleBase(branches, base) };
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
