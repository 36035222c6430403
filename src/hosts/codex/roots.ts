import { dirname } from "node:path";
import type { Launch } from "../../adapter/contract.ts";
import { findTrustedCheckout } from "../../checkout/checkout.ts";
import { foldersForWorktrees, linkedWorktrees } from "../../checkout/repository.ts";
import { ifWritable } from "../../session/store/errors.ts";
import { hashedName } from "../../session/store/locations.ts";
import { stateFolder } from "../../session/store/state-folder.ts";
import { makeDirectory } from "../../system/atomic.ts";
import { stat } from "../../system/files.ts";
import { isObject, type JsonObject } from "../../system/json.ts";
import { realPath } from "../../system/native-files.ts";
import { isWithin } from "../../system/paths.ts";
import { resolveLinks } from "../../system/resolve-links.ts";

// The writable roots that Codex's sandbox needs for a repository's worktrees.
//
// A thread (Codex's word for a conversation) keeps its roots for good, also when it is resumed. Codex's sandbox skips
// a root that is gone, unless that lies inside another root: then every command fails. So no worktree inside another
// root is listed. The folders in `.git` have to be listed, and are recreated when git has removed them.

/** The `.git` folders given as roots: a file for each, named REPOSITORY_HASH-FOLDER_HASH, that holds its path. */
const listedGitFolders = stateFolder("sandboxRoots", "codex");

/**
 * Returns the user's own roots, from their `sandbox_workspace_write`, and those for the repository's worktrees.
 * Records the `.git` folders among them for `restoreRoots`.
 */
export function grantRoots({ checkout, folders }: NonNullable<Launch["worktrees"]>, settings: unknown): unknown[] {
  const { commonDirectory } = checkout;
  const sandbox: JsonObject = isObject(settings) ? settings : {};
  const userRoots: unknown[] = Array.isArray(sandbox.writable_roots) ? sandbox.writable_roots : [];
  const temporaryRoots = [!sandbox.exclude_slash_tmp && "/tmp", !sandbox.exclude_tmpdir_env_var && process.env.TMPDIR];
  const allRoots = realPathsOf([...userRoots, ...temporaryRoots, ...folders]);
  const isCovered = (folder: string): boolean => allRoots.some((root) => root !== folder && isWithin(folder, root));
  // The first folder is the one that holds new worktrees. It is never removed, so it may lie inside another root.
  const worktreeRoots = folders.filter((folder) => folder === folders[0] || !isCovered(folder));
  // A root that is a worktree's top makes that worktree's git directory read-only, unless it is listed too.
  const givenRoots = [checkout.root, ...worktreeRoots, ...realPathsOf(userRoots)];
  const rootWorktrees = linkedWorktrees(commonDirectory).filter(({ root }) => givenRoots.includes(root));
  const gitFolders = [
    ...foldersForWorktrees(commonDirectory),
    ...rootWorktrees.map(({ gitDirectory }) => gitDirectory),
  ];
  ifWritable(() => {
    for (const folder of gitFolders)
      listedGitFolders.write(`${hashedName(commonDirectory)}-${hashedName(folder)}`, folder);
  });
  return [...userRoots, ...worktreeRoots, ...gitFolders];
}

function realPathsOf(roots: unknown[]): string[] {
  return roots.flatMap((root) => (typeof root === "string" && realPath(root)) || []);
}

/** Recreates the listed `.git` folders that are gone. Git takes an empty one for no worktree, and prunes it. */
export async function restoreRoots(root: string): Promise<void> {
  const names = listedGitFolders.names();
  const common = names.length > 0 ? findTrustedCheckout(root)?.commonDirectory : undefined;
  if (common === undefined) return;
  const prefix = hashedName(common);
  for (const name of names) {
    const folder = name.startsWith(prefix) ? listedGitFolders.read(name) : null;
    if (folder === null || stat(folder) !== null) continue;
    // The hook runs outside the sandbox, which could have left a link on the way.
    if (isWithin(folder, common) && resolveLinks(dirname(folder)) === dirname(folder)) makeDirectory(folder);
  }
}
