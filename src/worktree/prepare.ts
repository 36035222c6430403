import { isatty } from "node:tty";
import { type Checkout, trustedCheckoutAt } from "../checkout/checkout.ts";
import { indexFile, isUnfilled } from "../checkout/entries.ts";
import { branchOf } from "../checkout/repository.ts";
import { CdshError, errorMessage } from "../system/errors.ts";
import { stat } from "../system/files.ts";
import { lockFolder } from "../system/folder-lock.ts";
import { writeTo } from "../system/stdio.ts";
import { printable, suggestedWord, toBytes } from "../system/text.ts";
import { copyDependencies, IN_DEPENDENCIES } from "./dependencies.ts";
import { hasCheckoutHook, runCheckoutHook } from "./hooks.ts";
import { copyLocalFiles } from "./local-files.ts";
import { some } from "./names.ts";
import { hasWork, lacksFiles, savePlan } from "./plan.ts";
import { fillSubmodules, submodulesToFill } from "./submodules.ts";
import { indexEntries, recordFiles, writeFilesAsUser, writePlainFiles } from "./tracked-files.ts";
import { type Plan, readPlan, UNFINISHED } from "./unfinished.ts";

// Git registers a worktree first, and the steps here fill it. The plan says which are left, so that another process can
// take over: the next command after the `cd` tool, after a kill, or when a host's time for one call is up.

/** Hosts give a tool call a minute or more. */
const AGENT_TIME_MS = 20_000;

export interface Preparer {
  /** This process is inside whatever sandbox applies, so it may run what the repository configures. */
  mayRunPrograms: boolean;
  /** An agent's call, which its host would end if it took long. */
  byAgent: boolean;
}

/** What to add to a worktree that lacks it. */
export interface Additions {
  source: string | null;
  dependencies: boolean;
}

/** Carries out what is left of the plan, and adds what is asked for. Throws only when tracked files are still absent. */
export async function prepareWorktree(
  worktree: Checkout,
  preparer: Preparer,
  additions?: Additions,
): Promise<string[]> {
  const { root } = worktree;
  const deadline = performance.now() + (preparer.byAgent ? AGENT_TIME_MS : Number.POSITIVE_INFINITY);
  const lock = await lockFolder(root, deadline);
  if (lock === null) {
    const plan = readPlan(root);
    if (plan && lacksFiles(plan)) throw new CdshError("another process is still writing its files");
    return ["another process is still copying dependencies into this worktree"];
  }
  const remarks: string[] = [];
  let runsHook = false;
  try {
    const left = readPlan(root);
    const plan = additions ? withAdditions(worktree, left, additions) : left;
    if (plan === null || !hasWork(plan)) return [];
    writeTrackedFiles(worktree, plan, preparer);
    try {
      if (plan.files !== "all") await addTheRest(worktree, plan, preparer, deadline, remarks);
      plan.hook &&= lacksFiles(plan) || hasCheckoutHook(root);
      runsHook = plan.hook && preparer.mayRunPrograms;
      if (runsHook) plan.hook = false;
      savePlan(root, plan);
    } catch (error) {
      if (lacksFiles(plan)) throw error;
      return [...remarks, `this worktree may lack local files or dependencies: ${errorMessage(error)}`];
    }
    const absent = plan.files === "all" ? "its files" : some([...plan.files, ...plan.submodules.map(toBytes)]);
    if (absent !== "") remarks.push(`absent until the next shell command has git write them: ${absent}`);
  } finally {
    lock.release();
  }
  // Outside the lock, since the hook may call cdsh.
  return runsHook ? [...remarks, ...runCheckoutHook(root)] : remarks;
}

/** The same before a command, which must not run while tracked files are absent. */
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

/** For a process outside the sandbox, after one inside it could not write git's index. */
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

function withAdditions(worktree: Checkout, left: Plan | null, { source, dependencies }: Additions): Plan {
  const isNew = isUnfilled(worktree, UNFINISHED);
  const plan: Plan = {
    ...(left ?? { files: isNew ? "all" : [], unrecorded: [], submodules: [], hook: isNew }),
    source,
    localFiles: true,
    dependencies,
  };
  if (isNew) savePlan(worktree.root, plan);
  return plan;
}

function writeTrackedFiles(worktree: Checkout, plan: Plan, { mayRunPrograms, byAgent }: Preparer): void {
  if (!lacksFiles(plan)) return;
  // After a kill, the index says how far it came. With one, somebody may have worked here, and nothing is overwritten.
  if (stat(indexFile(worktree)) === null) plan.files = "all";
  else if (plan.files === "all") plan.files = [];
  if (mayRunPrograms && lacksFiles(plan)) {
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

async function addTheRest(
  worktree: Checkout,
  plan: Plan,
  preparer: Preparer,
  deadline: number,
  remarks: string[],
): Promise<void> {
  const { root, commonDirectory } = worktree;
  // The plan lies where an agent can write.
  const from = typeof plan.source === "string" ? trustedCheckoutAt(plan.source) : null;
  if (from?.commonDirectory !== commonDirectory || from.root === root) {
    Object.assign(plan, { localFiles: false, submodules: [], dependencies: false });
    return;
  }
  const source = from.root;
  const entries = indexEntries(root);
  const tracked = entries.map(({ name }) => name);
  if (plan.localFiles || plan.submodules.length > 0) plan.submodules = submodulesToFill(source, root, entries);
  if (preparer.mayRunPrograms && plan.submodules.length > 0)
    remarks.push(...fillSubmodules(source, root, plan.submodules.splice(0)));
  // What is copied depends on these.
  if (Array.isArray(plan.files) && plan.files.some((name) => /(^|\/)\.gitignore$|lock|package\.json$/.test(name)))
    return;
  if (plan.localFiles)
    remarks.push(...copyLocalFiles({ source, root, tracked, leftOut: plan.dependencies ? IN_DEPENDENCIES : null }));
  plan.localFiles = false;
  if (!plan.dependencies) return;
  const isShown = !preparer.byAgent && isatty(2);
  const progress = isShown ? (line: string): void => writeTo(2, `\rcdsh: ${line}\x1b[K`) : undefined;
  const copied = await copyDependencies({
    source,
    root,
    tracked,
    deadline,
    progress,
    mayResume: preparer.mayRunPrograms,
    begin: () => savePlan(root, plan),
  });
  if (isShown) writeTo(2, "\r\x1b[K");
  plan.dependencies = !copied.isFinished;
  remarks.push(...copied.remarks);
}
