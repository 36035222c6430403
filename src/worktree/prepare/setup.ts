import type { Checkout } from "../../checkout/checkout.ts";
import { checkoutsOf } from "../../checkout/repository.ts";
import { isUntrusted } from "../../checkout/untrusted.ts";
import { portBlockOf, reclaimPinnedPorts } from "../../session/activity/ports.ts";
import { CdshError } from "../../system/errors.ts";
import { lockFolder } from "../../system/lock.ts";
import { printable, quotedCommand } from "../../system/text.ts";
import { abridgedNames } from "../names.ts";
import { projectCommand, runSetupCommand } from "../project-commands.ts";
import { tearDownPredecessors } from "../remove/teardown.ts";
import { savePlan } from "./plan.ts";
import { copyLinkedFiles, putBackSetAsideFiles, restoreMissingFiles } from "./setup-files.ts";
import { recordSetup, setupOf, verifiedSource } from "./setup-record.ts";
import { readPlan } from "./unfinished.ts";

// The step of a worktree's preparation that runs `cdsh.setup`.

/** The set-up failed or is still running. Unlike other errors, this leaves a new worktree in place. */
export class SetupFailure extends CdshError {}

/** The command `cdsh.setup`, unless it has run in the worktree. */
export function dueSetup(worktree: Checkout): string | undefined {
  const command = projectCommand(worktree.commonDirectory, "setup");
  return command === undefined || setupOf(worktree)?.hasRun ? undefined : command;
}

/** A worktree with a teardown but no set-up needs a record too, in case it is removed without that teardown. */
export function hasOnlyTeardown(worktree: Checkout): boolean {
  const hasTeardown = !isUntrusted(worktree) && projectCommand(worktree.commonDirectory, "teardown") !== undefined;
  return hasTeardown && !setupOf(worktree)?.hasRun;
}

/**
 * Runs `cdsh.setup`. It stays in the plan until it has succeeded: without it, the copied `.env` may name the main
 * checkout's database.
 */
export async function runSetup(worktree: Checkout, deadline: number): Promise<string[]> {
  const { root, commonDirectory } = worktree;
  const lock = await lockFolder(root, deadline);
  if (lock === null) throw new SetupFailure("another process is still setting it up");
  try {
    const plan = readPlan(root);
    const command = projectCommand(commonDirectory, "setup");
    if (!plan?.setup || command === undefined) return [];
    // A worktree that was moved away from this path must take its ports along first.
    reclaimPinnedPorts(checkoutsOf(commonDirectory));
    const remarks = await tearDownPredecessors(worktree);
    const source = verifiedSource(worktree, plan.source);
    copyLinkedFiles(root, source);
    const failure = await runSetupCommand(command, root);
    if (failure !== null)
      throw new SetupFailure(
        `the set-up ${quotedCommand(command)} failed in ${printable(root)} (${failure}).\n` +
          "The worktree stays, and the set-up is tried again before a command runs there. `git config cdsh.setup` holds it.\n" +
          `No teardown follows a set-up that failed or was killed, so first remove what one left for CDSH_PORT=${portBlockOf(root)}`,
      );
    recordSetup(worktree, source, true);
    savePlan(root, { ...plan, setup: false });
    return [...remarks, `ran the set-up ${quotedCommand(command)}`];
  } finally {
    lock.release();
  }
}

export function restoreSetupFiles(worktree: Checkout): string[] {
  const record = setupOf(worktree);
  if (record === null) return [];
  putBackSetAsideFiles(worktree.root);
  const names = restoreMissingFiles(worktree.root, record, record.changed);
  return names.length > 0 ? [`restored as the set-up left them: ${abridgedNames(names)}`] : [];
}
