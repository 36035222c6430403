import { type Branches, REMOTES } from "../../checkout/bases.ts";
import { askGit, git } from "../../checkout/git.ts";
import { commitOf } from "../../checkout/refs.ts";
import { CdshError } from "../../system/errors.ts";
import { folded } from "../../system/spelling.ts";
import { printable, suggestedWord } from "../../system/text.ts";

// Which names a new branch may have, and which local or remote branch a name means.

export interface Branch {
  name: string;
  exists: boolean;
  /** The remote branch that it was asked for by, as in `origin/feature`. */
  upstream?: string;
}

/** The local branch that a name means. A new one never takes a name that git reads as something else. */
export function branchNamed(directory: string, branches: Branches, name: string): Branch {
  if (branches.local.has(name)) return { name, exists: true };
  const isSpecial = name.startsWith("-") || name.includes("\0") || name === "HEAD" || name === "@";
  if (isSpecial || askGit(directory, ["check-ref-format", `refs/heads/${name}`]) === null)
    throw new CdshError(`git does not accept "${printable(name)}" as a branch's name.\nChoose one such as fix-login.`);
  // A short word such as 1234 can be the start of a commit's id by chance, so it counts only as a tag.
  const isShortHex = /^[0-9a-f]{1,6}$/i.test(name);
  const isRevision = commitOf(directory, isShortHex ? `refs/tags/${name}` : name) !== null;
  if (isRevision) refuseOtherCase(branches, name);
  // Another process has made the branch since `branches` was read.
  if (isRevision && commitOf(directory, `refs/heads/${name}`)) return { name, exists: true };

  const remote = remotesOf(directory).find((each) => name.startsWith(`${each}/`));
  if (remote !== undefined && name !== `${remote}/HEAD`) {
    if (commitOf(directory, REMOTES + name))
      return { ...branchNamed(directory, branches, name.slice(remote.length + 1)), upstream: REMOTES + name };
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

/** Throws if a branch, or its folder, differs from `name` only in case. Disks such as macOS's take the two for one. */
export function refuseOtherCase({ local }: Branches, name: string): void {
  const parts = name.split("/");
  const twin = [...local.keys()].find((other) => {
    const otherParts = other.split("/");
    const firstDifference = parts.findIndex((part, index) => part !== otherParts[index]);
    return firstDifference >= 0 && folded(parts[firstDifference] ?? "") === folded(otherParts[firstDifference] ?? "");
  });
  if (twin === undefined) return;
  throw new CdshError(
    `${printable(name)} differs only in case from the branch ${printable(twin)}${name.includes("/") ? ", or from its folder" : ""}.\n` +
      "Some disks take the two for one. Use that spelling, or another name.",
  );
}

export function remotesOf(directory: string): string[] {
  return git(directory, ["remote"]).split("\n").filter(Boolean);
}

/** The remote-tracking ref of that name. Prefers origin's, and throws if only several other remotes have one. */
export function findRemoteBranch(directory: string, name: string): string | undefined {
  const remotesWithBranch = remotesOf(directory).filter((remote) => commitOf(directory, `${REMOTES}${remote}/${name}`));
  if (remotesWithBranch.length > 1 && !remotesWithBranch.includes("origin")) {
    throw new CdshError(
      `${printable(name)} is on several remotes: ${printable(remotesWithBranch.join(", "))}.\n` +
        `Name one, as in ${printable(`${remotesWithBranch[0]}/${name}`)}.`,
    );
  }
  const remote = remotesWithBranch.includes("origin") ? "origin" : remotesWithBranch[0];
  return remote && `${REMOTES}${remote}/${name}`;
}
