import { askGit, git } from "../checkout/git.ts";
import { CdshError } from "../system/errors.ts";
import { printable } from "../system/text.ts";

/** What a branch's new worktree is filled from. */
export interface Source {
  commit: string;
  isNewBranch: boolean;
  /** The remote branch that the new one follows. */
  upstream?: string;
}

export function checkBranchName(directory: string, name: string): void {
  const isSpecial = name.startsWith("-") || name.includes("\0") || name === "HEAD" || name === "@";
  if (!isSpecial && askGit(directory, ["check-ref-format", `refs/heads/${name}`]) !== null) return;
  throw new CdshError(`git does not accept "${printable(name)}" as a branch's name.\nChoose one such as fix-login.`);
}

/** The branch itself, else `from`, else the branch of that name on a remote, else where `directory` is. */
export function sourceOf(directory: string, name: string, from: string | undefined): Source {
  const existing = commitOf(directory, `refs/heads/${name}`);
  if (existing) return { commit: existing, isNewBranch: false };
  const upstream = from === undefined ? remoteBranch(directory, name) : undefined;
  const commit = commitOf(directory, from ?? upstream ?? "HEAD");
  if (commit) return { commit, isNewBranch: true, upstream };
  throw new CdshError(
    from === undefined
      ? `${printable(directory)} has no commit to start from.\nMake one first.`
      : `"${printable(from)}" is no commit in ${printable(directory)}.\nName a branch, a tag or a commit.`,
  );
}

/** Where git believes that the branch is checked out. */
export function listedCheckout(directory: string, name: string): string | null {
  const lines = git(directory, ["for-each-ref", "--format=%(refname)%00%(worktreepath)%00", `refs/heads/${name}`]);
  const [ref, path] = lines.split("\0");
  return ref === `refs/heads/${name}` && path ? path : null;
}

function commitOf(directory: string, revision: string): string | null {
  if (revision.startsWith("-") || revision.includes("\0")) return null;
  return askGit(directory, ["rev-parse", "--verify", "--quiet", `${revision}^{commit}`]);
}

function remoteBranch(directory: string, name: string): string | undefined {
  const remotes = git(directory, ["remote"]).split("\n").filter(Boolean);
  const holders = remotes.filter((remote) => commitOf(directory, `refs/remotes/${remote}/${name}`));
  if (holders.length > 1 && !holders.includes("origin")) {
    throw new CdshError(
      `${printable(name)} is on several remotes: ${printable(holders.join(", "))}.\n` +
        `Choose one, as in --from ${printable(`${holders[0]}/${name}`)}.`,
    );
  }
  const remote = holders.includes("origin") ? "origin" : holders[0];
  return remote && `refs/remotes/${remote}/${name}`;
}
