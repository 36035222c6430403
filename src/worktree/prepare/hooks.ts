import { resolve } from "node:path";
import { readSmallFile } from "../../checkout/checkout.ts";
import { git, settingsOf } from "../../checkout/git.ts";
import { errorMessage } from "../../system/errors.ts";
import { isExecutable, namesIn } from "../../system/files.ts";
import { realPathOrGiven } from "../../system/native-files.ts";
import { isWithin } from "../../system/paths.ts";
import { toBytes } from "../../system/text.ts";

const HOOK = "post-checkout";

/** Where git looks for the checkout's hooks. */
function hooksFolder(root: string, variables?: Record<string, string>): string {
  const answer = git(root, ["rev-parse", "--git-path", "hooks"], { asUser: true, variables });
  return resolve(root, answer.replace(/\n$/, ""));
}

/** Where the user's own git looks for hooks, even if a host has switched them off through `GIT_CONFIG_KEY_*`. */
export function usersHooksFolder(root: string): string {
  const folder = hooksFolder(root);
  // An empty `core.hooksPath` resolves to `root`. Both values switch hooks off.
  if (folder !== root && folder !== "/dev/null") return folder;
  const keys = Object.keys(process.env).filter(
    (name) => name.startsWith("GIT_CONFIG_KEY_") && process.env[name]?.toLowerCase() === "core.hookspath",
  );
  return hooksFolder(root, Object.fromEntries(keys.map((name) => [name, "cdsh.unused"])));
}

/**
 * The hooks of the checkout at `root` that lie in `worktree`, or whose text has a path into it. `pre-commit install`,
 * for one, writes the path of its Python there.
 */
export function hooksLeadingInto(worktree: string, root: string): string[] {
  const folder = usersHooksFolder(root);
  const leadsThere = (path: string): boolean =>
    isWithin(realPathOrGiven(path), worktree) || readSmallFile(path)?.includes(`${worktree}/`) === true;
  return namesIn(folder)
    .filter((name) => !name.endsWith(".sample") && isExecutable(`${folder}/${name}`) && leadsThere(`${folder}/${name}`))
    .map(toBytes);
}

export function hasCheckoutHook(root: string): boolean {
  const events = settingsOf(root, "^hook\\..*\\.event$");
  return events.size > 0 || isExecutable(`${hooksFolder(root)}/${HOOK}`);
}

/** Runs `post-checkout` as `git worktree add` does. Returns a message if it fails, and the worktree stays. */
export function runCheckoutHook(root: string): string[] {
  const head = git(root, ["rev-parse", "HEAD"]).trim();
  const hookArguments = ["0".repeat(head.length), head, "1"];
  try {
    git(root, ["hook", "run", "--ignore-missing", HOOK, "--", ...hookArguments], { asUser: true, isShown: true });
    return [];
  } catch (error) {
    return [`its ${HOOK} hook failed (${errorMessage(error)})`];
  }
}
