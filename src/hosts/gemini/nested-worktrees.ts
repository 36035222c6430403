import type { CallContext } from "../../adapter/contract.ts";
import { findCheckout, isLinked } from "../../checkout/checkout.ts";
import type { JsonObject } from "../../system/json.ts";
import { isWithin, pathBelow } from "../../system/paths.ts";
import { geminiHome } from "./home.ts";

// Gemini CLI hides what the project's git ignores, and so all of a worktree that lies inside the project. read_file
// and grep_search take exceptions from a file, which is read at its start. The tools that list files take none, but
// have a switch.

export const EXCEPTIONS_SIGNATURE = "# Written by `cdsh init gemini`.";
export const EXCEPTIONS = `${EXCEPTIONS_SIGNATURE} A worktree's own ignore files still hold inside it.
!.worktrees/
!.worktrees/*/
!**/.*/worktrees/
!**/.*/worktrees/*/
`;
const EXCEPTED = /(^|\/)(\.worktrees|\.[^/]+\/worktrees)\//;

export const exceptionsFile = (): string => `${geminiHome()}/cdsh-worktrees.ignore`;

/** The setting is joined to the project's path, so it has to climb out of any project first. */
export const exceptionsSetting = (): string => `${"../".repeat(24)}${exceptionsFile().slice(1)}`;

/** Turns off git's ignore rules for a listing inside a nested worktree. */
export function placeSearch({ call, hostDirectory }: CallContext, path: string): JsonObject {
  if (nestedWorktree(path, hostDirectory) === null) return {};
  if (call.tool === "glob") return { respect_git_ignore: false };
  if (call.tool !== "list_directory") return {};
  return {
    file_filtering_options: { ...(call.input.file_filtering_options as JsonObject), respect_git_ignore: false },
  };
}

/** A warning for the notice, when the session is in a nested worktree that `EXCEPTIONS` does not cover. */
export function hiddenWorktreeLines(directory: string, root: string): string[] {
  const worktree = nestedWorktree(directory, root);
  if (worktree === null || EXCEPTED.test(pathBelow(worktree, root))) return [];
  return ["If git ignores this worktree, read_file and grep_search cannot see into it: use cat and grep there."];
}

function nestedWorktree(path: string, root: string): string | null {
  const checkout = isWithin(path, root) ? findCheckout(path) : null;
  return checkout && isLinked(checkout) && !isWithin(root, checkout.root) ? checkout.root : null;
}
