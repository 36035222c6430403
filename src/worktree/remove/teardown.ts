import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { type Checkout, readSmallFile } from "../../checkout/checkout.ts";
import { entriesOf } from "../../checkout/entries.ts";
import { askGit, git } from "../../checkout/git.ts";
import { isUntrusted } from "../../checkout/untrusted.ts";
import { holderOfPorts } from "../../session/activity/ports.ts";
import { CdshError, errorMessage } from "../../system/errors.ts";
import { stat } from "../../system/files.ts";
import { lockFolder } from "../../system/lock.ts";
import { printable } from "../../system/text.ts";
import { copyDependencies } from "../dependencies/copy.ts";
import { trackedFilesIn } from "../dependencies/installs.ts";
import { restoreMissingFiles, withSetupFiles } from "../prepare/setup-files.ts";
import { forgetSetup, orphanedSetups, type SetupRecord, setupOf } from "../prepare/setup-record.ts";
import { readPlan } from "../prepare/unfinished.ts";
import { ProgressLine } from "../progress.ts";
import { projectCommand, runSetupCommand } from "../project-commands.ts";

// `cdsh.teardown` undoes a set-up. With any other local files or port it could drop another checkout's database, so it
// runs with the files and the port that were recorded after the set-up.

/** The text of the lock on a worktree that is made only for a missed teardown. */
const BEING_TORN_DOWN = "cdsh is running its teardown";

export interface Teardown {
  command: string;
  /** Null in a repository that has only a teardown. */
  setup: SetupRecord | null;
  /** Why the teardown is skipped. Null if it runs. */
  skipNote: string | null;
}

export function planTeardown(worktree: Checkout): Teardown | null {
  const command = projectCommand(worktree.commonDirectory, "teardown");
  if (command === undefined || isUntrusted(worktree)) return null;
  const setup = setupOf(worktree);
  if (setup?.hasRun) return { command, setup, skipNote: null };
  const skip = (reason: string): Teardown => ({ command, setup: null, skipNote: `no teardown runs, since ${reason}` });
  if (readPlan(worktree.root)?.setup) return skip("the set-up did not finish there. Anything that it made stays");
  if (projectCommand(worktree.commonDirectory, "setup")) return skip("the set-up has not run there");
  return { command, setup: null, skipNote: null };
}

/** Returns how it failed, or null. */
export async function runTeardown(
  command: string,
  root: string,
  setup: SetupRecord | null,
  session?: string,
): Promise<string | null> {
  if (setup === null) return runSetupCommand(command, root, { session });
  const { port } = setup;
  const holder = holderOfPorts(port) ?? root;
  if (holder !== root) return `its CDSH_PORT, ${port}, has gone to ${printable(holder)}`;
  return withSetupFiles(root, setup, () => runSetupCommand(command, root, { session, port }));
}

/**
 * Runs the missed teardown of an earlier worktree at this path, whose database may have the name that this one's
 * set-up needs. Returns the messages to show.
 */
export async function tearDownPredecessors({ root, commonDirectory }: Checkout): Promise<string[]> {
  const command = projectCommand(commonDirectory, "teardown");
  if (command === undefined) return [];
  const remarks: string[] = [];
  for (const setup of orphanedSetups((each) => each.root === root && each.commonDirectory === commonDirectory)) {
    if (!setup.hasRun) continue;
    const failure = await runTeardown(command, root, setup);
    const subject = "the teardown of an earlier worktree at this path";
    remarks.push(failure === null ? `ran ${subject}` : `${subject} failed (${failure})`);
    if (failure === null) forgetSetup(setup);
  }
  return remarks;
}

/** The worktrees that a host or git has removed, and that can be made again for their teardown. */
export function missedTeardowns(commonDirectory: string): SetupRecord[] {
  if (projectCommand(commonDirectory, "teardown") === undefined) return [];
  return orphanedSetups((each) => each.commonDirectory === commonDirectory).filter(
    (setup) => stat(setup.root) === null || isRemade(setup),
  );
}

/** Returns the messages to show. After a failure it is tried again next time, unless `force` is set. */
export async function runMissedTeardown(setup: SetupRecord, { force }: { force?: boolean }): Promise<string[]> {
  const shownRoot = printable(setup.root);
  mkdirSync(dirname(setup.root), { recursive: true });
  using lock = await lockFolder(dirname(setup.root), 0);
  if (lock === null)
    throw new CdshError(`another process is running a teardown beside ${shownRoot}.\nTry again later.`);
  if (!missedTeardowns(setup.commonDirectory).some(({ id }) => id === setup.id)) return [];
  try {
    const failure = await remakeAndTearDown(setup).catch(errorMessage);
    if (failure !== null && !force)
      throw new CdshError(`the teardown of ${shownRoot} failed (${failure}).\nMend that, or give it up with --force.`);
    forgetSetup(setup);
    return [
      failure === null ? `ran the teardown of ${shownRoot}` : `gave up the teardown of ${shownRoot} (${failure})`,
    ];
  } finally {
    removeRemade(setup);
  }
}

async function remakeAndTearDown(setup: SetupRecord): Promise<string | null> {
  const { root, commonDirectory, source, commit, files } = setup;
  // A process that was killed may have left its remade worktree.
  removeRemade(setup);
  const flags = ["--quiet", "--detach", "--no-checkout", "--lock", "--reason", BEING_TORN_DOWN];
  git(commonDirectory, ["worktree", "add", ...flags, "--", root, commit]);
  restoreMissingFiles(root, setup, Object.keys(files));
  git(root, ["reset", "--hard", "--quiet", "--no-recurse-submodules"], { asUser: true });
  if (source !== null)
    await copyDependencies({
      source,
      root,
      tracked: trackedFilesIn(root),
      deadline: Number.POSITIVE_INFINITY,
      progress: new ProgressLine(true),
      mayResume: false,
      begin() {},
    });
  return runTeardown(projectCommand(commonDirectory, "teardown") ?? "", root, setup);
}

/** Whether the worktree at this path was made only to run a missed teardown. */
function isRemade({ root, commonDirectory }: SetupRecord): boolean {
  const entry = entriesOf(commonDirectory).find((each) => each.root === root);
  return entry !== undefined && readSmallFile(`${entry.gitDirectory}/locked`)?.trim() === BEING_TORN_DOWN;
}

function removeRemade(setup: SetupRecord): void {
  if (isRemade(setup)) askGit(setup.commonDirectory, ["worktree", "remove", "--force", "--force", setup.root]);
}
