import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { CdshError } from "../system/errors.ts";
import { linkTarget } from "../system/files.ts";
import { printable } from "../system/text.ts";
import { type Plan, planFile, UNFINISHED } from "./unfinished.ts";

/** Git, undo and backups all leave out a folder with these. */
const MARKS = { ".gitignore": "*\n", "CACHEDIR.TAG": "Signature: 8a477f597d28d172789f06886806bc55\n" };

/** A plan with nothing left in it is removed, with its folder. */
export function savePlan(root: string, plan: Plan): void {
  if (!hasWork(plan) && plan.unrecorded.length === 0) {
    rmSync(planFile(root), { force: true });
    if (!existsSync(`${root}/${UNFINISHED}/adopted`)) rmSync(`${root}/${UNFINISHED}`, { recursive: true, force: true });
    return;
  }
  const temporary = `${workFolder(root)}/plan.new`;
  rmSync(temporary, { force: true });
  writeFileSync(temporary, JSON.stringify(plan), { flag: "wx" });
  renameSync(temporary, planFile(root));
}

/** Whether a command has anything to do. */
export function hasWork(plan: Plan): boolean {
  return (
    lacksFiles(plan) || plan.localFiles || plan.submodules.length > 0 || plan.dependencies || plan.hook || plan.setup
  );
}

export function lacksFiles({ files }: Plan): boolean {
  return files === "all" || files.length > 0;
}

/** Holds the plan, and copies that are not yet whole. */
export function workFolder(root: string): string {
  const folder = `${root}/${UNFINISHED}`;
  if (linkTarget(folder) !== null) throw new CdshError(`${printable(folder)} is a link`);
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries(MARKS))
    if (!existsSync(`${folder}/${name}`)) writeFileSync(`${folder}/${name}`, text, { flag: "wx" });
  return folder;
}
