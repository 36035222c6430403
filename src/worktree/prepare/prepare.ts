import { isatty } from "node:tty";
import { type Checkout, trustedCheckoutAt } from "../../checkout/checkout.ts";
import { indexFile, isUnfilled } from "../../checkout/entries.ts";
import { branchLocks, locksIn, removeStaleLocks } from "../../checkout/killed-git.ts";
import { branchOf, checkoutsOf } from "../../checkout/repository.ts";
import { isUntrusted } from "../../checkout/untrusted.ts";
import { debug } from "../../system/debug.ts";
import { CdshError, errorMessage } from "../../system/errors.ts";
import { stat } from "../../system/files.ts";
import { lockFolder } from "../../system/lock.ts";
import { printable, quotedCommand, suggestedWord, toBytes } from "../../system/text.ts";
import { markUntrusted } from "../create/trust.ts";
import { copyDependencies } from "../dependencies/copy.ts";
import { describeStaleInstalls, IN_DEPENDENCIES } from "../dependencies/installs.ts";
import { abridgedNames } from "../names.ts";
import { ProgressLine } from "../progress.ts";
import { projectCommand, runInWorktree } from "../project-commands.ts";
import { saveForTeardown } from "../remove/missed-teardowns.ts";
import { adopt } from "./adoption.ts";
import { hasCheckoutHook, runCheckoutHook } from "./hooks.ts";
import { copyLocalFiles, describeSourcePaths } from "./local-files.ts";
import { hasPendingSteps, lacksFiles, pendingSteps, savePlan } from "./plan.ts";
import { fillSubmodules, submodulesToFill } from "./submodules.ts";
import { fetchTrackedFiles, indexEntries, recordFiles, writeFilesAsUser, writePlainFiles } from "./tracked-files.ts";
import { EMPTY_PLAN, type PreparationPlan, readPlan, UNFINISHED_FOLDER } from "./unfinished.ts";

// Git registers a worktree first, and the steps here fill it. The plan says which are left, so that another process can
// take over: the next command after the `cd` tool, after a kill, or when a host's time for one call is up.

/** Hosts give a tool call a minute or more. */
const AGENT_TIME_MS = 20_000;

/** `cdsh.setup` gets this variable, so that a cdsh which it calls does not wait for it. */
const SETUP_VARIABLE = "CDSH_SETUP";

/** The worktree stays, and its set-up is tried again. */
export class SetupFailure extends CdshError {}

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
  preparer: PreparationRights,
  additions?: Additions,
): Promise<string[]> {
  const { root, commonDirectory } = worktree;
  if (process.env[SETUP_VARIABLE] === root) return [];
  const deadline = performance.now() + (preparer.byAgent ? AGENT_TIME_MS : Number.POSITIVE_INFINITY);
  const lock = await lockFolder(root, deadline);
  if (lock === null) {
    const plan = readPlan(root);
    if (plan && lacksFiles(plan)) throw new CdshError("another process is still writing its files");
    if (plan?.setup) throw new SetupFailure("another process is still setting it up");
    return ["another process is still copying dependencies into this worktree"];
  }
  const remarks: string[] = [];
  const progress = new ProgressLine(preparer.byAgent);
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
    debug?.("worktree", `${root} needs ${pendingSteps(plan).join(", ")}`);
    // An earlier process has begun to write the tracked files, and its git may have been killed.
    if (savedPlan && lacksFiles(savedPlan)) {
      const locks = [...locksIn(worktree.gitDirectory), ...branchLocks(commonDirectory, branchOf(worktree) ?? "")];
      await removeStaleLocks(locks, [commonDirectory, ...checkoutsOf(commonDirectory)]);
    }
    writeTrackedFiles(worktree, plan, preparer, progress);
    try {
      const hadLocalWork = plan.localFiles || plan.setup;
      if (plan.files !== "all") await addFromSource(worktree, plan, { ...preparer, deadline, progress }, remarks);
      plan.hook &&= lacksFiles(plan) || hasCheckoutHook(root);
      runsHook = plan.hook && preparer.mayRunPrograms;
      if (runsHook) plan.hook = false;
      const setup = plan.setup ? projectCommand(commonDirectory, "setup") : undefined;
      plan.setup = setup !== undefined;
      runsSetup = plan.setup && preparer.mayRunPrograms && !plan.dependencies;
      const isSetupDeferred = plan.setup && !runsSetup;
      if (hadLocalWork && !plan.localFiles && !isSetupDeferred) source = verifiedSource(worktree, plan);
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
  if (!isUntrusted(worktree)) saveForTeardown(worktree, source);
  return [...remarks, ...describeSourcePaths(source, root)];
}

/**
 * Runs `cdsh.setup`. It stays in the plan until it has succeeded: without it, the copied `.env` may name the main
 * checkout's database.
 */
async function runSetup({ root, commonDirectory }: Checkout, deadline: number): Promise<string[]> {
  const lock = await lockFolder(root, deadline);
  if (lock === null) throw new SetupFailure("another process is still setting it up");
  try {
    const plan = readPlan(root);
    const command = projectCommand(commonDirectory, "setup");
    if (!plan?.setup || command === undefined) return [];
    const failure = await runInWorktree(command, root, { variables: { [SETUP_VARIABLE]: root } });
    if (failure !== null)
      throw new SetupFailure(
        `the set-up ${quotedCommand(command)} failed in ${printable(root)} (${failure}).\n` +
          "The worktree stays, and the set-up is tried again before a command runs there. `git config cdsh.setup` holds it",
      );
    savePlan(root, { ...plan, setup: false });
    return [`ran the set-up ${quotedCommand(command)}`];
  } finally {
    lock.release();
  }
}

/** Prepares a worktree before a command, which must not run while tracked files are absent. */
export async function finishWorktree(worktree: Checkout): Promise<string[]> {
  try {
    return await prepareWorktree(worktree, { mayRunPrograms: true, byAgent: true });
  } catch (error) {
    const again = `cdsh worktree add ${suggestedWord(branchOf(worktree) ?? "BRANCH")}`;
    throw new CdshError(
      `the worktree ${printable(worktree.root)} could not be finished: ${errorMessage(error)}.\n` +
        `Mend that and try again, ask the user to run \`${again}\` in a terminal, or cd out of it.`,
    );
  }
}

/** Updates git's index from outside the sandbox, after a process inside it could not. */
export async function recordFinishedFiles(worktree: Checkout): Promise<void> {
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
    ...(savedPlan ?? { ...EMPTY_PLAN, files: isNew ? "all" : [], hook: isNew, setup: isNew }),
    source,
    localFiles: true,
    dependencies,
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

/** The plan's source, if it is another checkout of this repository. It is checked since an agent can write the plan. */
function verifiedSource({ root, commonDirectory }: Checkout, { source }: PreparationPlan): string | null {
  const from = typeof source === "string" ? trustedCheckoutAt(source) : null;
  return from?.commonDirectory === commonDirectory && from.root !== root ? from.root : null;
}

async function addFromSource(
  worktree: Checkout,
  plan: PreparationPlan,
  { mayRunPrograms, deadline, progress }: PreparationRights & { deadline: number; progress: ProgressLine },
  remarks: string[],
): Promise<void> {
  const { root } = worktree;
  const source = verifiedSource(worktree, plan);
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
  if (Array.isArray(plan.files) && plan.files.some((name) => /(^|\/)\.gitignore$|lock|package\.json$/.test(name)))
    return;
  if (plan.localFiles && !isUntrusted(worktree))
    remarks.push(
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
