import { resolve } from "node:path";
import { findCheckout } from "../checkout/checkout.ts";
import { realPath } from "../system/native-files.ts";
import { isWithin } from "../system/paths.ts";
import { type DirectoryContext, isSameRepository } from "./context.ts";
import { GIT_LOCATIONS, hasGitLocations } from "./quick-check.ts";
import type { VariableChanges } from "./source.ts";

// Inherited variables such as GIT_DIR outrank the directory, so git would stay on the checkout where the agent began.

const RELATED_VARIABLES = [
  "GIT_PREFIX",
  "GIT_IMPLICIT_WORK_TREE",
  "GIT_ALTERNATE_OBJECT_DIRECTORIES",
  "GIT_SHALLOW_FILE",
];

/** Removes the inherited variables that would keep git on another checkout than the command's. */
export function staleGitVariables({ directory, workspace, workspaceCheckout }: DirectoryContext): VariableChanges {
  if (!hasGitLocations()) return {};
  const { GIT_DIR, GIT_WORK_TREE } = process.env;
  const realPathOf = (path: string | undefined): string | null => (path ? realPath(resolve(workspace, path)) : null);
  const gitDirectory = realPathOf(GIT_DIR);
  const workTree = realPathOf(GIT_WORK_TREE);
  const checkout = findCheckout(directory);
  const removalOf = (names: string[]): VariableChanges =>
    Object.fromEntries(names.filter((name) => name in process.env).map((name) => [name, null]));

  // With GIT_DIR alone, git takes any directory for the top of the checkout.
  if (checkout !== null && checkout.root === workspaceCheckout?.root && gitDirectory === checkout.gitDirectory) {
    const areStillValid = directory === workspace || (GIT_DIR?.startsWith("/") && GIT_WORK_TREE?.startsWith("/"));
    const namesOtherWorkTree = workTree !== null && workTree !== checkout.root;
    return areStillValid || namesOtherWorkTree ? {} : removalOf(["GIT_DIR", "GIT_WORK_TREE"]);
  }
  const hasLeft = checkout ? checkout.root !== workspaceCheckout?.root : !isWithin(directory, workTree ?? workspace);
  // After a relocation the workspace is no longer where the host was started.
  const pointsIntoSameRepository =
    checkout !== null &&
    ((gitDirectory !== null && isWithin(gitDirectory, checkout.commonDirectory)) ||
      (workTree !== null && workTree !== checkout.root && isSameRepository(findCheckout(workTree), checkout)));
  return hasLeft || pointsIntoSameRepository ? removalOf([...GIT_LOCATIONS, ...RELATED_VARIABLES]) : {};
}
