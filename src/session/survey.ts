import { type Checkout, findCheckout } from "../checkout/checkout.ts";
import { isDirectory, namesIn, readText } from "../system/files.ts";
import { resolve } from "../system/paths.ts";

export interface Survey {
  exists: boolean;
  /** The root of the git checkout that the directory lies in. */
  checkout: string | null;
  /** The same for all checkouts of a repository: the main one, or a git directory that lies apart. */
  repository?: string;
  /** A short commit id when HEAD is detached. */
  branch: string | null;
  /** The folders in it, if it was named with a slash at the end. */
  folders?: string[];
}

const NAME_LIMIT = 5000;

/** Reads git's files itself: running git in a folder that an agent wrote would run that folder's configuration. */
export function surveyDirectory(directory: string): Survey {
  if (!isDirectory(directory)) return { exists: false, checkout: null, branch: null };
  const listing = directory.endsWith("/") && { folders: foldersIn(directory) };
  const checkout = findCheckout(resolve(directory));
  if (checkout === null) return { exists: true, checkout: null, branch: null, ...listing };
  const repository = gitDirectoryOf(checkout)
    .replace(/\/worktrees\/[^/]+$/, "")
    .replace(/\/\.git$/, "");
  const branch = branchOf(checkout) || headOf(checkout).match(/^[0-9a-f]{7}/)?.[0] || null;
  return { exists: true, checkout: checkout.root, repository, branch, ...listing };
}

/** Empty when HEAD is detached, or cannot be read. */
export function branchOf(checkout: Checkout): string {
  const head = headOf(checkout);
  const branch = head.startsWith("ref: refs/heads/") ? head.slice("ref: refs/heads/".length) : "";
  // A repository that keeps its references in a reftable leaves this placeholder in HEAD.
  return branch === ".invalid" ? "" : branch;
}

function headOf(checkout: Checkout): string {
  try {
    return readText(`${gitDirectoryOf(checkout)}/HEAD`, 4096)?.trim() ?? "";
  } catch {
    return "";
  }
}

function gitDirectoryOf({ root, identity }: Checkout): string {
  return identity.startsWith("gitdir: ") ? resolve(root, identity.slice("gitdir: ".length)) : `${root}/.git`;
}

function foldersIn(directory: string): string[] {
  return namesIn(directory, NAME_LIMIT)
    .filter((name) => isDirectory(directory + name))
    .sort();
}
