import { type Branches, REMOTES, shortName } from "../../checkout/bases.ts";
import { askGit } from "../../checkout/git.ts";
import { branchIn } from "../../checkout/listing.ts";
import { requestBranch } from "../../checkout/pull-requests.ts";
import { isAncestor } from "../../checkout/refs.ts";
import { CdshError, errorMessage } from "../../system/errors.ts";
import { counted } from "../../system/text.ts";
import type { BranchChoice } from "./branch-choice.ts";
import { refuseOtherCase } from "./branch-names.ts";
import { defaultBaseRecord, fetchPullRequest, fetchUpstream, findPullRequest } from "./remote.ts";
import { UNTRUSTED_KEY } from "./trust.ts";

/** The branch is set up to follow the pull request, so that `git pull` brings its later commits. */
export function choosePullRequestBranch(branches: Branches, root: string, number: string): BranchChoice {
  const branch = requestBranch(number);
  const local = branches.local.get(branch);
  const followed = askGit(root, ["config", `branch.${branch}.merge`]);
  if (local && !followed?.endsWith(`/${number}/head`))
    throw new CdshError(
      `the branch ${branch} exists, and is not that request.\nRename it with \`git branch -m ${branch} NAME\`.`,
    );
  if (!local) refuseOtherCase(branches, branch);
  const pullRequest = findPullRequest(root, number);
  const { ref, commit } = pullRequest;
  const record = defaultBaseRecord(branches, `${REMOTES}origin/${branch}`);
  const remarks: string[] = [];
  let upstream: string | null = null;
  try {
    // The base is fetched, or the commits that the pull request has from it would count as its own.
    const defaultBranch = record?.refs[0];
    const base = defaultBranch ?? branchIn(branches.commonDirectory);
    const isFetchable = base && (base.startsWith(REMOTES) || branches.local.get(shortName(base))?.upstream);
    if (isFetchable) upstream = fetchUpstream(branches, base);
  } catch (error) {
    remarks.push(errorMessage(error).split("\n")[0] as string);
  }
  fetchPullRequest(branches.commonDirectory, pullRequest, upstream);
  if (!local) {
    const settings = { [UNTRUSTED_KEY]: commit, remote: "origin", merge: ref };
    return { branch, start: { commit, name: `${ref} of origin`, record, settings }, remarks };
  }
  return { branch, start: null, remarks: [...remarks, ...describeNewerCommits(root, local.tip, commit)] };
}

function describeNewerCommits(root: string, localTip: string, remoteTip: string): string[] {
  const count = Number(askGit(root, ["rev-list", "--count", `${localTip}..${remoteTip}`]));
  if (!count) return [];
  const fact = `the request has ${counted(count, "newer commit")}`;
  if (isAncestor(root, localTip, remoteTip)) return [`${fact}. \`git pull\` here brings ${count > 1 ? "them" : "it"}`];
  return [
    `${fact}, and lacks some of this branch's. If you made those, run \`git pull --rebase\` here. ` +
      `If its author has rewritten them, \`git reset --keep ${remoteTip.slice(0, 12)}\` drops them from this branch`,
  ];
}
