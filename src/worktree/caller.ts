import { findCheckout, trustedCheckoutAt } from "../checkout/checkout.ts";
import { type ListedCheckout, listCheckouts } from "../checkout/listing.ts";
import { findRepository } from "../checkout/repository.ts";
import { type DirtyFile, dirtyFiles, withFilters } from "../checkout/status.ts";
import { liveIn } from "../session/activity/presence.ts";
import type { Config } from "../session/config.ts";
import type { SessionRecord } from "../session/store/record.ts";
import type { Session } from "../session/types.ts";
import { CdshError } from "../system/errors.ts";
import { type Lock, lockFolder } from "../system/lock.ts";
import { realPathOrGiven } from "../system/native-files.ts";
import { absolutePath } from "../system/paths.ts";
import { printable, suggestedWord } from "../system/text.ts";
import { canWrite } from "./write-probes.ts";

// The caller of `land` or `remove`: which worktree it names, and whether it may change that one now.

const LOCK_WAIT_MS = 500;

/** Who asks, and from where. */
export interface WorktreeCaller {
  directory: string;
  /** The session to move out of the worktree when that is removed. */
  session: Session | null;
  byAgent: boolean;
  config: Config;
}

export function repositoryCheckouts({
  directory,
  session,
}: Pick<WorktreeCaller, "directory" | "session">): ListedCheckout[] {
  const repository = findRepository(directory);
  if (repository === null) throw new CdshError(`${printable(directory)} is not in a git checkout.\nGo to one first.`);
  const callerCheckout = repository.isBare ? null : repository;
  const workspaceCheckout = session && findCheckout(session.record.workspace);
  const known = [callerCheckout, workspaceCheckout].filter((each) => each !== null);
  return listCheckouts(repository.commonDirectory, known);
}

/** Finds a checkout by its branch or its folder. With no name, finds the one that the caller is in. */
export function checkoutNamed(
  caller: Pick<WorktreeCaller, "directory" | "session">,
  name: string | undefined,
): ListedCheckout {
  const { directory } = caller;
  const checkouts = repositoryCheckouts(caller);
  const path = name === undefined ? findCheckout(directory)?.root : absolutePath(name, () => directory);
  const found =
    checkouts.find(({ branch }) => branch === name) ??
    checkouts.find(({ root }) => name !== "" && path !== undefined && root === realPathOrGiven(path));
  if (found) return found;
  const cause = name === undefined ? "name a branch" : `no worktree has the branch or the folder "${printable(name)}"`;
  throw new CdshError(`${cause}.\nSee \`cdsh worktree list\`.`);
}

/** How a message or a suggested command names the worktree. */
export function worktreeName({ branch, root }: ListedCheckout): string {
  return suggestedWord(branch ?? root);
}

/** Whether the folder is there, and is still this checkout. */
export function folderExists({ root, gitDirectory }: ListedCheckout): boolean {
  return trustedCheckoutAt(root)?.gitDirectory === gitDirectory;
}

/** The uncommitted files with their states. Unlike `uncommittedNames`, it leaves out submodules. */
export function dirtyFilesIn(checkout: ListedCheckout): Promise<DirtyFile[]> {
  return dirtyFiles(withFilters(checkout), { ignoreSubmodules: "all" });
}

/** The names of the uncommitted files, as bytes. A submodule with any change in it counts. */
export async function uncommittedNames(checkout: ListedCheckout): Promise<string[]> {
  return (await dirtyFiles(withFilters(checkout), { ignoreSubmodules: "none" })).map(({ path }) => path);
}

/** The other live sessions in the checkout, even the caller's parent or subagent, which would lose its folder too. */
export function otherSessionsIn({ root }: ListedCheckout, { session }: WorktreeCaller): SessionRecord[] {
  return liveIn(root).filter(({ id }) => id !== session?.record.id);
}

/** Keeps a second `land` or `remove` away from the worktree. */
export async function lockWorktree(checkout: ListedCheckout): Promise<Lock> {
  const lock = await lockFolder(checkout.gitDirectory, performance.now() + LOCK_WAIT_MS);
  if (lock) return lock;
  throw new CdshError(`another process is landing or removing ${worktreeName(checkout)}.\nWait until it has ended.`);
}

/** Throws unless each folder can be written, so that a sandbox stops the work before its first step, not midway. */
export function requireWritable(folders: string[], { byAgent }: WorktreeCaller): void {
  const unwritable = folders.find((folder) => !canWrite(folder));
  if (unwritable === undefined) return;
  const wayOut = byAgent
    ? "Under a fence, run it as a command of its own. In a sandbox, ask for approval to run it outside, or ask the user to."
    : "Run it as a user who can.";
  throw new CdshError(`this command cannot write ${printable(unwritable)}.\n${wayOut}`);
}
