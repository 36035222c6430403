import { resolve } from "node:path";
import { findCheckout } from "../checkout/checkout.ts";
import { realPath } from "../system/native-files.ts";
import { isWithin } from "../system/paths.ts";
import { type DirectoryContext, isSameRepository } from "./context.ts";
import { GIT_LOCATIONS, hasGitLocations } from "./signs.ts";
import type { Changes } from "./source.ts";

const COMPANIONS = ["GIT_PREFIX", "GIT_IMPLICIT_WORK_TREE", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_SHALLOW_FILE"];

/** Removes the inherited variables that would keep git on another checkout than the command's. */
export function staleGitVariables({ directory, workspace, workspaceCheckout }: DirectoryContext): Changes {
  if (!hasGitLocations()) return {};
  const { GIT_DIR, GIT_WORK_TREE } = process.env;
  const named = (path: string | undefined): string | null => (path ? realPath(resolve(workspace, path)) : null);
  const [gitDirectory, tree] = [named(GIT_DIR), named(GIT_WORK_TREE)];
  const here = findCheckout(directory);
  const without = (names: string[]): Changes =>
    Object.fromEntries(names.filter((name) => name in process.env).map((name) => [name, null]));

  // With GIT_DIR alone, git takes any directory for the top of the checkout.
  if (here !== null && here.root === workspaceCheckout?.root && gitDirectory === here.gitDirectory) {
    const isRight = directory === workspace || (GIT_DIR?.startsWith("/") && GIT_WORK_TREE?.startsWith("/"));
    return isRight || (tree !== null && tree !== here.root) ? {} : without(["GIT_DIR", "GIT_WORK_TREE"]);
  }
  const hasLeft = here ? here.root !== workspaceCheckout?.root : !isWithin(directory, tree ?? workspace);
  // After a relocation the workspace is no longer where the host was started.
  const namesSibling =
    here !== null &&
    ((gitDirectory !== null && isWithin(gitDirectory, here.commonDirectory)) ||
      (tree !== null && tree !== here.root && isSameRepository(findCheckout(tree), here)));
  return hasLeft || namesSibling ? without([...GIT_LOCATIONS, ...COMPANIONS]) : {};
}
