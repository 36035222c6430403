import { dirname } from "node:path";
import { findTrustedCheckout } from "../../checkout/checkout.ts";
import { realPath } from "../../system/native-files.ts";
import { homeDirectory, isWithin } from "../../system/paths.ts";
import type { Config } from "../config.ts";
import { readGuard } from "../store/guard-record.ts";
import type { SessionRecord } from "../store/record.ts";

// Who may approve a relocation, which is a change of a session's workspace.

/** Why the agent's report that the user agreed is not enough, or null. A relocation moves the host's sandbox too. */
export function whyUserMustApprove(
  { id, workspace }: Pick<SessionRecord, "id" | "workspace">,
  target: string,
  { consent }: Config,
): string | null {
  if (consent === "user") return 'the setting `consent` is "user"';
  if (readGuard(id) !== null) return "the session has a guard";
  if (consent === "agent") return null;
  if (!isInProject(target, workspace)) return "that folder is outside the workspace and its repository";
  // Hosts deny an agent writes to `.git`, since what is written there runs outside the sandbox.
  return /\/\.git(\/|$)/i.test(target) ? "that folder is inside .git" : null;
}

/**
 * Whether `directory` is inside the workspace, or in a checkout of its repository. A checkout that holds the home
 * folder, as one of dotfiles does, does not count.
 */
export function isInProject(directory: string, workspace: string): boolean {
  if (isWithin(directory, workspace)) return true;
  const repository = findTrustedCheckout(workspace)?.commonDirectory;
  const home = realPath(homeDirectory()) ?? homeDirectory();
  let checkout = findTrustedCheckout(directory);
  // Walk up past submodules, and other repositories that lie in a checkout.
  while (checkout && !isWithin(home, checkout.root)) {
    if (checkout.commonDirectory === repository) return true;
    checkout = findTrustedCheckout(dirname(checkout.root));
  }
  return false;
}
