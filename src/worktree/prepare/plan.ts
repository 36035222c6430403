import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { writeAtomically } from "../../system/atomic.ts";
import { CdshError } from "../../system/errors.ts";
import { linkTarget, namesIn } from "../../system/files.ts";
import { printable } from "../../system/text.ts";
import { type PreparationPlan, planFile, SET_ASIDE_FOLDER, UNFINISHED_FOLDER } from "./unfinished.ts";

// Saves the plan of the steps that an unfinished worktree still needs.

/** Git, undo and backups all leave out a folder with these. */
const EXCLUSION_FILES = { ".gitignore": "*\n", "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n" };

/** A plan with nothing left in it is removed, with its folder. */
export function savePlan(root: string, plan: PreparationPlan): void {
  if (!hasPendingSteps(plan) && plan.unrecorded.length === 0) {
    rmSync(planFile(root), { force: true });
    removeWorkFolder(root);
    return;
  }
  ensureWorkFolder(root);
  writeAtomically(planFile(root), JSON.stringify(plan), { durability: "none" });
}

export function hasPendingSteps(plan: PreparationPlan): boolean {
  return pendingSteps(plan).length > 0;
}

export function pendingSteps(plan: PreparationPlan): string[] {
  const { localFiles, dependencies, hook, setup } = plan;
  const steps = {
    files: lacksFiles(plan),
    submodules: plan.submodules.length > 0,
    localFiles,
    dependencies,
    hook,
    setup,
  };
  return Object.entries(steps)
    .filter(([, isPending]) => isPending)
    .map(([step]) => step);
}

export function lacksFiles({ files }: PreparationPlan): boolean {
  return files === "all" || files.length > 0;
}

/** Removes the folder, unless it holds the plan, one of the `adoptionMarks`, the set-up's report or a user's file. */
export function removeWorkFolder(root: string): void {
  const folder = `${root}/${UNFINISHED_FOLDER}`;
  const isNeeded = (name: string): boolean => ["plan.json", "adopted", "setup.json", SET_ASIDE_FOLDER].includes(name);
  if (!namesIn(folder).some(isNeeded)) rmSync(folder, { recursive: true, force: true });
}

/** Makes and returns the folder for the plan, and for copies that are not yet whole. */
export function ensureWorkFolder(root: string): string {
  const folder = `${root}/${UNFINISHED_FOLDER}`;
  if (linkTarget(folder) !== null) throw new CdshError(`${printable(folder)} is a link`);
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(EXCLUSION_FILES))
    if (!existsSync(`${folder}/${name}`)) writeFileSync(`${folder}/${name}`, text, { flag: "wx" });
  return folder;
}
