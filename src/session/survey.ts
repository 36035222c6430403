import { isDirectory, readText } from "../system/files.ts";
import { resolve } from "../system/path-text.ts";
import { findCheckout } from "./checkout.ts";

export interface Survey {
  exists: boolean;
  /** The root of the git checkout that the directory lies in. */
  checkout: string | null;
  /** A short commit id when HEAD is detached. */
  branch: string | null;
}

/** Reads git's files itself: running git in a folder that an agent wrote would run that folder's configuration. */
export function surveyDirectory(directory: string): Survey {
  if (!isDirectory(directory)) return { exists: false, checkout: null, branch: null };
  const checkout = findCheckout(directory);
  if (checkout === null) return { exists: true, checkout: null, branch: null };
  const pointer = /^gitdir: (.+)/.exec(checkout.identity)?.[1] ?? ".git";
  return { exists: true, checkout: checkout.root, branch: branchOf(resolve(checkout.root, pointer)) };
}

function branchOf(gitDirectory: string): string | null {
  try {
    const head = readText(`${gitDirectory}/HEAD`, 4096)?.trim() ?? "";
    const branch = /^ref: refs\/heads\/(.+)/.exec(head)?.[1] ?? /^[0-9a-f]{7}/.exec(head)?.[0] ?? null;
    // A repository that keeps its references in a reftable leaves this placeholder in HEAD.
    return branch === ".invalid" ? null : branch;
  } catch {
    return null;
  }
}
