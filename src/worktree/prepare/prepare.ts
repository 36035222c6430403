import { isatty } from "node:tty";
import type { Checkout } from "../../checkout/checkout.ts";
import { indexFile, isUnfilled } from "../../checkout/entries.ts";
import { branchLocks, locksIn, removeStaleLocks } from "../../checkout/killed-git.ts";
import { branchOf, checkoutsOf } from "../../checkout/repository.ts";
import { isUntrusted } from "../../checkout/untrusted.ts";
import { debug } from "../../system/debug.ts";
import { attempt, CdshError, errorMessage } from "../../system/errors.ts";
import { stat } from "../../system/files.ts";
import { lockFolder } from "../../system/lock.ts";
import { printable, quotedCommand, suggestedWord, toBytes } from "../../system/text.ts";
import { markUntrusted } from "../create/trust.ts";
import { copyDependencies } from "../dependencies/copy.ts";
import { describeStaleInstalls, IN_DEPENDENCIES } from "../dependencies/installs.ts";
import { abridgedNames } from "../names.ts";
import { ProgressLine } from "../progress.ts";
import { isInsideSetupCommand } from "../project-commands.ts";
import { adopt } from "./adoption.ts";
import { hasCheckoutHook, runCheckoutHook } from "./hooks.ts";
import { copyLocalFiles, describeSourcePaths } from "./local-files.ts";
import { hasPendingSteps, lacksFiles, pendingSteps, savePlan } from "./plan.ts";
import { dueSetup, hasOnlyTeardown, restoreSetupFiles, runSetup, SetupFailure } from "./setup.ts";
import { recordSetup, saveSetupReport, verifiedSource } from "./setup-record.ts";
import { fillSubmodules, submodulesToFill } from "./submodules.ts";
import { fetchTrackedFiles, indexEntries, recordFiles, writeFilesAsUser, writePlainFiles } from "./tracked-files.ts";
import { EMPTY_PLAN, type PreparationPlan, readPlan, UNFINISHED_FOLDER } from "./unfinished.ts";

// Git registers a worktree first, and the steps here fill it. The plan says which are left, so that another process can
// take over: the next command after the `cd` tool, after a kill, or when a host's time for one call is up.

/** Hosts give a tool call a minute or more. */
const AGENT_TIME_MS = 20_000;

export interface PreparationRights {
  /** Whether this process is inside whatever sandbox applies, so that it may run what the repository configures. */
  mayRunPrograms: boolean;
  /** An agent's call, which its host would end if it took long. */
  byAgent: boolean;
}

/** What to add to a worktree that lacks it. */
export interface Additions {
  source: string | null;
  dependencies: boolean;
}

