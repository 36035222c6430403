import { findTrustedCheckout, isLinked } from "../../checkout/checkout.ts";
import { dropSpentHeads, linkedWorktrees } from "../../checkout/repository.ts";
import { isUnfinished } from "../../worktree/unfinished.ts";

/** Makes the writes in the git directory that a host's sandbox has denied to the command. */
export async function cleanUpAfterSandbox(directory: string, output: string): Promise<void> {
  const checkout = findTrustedCheckout(directory);
  if (checkout === null) return;
  // The command may have visited another worktree.
  if (output.includes("packed-refs.lock")) linkedWorktrees(checkout.commonDirectory).forEach(dropSpentHeads);
  else if (isLinked(checkout)) dropSpentHeads(checkout);
  if (isUnfinished(checkout)) await (await import("../../worktree/prepare.ts")).recordFinishedFiles(checkout);
}
