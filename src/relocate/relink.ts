import { dirname } from "node:path";
import { markedEntry } from "../checkout/renamed.ts";
import { configOrDefaults } from "../session/config.ts";
import { listSessions } from "../session/lifecycle.ts";
import { hashedName, statePath } from "../session/store/locations.ts";
import { writeAtomically } from "../system/atomic.ts";
import { CdshError, EXIT, errorMessage } from "../system/errors.ts";
import { readText, removeFile, stat } from "../system/files.ts";
import { fileId, realPath, realPathOrGiven } from "../system/native-files.ts";
import { printable } from "../system/text.ts";
import { timelines } from "../undo/timeline/log.ts";
import { renameInStore } from "../undo/upkeep/rename.ts";
import { applyEdits } from "./edits.ts";
import { tryRelocation } from "./engine.ts";
import { type Journal, removeJournal, withRelocationLock } from "./journal.ts";
import { prepareRelocation, type RelocationTask } from "./plan.ts";
import { applyProjectData, gitRepairs } from "./project-data.ts";
import { hasOldPaths, renamedPath, renamePaths } from "./records.ts";
import type { OnProgress } from "./stage.ts";
import { inBatch, type ProjectData, type Rename, STORAGES, storageOf } from "./storage.ts";

// `cdsh relink`: after a folder was renamed, brings along all that hosts, git and cdsh have filed under its old name.

/** The id that asks `Storage.inUse` about a whole project, and not one conversation. */
const WHOLE_PROJECT = "";

export interface RelinkPlan {
  rename: Rename;
  /** `cdsh undo` has recorded changes under the old name. */
  hasChanges: boolean;
  /** The conversations and sessions that can be relocated. */
  tasks: RelocationTask[];
  /** What git and the hosts keep by project. The host is null for git. */
  projectData: (ProjectData & { host: string | null })[];
  /** Sessions with a workspace elsewhere, but a directory or a guard in the folder. */
  otherSessions: string[];
  /** A message for each thing that cannot be read or relinked. */
  faults: string[];
}

export interface RelinkReport {
  onProgress: OnProgress;
  onRelocated(task: RelocationTask): void;
  onRemark(line: string): void;
  onFault(line: string): void;
}

/** Finds everything that is filed in or below a renamed folder, and changes nothing. */
export function planRelink(from: string, to: string, onlyHost?: string): Promise<RelinkPlan> {
  return inBatch(async () => {
    const rename: Rename = { from, to, isGone: isGone(from, to), projects: [from] };
    const hasChanges = !onlyHost && rename.isGone && timelines().some(({ root }) => renamedPath(root, rename) !== root);
    const plan: RelinkPlan = { rename, hasChanges, tasks: [], projectData: [], otherSessions: [], faults: [] };
    const hosts = onlyHost ? [onlyHost] : Object.keys(STORAGES);
    await addRunnableTasks(plan, await findTasks(plan, hosts, onlyHost));
    if (!onlyHost)
      await collectFault(plan.faults, "git", () =>
        plan.projectData.push(...gitRepairs(rename).map((each) => ({ ...each, host: null }))),
      );
    for (const host of hosts) {
      await collectFault(plan.faults, host, async () => {
        const found = (await (await storageOf(host))?.projectData?.(rename)) ?? [];
        plan.projectData.push(...found.map((each) => ({ ...each, host })));
      });
    }
    return plan;
  });
}

async function findTasks(
  { rename, otherSessions, faults }: RelinkPlan,
  hosts: string[],
  onlyHost?: string,
): Promise<RelocationTask[]> {
  const found = new Map<string, RelocationTask>();
  const projects = new Set(rename.projects);
  /** Returns false for a workspace outside the renamed folder. */
  const addTask = (id: string, host: string | null, workspace: string): boolean => {
    const target = renamedPath(workspace, rename);
    if (target === workspace) return false;
    projects.add(workspace);
    if (!found.has(id)) found.set(id, { id, host, to: realPathOrGiven(target), requestId: null, renamed: true });
    return true;
  };
  for (const host of hosts) {
    const onUnreadable = (error: unknown): number => faults.push(`${host}: ${errorMessage(error)}`);
    await collectFault(faults, host, async () => {
      const stored = (await (await storageOf(host))?.list(rename.from, onUnreadable)) ?? [];
      for (const { id, workspace } of stored) addTask(id, host, workspace);
    });
  }
  for (const { own } of listSessions((error) => faults.push(errorMessage(error)))) {
    if (onlyHost && own.host !== onlyHost) continue;
    const hasTask = own.aliasOf === null && addTask(own.id, own.host, own.workspace);
    if (hasTask || !rename.isGone) continue;
    await collectFault(faults, printable(own.id), () => {
      if (hasOldPaths(own, rename)) otherSessions.push(own.id);
    });
  }
  rename.projects = [...projects];
  return [...found.values()];
}

/** Adds each task that can run now, and a fault for each other. A subagent gets no task: it moves with its parent. */
async function addRunnableTasks({ tasks, faults }: RelinkPlan, found: RelocationTask[]): Promise<void> {
  const subagents = new Set<string>();
  for (const task of found) {
    if (subagents.has(task.id)) continue;
    await collectFault(faults, `${printable(task.id)} stays`, async () => {
      const { plan, journal } = await prepareRelocation(task);
      if (plan.obstacle) throw new CdshError(plan.obstacle.reason);
      tasks.push(task);
      for (const id of journal?.followers ?? []) subagents.add(id);
    });
  }
}