/** Carries out the rest of the plan, and `additions`. Throws if tracked files stay absent, or the set-up fails. */
export async function prepareWorktree(
  worktree: Checkout,
  rights: PreparationRights,
  additions?: Additions,
): Promise<string[]> {
  const { root, commonDirectory } = worktree;
  if (isInsideSetupCommand(root)) return [];
  const deadline = performance.now() + (rights.byAgent ? AGENT_TIME_MS : Number.POSITIVE_INFINITY);
  const lock = await lockFolder(root, deadline);
  if (lock === null) {
    const plan = readPlan(root);
    if (plan && lacksFiles(plan)) throw new CdshError("another process is still writing its files");
    if (plan?.setup) throw new SetupFailure("another process is still setting it up");
    return ["another process is still copying dependencies into this worktree"];
  }
  const remarks: string[] = [];
  const progress = new ProgressLine(rights.byAgent);
  let runsHook = false;
  let runsSetup = false;
  /** The checkout that the local files came from. It is set once no step is left that may change them. */
  let source: string | null = null;
  try {
    remarks.push(...adopt(worktree));
    const savedPlan = readPlan(root);
    const plan = additions ? withAdditions(worktree, savedPlan, additions) : savedPlan;
    if (plan === null || !hasPendingSteps(plan)) return remarks;
    if (isUntrusted(worktree)) Object.assign(plan, { hook: false, setup: false });
    const setup = plan.setup ? dueSetup(worktree) : undefined;
    plan.setup = setup !== undefined;
    debug?.("worktree", `${root} needs ${pendingSteps(plan).join(", ")}`);
    // An earlier process has begun to write the tracked files, and its git may have been killed.
    if (savedPlan && lacksFiles(savedPlan)) {
      const locks = [...locksIn(worktree.gitDirectory), ...branchLocks(commonDirectory, branchOf(worktree) ?? "")];
      await removeStaleLocks(locks, [commonDirectory, ...checkoutsOf(commonDirectory)]);
    }
    writeTrackedFiles(worktree, plan, rights, progress);
    try {
      const mayChangeLocalFiles = plan.localFiles || plan.setup;
      if (plan.files !== "all") await addFromSource(worktree, plan, { ...rights, deadline, progress }, remarks);
      plan.hook &&= lacksFiles(plan) || hasCheckoutHook(root);
      runsHook = plan.hook && rights.mayRunPrograms;
      if (runsHook) plan.hook = false;
      runsSetup = plan.setup && rights.mayRunPrograms && !plan.dependencies;
      const isSetupDeferred = plan.setup && !runsSetup;
      if (mayChangeLocalFiles && !plan.localFiles && !isSetupDeferred) source = verifiedSource(worktree, plan.source);
      if (setup && !runsSetup) remarks.push(`a later shell command first runs the set-up ${quotedCommand(setup)}`);
      savePlan(root, plan);
    } catch (error) {
      if (lacksFiles(plan)) throw error;
      return [...remarks, `this worktree may lack local files or dependencies: ${errorMessage(error)}`];
    }
    const absent = plan.files === "all" ? "its files" : abridgedNames([...plan.files, ...plan.submodules.map(toBytes)]);
    if (absent !== "") remarks.push(`absent until the next shell command has git write them: ${absent}`);
  } finally {
    progress.clear();
    lock.release();
  }
  // Outside the lock, since the hook may call cdsh.
  if (runsHook) remarks.push(...runCheckoutHook(root));
  if (runsSetup) remarks.push(...(await runSetup(worktree, deadline)));
  if (source === null) return remarks;
  if (!runsSetup && hasOnlyTeardown(worktree)) attempt(() => recordSetup(worktree, source, false));
  return [...remarks, ...describeSourcePaths(source, root)];
}

/** Prepares a worktree before a command, which must not run while tracked files are absent or the set-up is due. */
export async function finishWorktree(worktree: Checkout): Promise<string[]> {
  try {
    const remarks = await prepareWorktree(worktree, { mayRunPrograms: true, byAgent: true });
    const { root } = worktree;
    // A guard may have denied a step, or the dependencies may need more time.
    if (readPlan(root)?.setup && !isUntrusted(worktree) && !isInsideSetupCommand(root) && dueSetup(worktree))
      throw new CdshError(["its set-up has not run yet", ...remarks].join("; "));
    return remarks;
  } catch (error) {
    const again = `cdsh worktree add ${suggestedWord(branchOf(worktree) ?? "BRANCH")}`;
    throw new CdshError(
      `the worktree ${printable(worktree.root)} could not be finished: ${errorMessage(error)}.\n` +
        `Mend that and try again, ask the user to run \`${again}\` in a terminal, or cd out of it.`,
    );
  }
}

/** Updates git's index and the set-up's record from outside the sandbox, after a process inside it could not. */
export async function recordFinishedSteps(worktree: Checkout): Promise<void> {
  saveSetupReport(worktree);
  const lock = await lockFolder(worktree.root, 0);
  try {
    const plan = lock && readPlan(worktree.root);
    if (!plan?.unrecorded.length) return;
    recordFiles(worktree, plan.unrecorded);
    savePlan(worktree.root, { ...plan, unrecorded: [] });
  } finally {
    lock?.release();
  }
}

