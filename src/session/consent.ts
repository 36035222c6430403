import { findTrustedCheckout } from "../checkout/checkout.ts";
import { realPath } from "../system/files.ts";
import { dirname, homeDirectory, isWithin } from "../system/paths.ts";
import type { Config } from "./config.ts";
import { readGuard } from "./guard-record.ts";
import type { SessionRecord } from "./record.ts";

/** Whether the agent's report that the user agreed is enough to relocate there. The host's sandbox moves along. */
export function agentMayConfirm(
  { id, workspace }: Pick<SessionRecord, "id" | "workspace">,
  target: string,
  { consent }: Config,
): boolean {
  if (consent === "user" || readGuard(id) !== null) return false;
  // Hosts keep `.git` from an agent, since what is written there runs outside the sandbox.
  return consent === "agent" || (isInProject(target, workspace) && !/\/\.git(\/|$)/i.test(target));
}

/** Inside the workspace, or in a checkout of its repository. A repository of dotfiles does not make the home folder one project. */
export function isInProject(directory: string, workspace: string): boolean {
  if (isWithin(directory, workspace)) return true;
  const repository = findTrustedCheckout(workspace)?.commonDirectory;
  const home = realPath(homeDirectory()) ?? homeDirectory();
  let checkout = findTrustedCheckout(directory);
  // Past submodules, and other repositories that lie in a checkout.
  while (checkout && !isWithin(home, checkout.root)) {
    if (checkout.commonDirectory === repository) return true;
    checkout = findTrustedCheckout(dirname(checkout.root));
  }
  return false;
}