/** Carries out the plan. A step that fails is reported, and the rest go ahead. Running it again finishes the job. */
export function runRelink(plan: RelinkPlan, report: RelinkReport): Promise<void> {
  const { rename, tasks, projectData } = plan;
  const faults: string[] = [];
  return withRelocationLock(async () => {
    writeAtomically(unfinishedRelinkFile(rename.to), rename.from);
    // Project data comes first: a guard is rebuilt from its repaired worktree, and a second run finds a project only
    // while it still has conversations under the old name.
    for (const data of projectData) {
      await collectFault(faults, `not done: ${data.what}`, async () => {
        const whyInUse = (await storageOf(data.host))?.inUse({ id: WHOLE_PROJECT, ...rename });
        if (whyInUse && (data.edits || data.files)) throw new CdshError(whyInUse);
        applyProjectData(data).forEach(report.onRemark);
      });
    }
    const deferred: Journal[] = [];
    try {
      await inBatch(() => relocateAll(tasks, deferred, faults, report));
    } finally {
      await editLedgers(deferred, faults);
    }
    await renameInSessions(plan, faults);
    if (plan.hasChanges)
      await collectFault(faults, "undo's changes", () =>
        renameInStore(rename, renamedPath, configOrDefaults().undoLimit),
      );
    faults.forEach(report.onFault);
    if (faults.length + plan.faults.length === 0) removeFile(unfinishedRelinkFile(rename.to));
  });
}

async function relocateAll(
  tasks: RelocationTask[],
  deferred: Journal[],
  faults: string[],
  report: RelinkReport,
): Promise<void> {
  for (const [index, task] of tasks.entries()) {
    const onProgress: OnProgress = ({ step, done, total }) =>
      report.onProgress({ step, done: index + done / (total || 1), total: tasks.length });
    await collectFault(faults, `${printable(task.id)} stays`, async () => {
      onProgress({ step: "copying", done: 0, total: 1 });
      const { reason } = await tryRelocation(task, { onProgress, deferred });
      if (reason) throw new CdshError(reason);
      report.onRelocated(task);
    });
  }
}

/** Updates each host's lists of conversations once, for all the relocations that deferred their edits. */
async function editLedgers(deferred: Journal[], faults: string[]): Promise<void> {
  for (const [host, journals] of Map.groupBy(deferred, (journal) => journal.host)) {
    await collectFault(faults, `${host}'s lists are not up to date until this is run again`, async () => {
      const storage = await storageOf(host);
      const whyInUse = journals[0] && storage?.inUse(journals[0]);
      if (whyInUse) throw new CdshError(whyInUse);
      applyEdits(storage?.edits?.(journals) ?? []);
      for (const { id } of journals) removeJournal(id);
    });
  }
}

/** Renames the paths in sessions, including those that an interrupted run relocated but left with old histories. */
async function renameInSessions({ rename, otherSessions, tasks }: RelinkPlan, faults: string[]): Promise<void> {
  const plannedIds = new Set([...otherSessions, ...tasks.map(({ id }) => id)]);
  for (const { own } of listSessions()) {
    const isStillAtOldName = own.aliasOf === null && renamedPath(own.workspace, rename) !== own.workspace;
    if (isStillAtOldName) continue;
    const wasRelocated = own.formerWorkspaces.some((path) => renamedPath(path, rename) !== path);
    if (wasRelocated || plannedIds.has(own.id))
      await collectFault(faults, printable(own.id), () => renamePaths(own.id, rename));
  }
}

/** Runs `work`, and adds its error, if any, to `faults`. A cancellation is thrown on. */
async function collectFault(faults: string[], subject: string, work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (error instanceof CdshError && error.exitCode === EXIT.cancelled) throw error;
    faults.push(`${subject}: ${errorMessage(error)}`);
  }
}

/** The file that holds the old name until a relink finishes, since no session record may show that name any more. */
export function unfinishedRelinkFile(to: string): string {
  return `${statePath("journals")}/relink-${hashedName(to)}`;
}

/** Whether the old folder no longer exists, or only as a link to the new name. */
function isGone(oldPath: string, newPath: string): boolean {
  return stat(oldPath) === null || realPath(oldPath) === newPath;
}

/**
 * The names that this folder has had, going by the inodes that sessions recorded in it. A copy has other inodes, and so
 * no old name.
 */
export function oldNamesOf(folder: string): string[] {
  const fileIdByPath = new Map<string, string>();
  for (const { own } of listSessions()) {
    if (own.workspaceIdentity) fileIdByPath.set(own.workspace, own.workspaceIdentity);
    if (own.override?.checkout) fileIdByPath.set(markedEntry(own.override.checkout), own.override.checkout.identity);
  }
  const names = [readText(unfinishedRelinkFile(folder))];
  // An ancestor of a recorded path is an old name if the rest of that path leads from `folder` to the recorded inode.
  for (const [path, identity] of fileIdByPath) {
    for (let ancestor = path; ancestor !== "/"; ancestor = dirname(ancestor)) {
      if (ancestor !== folder && fileId(folder + path.slice(ancestor.length)) === identity) names.push(ancestor);
    }
  }
  // A path that still leads to this folder, through a mount, is not an old name. One that another folder now has is.
  const isOldName = (name: string): boolean => isGone(name, folder) || fileId(name) !== fileId(folder);
  return [...new Set(names)]
    .filter((name) => name !== null)
    .filter(isOldName)
    .sort();
}