function withAdditions(
  worktree: Checkout,
  savedPlan: PreparationPlan | null,
  { source, dependencies }: Additions,
): PreparationPlan {
  const isNew = isUnfilled(worktree, UNFINISHED_FOLDER);
  const plan: PreparationPlan = {
    ...(savedPlan ?? { ...EMPTY_PLAN, files: isNew ? "all" : [], hook: isNew }),
    source,
    localFiles: true,
    dependencies,
    setup: true,
  };
  if (isNew) savePlan(worktree.root, plan);
  return plan;
}

function writeTrackedFiles(
  worktree: Checkout,
  plan: PreparationPlan,
  { mayRunPrograms, byAgent }: PreparationRights,
  progress: ProgressLine,
): void {
  if (!lacksFiles(plan)) return;
  // With no index, every file is still to be written. With one, somebody may have worked here: nothing is overwritten.
  if (stat(indexFile(worktree)) === null) plan.files = "all";
  else if (plan.files === "all") plan.files = [];
  // On a terminal, git shows its own progress.
  if (lacksFiles(plan) && !isatty(2)) progress.show("checking out its files");
  if (isUntrusted(worktree) && plan.files === "all") {
    if (mayRunPrograms) fetchTrackedFiles(worktree);
    writePlainFiles(worktree, (waiting) => {
      markUntrusted(worktree, waiting);
      plan.files = [];
    });
  } else if (mayRunPrograms && lacksFiles(plan) && !isUntrusted(worktree)) {
    plan.unrecorded = writeFilesAsUser(worktree, plan.files, !byAgent && isatty(2));
    plan.files = [];
  } else if (plan.files === "all") {
    writePlainFiles(worktree, (waiting) => {
      plan.files = waiting;
      if (waiting.length > 0) savePlan(worktree.root, plan);
    });
  }
  savePlan(worktree.root, plan);
}

async function addFromSource(
  worktree: Checkout,
  plan: PreparationPlan,
  { mayRunPrograms, deadline, progress }: PreparationRights & { deadline: number; progress: ProgressLine },
  remarks: string[],
): Promise<void> {
  const { root } = worktree;
  const source = verifiedSource(worktree, plan.source);
  if (source === null) {
    Object.assign(plan, { localFiles: false, submodules: [], dependencies: false });
    return;
  }
  const entries = indexEntries(root);
  const tracked = entries.map(({ name }) => name);
  if (plan.localFiles || plan.submodules.length > 0) plan.submodules = submodulesToFill(source, root, entries);
  if (mayRunPrograms && plan.submodules.length > 0)
    remarks.push(...fillSubmodules(source, root, plan.submodules.splice(0)));
  // Copying waits while an ignore file, a lock file or a manifest is absent, since they decide what is copied.
  const decidesCopy = (name: string): boolean => /(^|\/)\.gitignore$|lock|package\.json$/.test(name);
  if (Array.isArray(plan.files) && plan.files.some(decidesCopy)) return;
  if (plan.localFiles && !isUntrusted(worktree))
    remarks.push(
      ...restoreSetupFiles(worktree),
      ...(await copyLocalFiles({ source, root, tracked, leftOut: plan.dependencies ? IN_DEPENDENCIES : null })),
    );
  plan.localFiles = false;
  if (!plan.dependencies) return;
  const copied = await copyDependencies({
    source,
    root,
    tracked,
    deadline,
    progress,
    mayResume: mayRunPrograms,
    begin: () => savePlan(root, plan),
  });
  plan.dependencies = !copied.isFinished;
  // Only an install that has just been copied was made for the lock file in `source`.
  remarks.push(...copied.remarks, ...describeStaleInstalls(root, copied.hasCopied ? source : null, tracked));
}
