import { changedPaths } from "../../checkout/files.ts";
import { CdshError } from "../../system/errors.ts";
import { printable, quotedCommand } from "../../system/text.ts";
import { type StaleInstall, staleInstalls } from "../dependencies/installs.ts";
import { type CommandOptions, runInWorktree } from "../project-commands.ts";
import type { Landing } from "./plan.ts";
import { rebaseCommand } from "./rebase.ts";

/**
 * Runs the check on the rebased commit `result`, and returns warnings. Throws if it fails, or if the rebase has brought
 * other packages than it ran with. Any other mismatch is only a warning, since it may be meant, as with a linked package.
 */
export async function runCheck(landing: Landing, result: string, options: CommandOptions): Promise<string[]> {
  const { checkout, check, work } = landing;
  const { root } = checkout;
  if (check === undefined) return [];
  const failure = await runInWorktree(check, root, options);
  const changedByRebase = changedPaths(root, work.tip, result);
  // The installs are compared after the check, which may itself install.
  const stale = staleInstalls(root, (lock) => changedByRebase.includes(lock));
  const staleByRebase = stale.filter(({ lock }) => changedByRebase.includes(lock));
  if (failure === null && !staleByRebase.some(({ isCertain }) => isCertain))
    return stale.map(({ problem }) => `the check passed, but ${problem}`);

  const subject = `the check ${quotedCommand(check)}`;
  if (stale.length === 0)
    throw new CdshError(`${subject} failed (${failure}).\nMend that in ${printable(root)}, commit, and land again.`);
  const problems = stale.map(({ problem }) => problem).join(", and ");
  // Once the branch is back as it was, so is its lock file.
  const rebaseFirst = staleByRebase.length > 0 ? `\`${rebaseCommand(landing)}\`, then ` : "";
  const wayOut = `Run ${rebaseFirst}${installCommands(stale)} in ${printable(root)}, and land again.`;
  throw new CdshError(
    failure === null
      ? `${subject} passed, but with the packages from before the rebase: ${problems}.\n${wayOut}`
      : `${subject} failed (${failure}).\nThe cause may be that ${problems}. ${wayOut}`,
  );
}

function installCommands(stale: StaleInstall[]): string {
  return stale.map(({ command }) => `\`${command}\``).join(" and ");
}
