import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { CdshError } from "../../system/errors.ts";
import { linkTarget } from "../../system/files.ts";
import { printable } from "../../system/text.ts";
import { type PreparationPlan, planFile, UNFINISHED_FOLDER } from "./unfinished.ts";

// Saves the plan of the steps that an unfinished worktree still needs.

/** Git, undo and backups all leave out a folder with these. */
const EXCLUSION_FILES = { ".gitignore": "*\n", "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n" };

/** A plan with nothing left in it is removed, with its folder. */
export function savePlan(root: string, plan: PreparationPlan): void {
  if (!hasPendingSteps(plan) && plan.unrecorded.length === 0) {
    rmSync(planFile(root), { force: true });
    // The folder stays while it holds one of the `adoptionMarks`.
    if (!existsSync(`${root}/${UNFINISHED_FOLDER}/adopted`))
      rmSync(`${root}/${UNFINISHED_FOLDER}`, { recursive: true, force: true });
    return;
  }
  const temporary = `${ensureWorkFolder(root)}/plan.new`;
  rmSync(temporary, { force: true });
  writeFileSync(temporary, JSON.stringify(plan), { flag: "wx" });
  renameSync(temporary, planFile(root));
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

/** Makes and returns the folder for the plan, and for copies that are not yet whole. */
export function ensureWorkFolder(root: string): string {
  const folder = `${root}/${UNFINISHED_FOLDER}`;
  if (linkTarget(folder) !== null) throw new CdshError(`${printable(folder)} is a link`);
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(EXCLUSION_FILES))
    if (!existsSync(`${folder}/${name}`)) writeFileSync(`${folder}/${name}`, text, { flag: "wx" });
  return folder;
}
