import { askGit, git } from "../checkout/git.ts";
import { CdshError } from "../system/errors.ts";
import { printable, suggestedWord } from "../system/text.ts";

/** Where a new branch starts. */
export interface Base {
  commit: string;
  /** As the reply names it. */
  name: string;
  /** The remote branch that the new one follows. */
  upstream?: string;
}

export interface Branch {
  name: string;
  exists: boolean;
  /** The remote branch that it was asked for by, as in `origin/feature`. */
  upstream?: string;
}

const REMOTES = "refs/remotes/";

/** The local branch that a name means. A new one never takes a name that git reads as something else. */
export function branchNamed(directory: string, name: string): Branch {
  const isSpecial = name.startsWith("-") || name.includes("\0") || name === "HEAD" || name === "@";
  if (isSpecial || askGit(directory, ["check-ref-format", `refs/heads/${name}`]) === null)
    throw new CdshError(`git does not accept "${printable(name)}" as a branch's name.\nChoose one such as fix-login.`);
  // Asked first, since another caller may make the branch meanwhile. A short word such as 1234 can be the start of a
  // commit's id by chance.
  const isRevision = commitOf(directory, /^[0-9a-f]{1,6}$/i.test(name) ? `refs/tags/${name}` : name) !== null;
  if (commitOf(directory, `refs/heads/${name}`)) return { name, exists: true };

  const remote = remotesOf(directory).find((each) => name.startsWith(`${each}/`));
  if (remote !== undefined && name !== `${remote}/HEAD`) {
    if (commitOf(directory, REMOTES + name))
      return { ...branchNamed(directory, name.slice(remote.length + 1)), upstream: REMOTES + name };
    throw new CdshError(
      `${printable(name)} is not among the branches fetched from ${printable(remote)}.\n` +
        `Run \`git fetch ${suggestedWord(remote)}\`, or leave "${printable(remote)}/" out of a new branch's name.`,
    );
  }
  if (isRevision) {
    throw new CdshError(
      `${printable(name)} names a tag or a commit, which a branch of that name would hide.\n` +
        `Give the branch another name, and start it there with --from ${suggestedWord(name)}.`,
    );
  }
  return { name, exists: false };
}

/** `from`, else the branch of that name on a remote. Null when there is neither. */
export function namedBase(directory: string, branch: Branch, from: string | undefined): Base | null {
  const upstream = from === undefined ? (branch.upstream ?? remoteBranch(directory, branch.name)) : undefined;
  const revision = from ?? upstream;
  if (revision === undefined) return null;
  const commit = commitOf(directory, revision);
  if (commit) return { commit, name: from ?? revision.slice(REMOTES.length), upstream };
  throw new CdshError(
    `"${printable(revision)}" is no commit in ${printable(directory)}.\nName a branch, a tag or a commit.`,
  );
}

/** Where the checkout is now. */
export function headBase(directory: string): Base {
  const commit = commitOf(directory, "HEAD");
  if (commit === null) throw new CdshError(`${printable(directory)} has no commit to start from.\nMake one first.`);
  const ref = askGit(directory, ["symbolic-ref", "--quiet", "HEAD"]);
  return { commit, name: ref?.replace(/^refs\/heads\//, "") ?? commit.slice(0, 7) };
}

export function commitOf(directory: string, revision: string): string | null {
  if (revision.startsWith("-") || revision.includes("\0")) return null;
  return askGit(directory, ["rev-parse", "--verify", "--quiet", `${revision}^{commit}`]);
}

function remotesOf(directory: string): string[] {
  return git(directory, ["remote"]).split("\n").filter(Boolean);
}

function remoteBranch(directory: string, name: string): string | undefined {
  const holders = remotesOf(directory).filter((remote) => commitOf(directory, `${REMOTES}${remote}/${name}`));
  if (holders.length > 1 && !holders.includes("origin")) {
    throw new CdshError(
      `${printable(name)} is on several remotes: ${printable(holders.join(", "))}.\n` +
        `Name one, as in ${printable(`${holders[0]}/${name}`)}.`,
    );
  }
  const remote = holders.includes("origin") ? "origin" : holders[0];
  return remote && `${REMOTES}${remote}/${name}`;
}
