import { rmSync } from "node:fs";
import { basename } from "node:path";
import { CdshError } from "../system/errors.ts";
import { namesIn, stat } from "../system/files.ts";
import { fileId } from "../system/native-files.ts";
import { isWithin } from "../system/paths.ts";
import { processTable } from "../system/processes.ts";
import { printable } from "../system/text.ts";
import { DETACHED_MARK } from "./git.ts";

// When cdsh is killed, its git either goes on alone or is killed too and leaves its lock files.

const REFTABLE_LOCK = "reftable/tables.list.lock";
const WAIT_LIMIT_MS = 15_000;
/** Editors lock the index for a moment, with no git process to be seen. */
const SETTLING_MS = 300;

/** Waits for a detached git that a killed cdsh left in these folders. Call it after taking over that cdsh's lock. */
export async function awaitOrphanedGit(folders: string[]): Promise<void> {
  await waitUntilNoProcess(() => processIn(folders, (words) => words.includes(DETACHED_MARK)));
}

/** Removes those of these lock files that no git in the folders can be holding. */
export async function removeStaleLocks(locks: string[], folders: string[]): Promise<void> {
  const found = locks.flatMap((path) => (stat(path) ? { path, identity: fileId(path) } : []));
  const remainingLocks = (): string[] => found.flatMap(({ path, identity }) => (fileId(path) === identity ? path : []));
  if (found.length === 0) return;
  await Bun.sleep(SETTLING_MS);
  await waitUntilNoProcess(() =>
    remainingLocks().length > 0 ? processIn(folders, ([name = ""]) => basename(name) === "git") : undefined,
  );
  for (const path of remainingLocks()) rmSync(path, { force: true });
}

/** The lock files of the index, HEAD and the like. Git treats `packed-refs.new` as one too. */
export function locksIn(gitDirectory: string): string[] {
  const names = namesIn(gitDirectory).filter((name) => name.endsWith(".lock") || name === "packed-refs.new");
  return [...names, REFTABLE_LOCK].map((name) => `${gitDirectory}/${name}`);
}

/** The files that git locks to move a branch. */
export function branchLocks(commonDirectory: string, branch: string): string[] {
  return [`${commonDirectory}/refs/heads/${branch}.lock`, `${commonDirectory}/${REFTABLE_LOCK}`];
}

function processIn(folders: string[], isWanted: (words: string[]) => boolean): number | undefined {
  const runsInFolders = (pid: number): boolean =>
    folders.some((folder) => isWithin(processTable.directoryOf(pid) ?? "", folder));
  return processTable.pids().find((pid) => isWanted(processTable.argumentsOf(pid)) && runsInFolders(pid));
}

async function waitUntilNoProcess(find: () => number | undefined): Promise<void> {
  const deadline = performance.now() + WAIT_LIMIT_MS;
  for (let pid = find(); pid !== undefined; pid = find()) {
    if (performance.now() > deadline)
      throw new CdshError(
        `git is still running in ${printable(processTable.directoryOf(pid) ?? "")} (process ${pid}).\n` +
          "Wait for it or end it, and try again.",
      );
    await Bun.sleep(50);
  }
}
