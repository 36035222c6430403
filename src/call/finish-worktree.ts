import { findTrustedCheckout } from "../checkout/checkout.ts";
import { guardInForce } from "../guard/fence.ts";
import { loadConfig } from "../session/config.ts";
import { findSession } from "../session/session.ts";
import { ENTRIES } from "../system/entries.ts";
import { CdshError, errorMessage } from "../system/errors.ts";
import { spawnSync } from "../system/spawn.ts";
import { print } from "../system/stdio.ts";
import { hasSetupReport } from "../worktree/prepare/unfinished.ts";
import { launch } from "./launch.ts";

// Finishes preparing a worktree before a command runs in it. That can run the repository's own programs, so it is done
// in a child process, under the command's sandbox and guard.

/** Returns the lines to print. Throws when tracked files are still absent, or the set-up has not run. */
export async function finishBeforeCommand(root: string, session: string): Promise<string[]> {
  const child = spawnSync([process.execPath, ENTRIES.finishWorktree, root, session], { cwd: root, stderr: "inherit" });
  // A guard keeps the child from saving the set-up's record.
  const worktree = hasSetupReport(root) ? findTrustedCheckout(root) : null;
  if (worktree) (await import("../worktree/prepare/setup-record.ts")).saveSetupReport(worktree);
  const output = child.stdout.toString().trim();
  if (child.success) return output === "" ? [] : output.split("\n");
  throw new CdshError(output || "the worktree could not be finished.\nRun the command again.");
}

/** The child's entry. For a session with a guard, the child starts itself again under that guard. */
export async function runFinish([root = "/", id]: string[]): Promise<void> {
  try {
    const session = id === undefined ? null : findSession(id);
    const guard = session && guardInForce(session, loadConfig());
    if (session && guard)
      await launch({ session, guard }, process.execPath, [process.execPath, ENTRIES.finishWorktree, root], {});
    const worktree = findTrustedCheckout(root);
    if (worktree) (await (await import("../worktree/prepare/prepare.ts")).finishWorktree(worktree)).forEach(print);
  } catch (error) {
    print(errorMessage(error));
    process.exit(1);
  }
}
