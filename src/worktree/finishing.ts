import { mkdtempSync, rmdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { findCheckout, trustedCheckoutAt } from "../checkout/checkout.ts";
import { findRepository } from "../checkout/entries.ts";
import type { Git } from "../checkout/filterless.ts";
import { git, items } from "../checkout/git.ts";
import { type Listed, listCheckouts } from "../checkout/listing.ts";
import { assumingNothing } from "../checkout/status.ts";
import type { Config } from "../session/config.ts";
import { isSubagent, liveIn } from "../session/presence.ts";
import { hasAdapter, type SessionRecord } from "../session/record.ts";
import type { Session } from "../session/session.ts";
import { isMidTurn } from "../session/turn.ts";
import { CdshError, isDenied } from "../system/errors.ts";
import { lockFolder } from "../system/folder-lock.ts";
import type { Lock } from "../system/lock.ts";
import { realPath } from "../system/native-files.ts";
import { absolutePath } from "../system/paths.ts";
import { printable, suggestedWord } from "../system/text.ts";

// What `land` and `remove` have in common.

const LOCK_WAIT_MS = 500;

/** Who asks, and from where. */
export interface Finisher {
  directory: string;
  /** The session that goes along when its worktree does. */
  session: Session | null;
  byAgent: boolean;
  config: Config;
}

export function checkoutsAround({ directory, session }: Pick<Finisher, "directory" | "session">): Listed[] {
  const repository = findRepository(directory);
  if (repository === null) throw new CdshError(`${printable(directory)} is not in a git checkout.\nGo to one first.`);
  const known = [repository.isBare ? null : repository, session && findCheckout(session.record.workspace)];
  return listCheckouts(
    repository.commonDirectory,
    known.filter((each) => each !== null),
  );
}

/** By its branch or its folder. With no name, the one that the caller is in. */
export function checkoutNamed(finisher: Pick<Finisher, "directory" | "session">, name: string | undefined): Listed {
  const { directory } = finisher;
  const checkouts = checkoutsAround(finisher);
  const path = name === undefined ? findCheckout(directory)?.root : absolutePath(name, () => directory);
  const found =
    checkouts.find(({ branch }) => branch === name) ??
    checkouts.find(({ root }) => name !== "" && path !== undefined && root === (realPath(path) ?? path));
  if (found) return found;
  const cause = name === undefined ? "name a branch" : `no worktree has the branch or the folder "${printable(name)}"`;
  throw new CdshError(`${cause}.\nSee \`cdsh worktree list\`.`);
}

/** How a message or a suggested command names it. */
export function worktreeName({ branch, root }: Listed): string {
  return suggestedWord(branch ?? root);
}

export function isThere({ root, gitDirectory }: Listed): boolean {
  return trustedCheckoutAt(root)?.gitDirectory === gitDirectory;
}

/** Lines of `git status --porcelain`, as bytes. The user's own git knows best, since it may run filters. */
export function statusLines(root: string, submodules: "all" | "none"): string[] {
  const flags = ["--porcelain", "-z", "--no-renames", "--untracked-files=all", `--ignore-submodules=${submodules}`];
  const asUser: Git = (args, options) => git(root, args, { ...options, asUser: true });
  const gitDirectory = findCheckout(root)?.gitDirectory ?? `${root}/.git`;
  return items(assumingNothing(asUser, ["--no-optional-locks", "status", ...flags], gitDirectory, tmpdir()));
}

export function uncommittedNames({ root }: Listed): string[] {
  return statusLines(root, "none").map((line) => line.slice(3));
}

/** A parent and its subagent count against each other here, since either would lose its folder. */
export function othersAt({ root }: Listed, { session }: Finisher): SessionRecord[] {
  return liveIn(root).filter(({ id }) => id !== session?.record.id);
}

/** Whether a session's agent may write at any moment. One that waits for an approval may, too. */
export function isAtWork(record: SessionRecord): boolean {
  return isMidTurn(record) || (isSubagent(record) && hasAdapter(record));
}

/** Keeps a second `land` or `remove` away from the worktree. */
export async function holdWorktree(checkout: Listed): Promise<Lock> {
  const lock = await lockFolder(checkout.gitDirectory, performance.now() + LOCK_WAIT_MS);
  if (lock) return lock;
  throw new CdshError(`another process is landing or removing ${worktreeName(checkout)}.\nWait until it has ended.`);
}

/** A sandbox must be met before the first step, and not in the middle. */
export function requireWritable(folders: string[], { byAgent }: Finisher): void {
  const closed = folders.find((folder) => !canWrite(folder));
  if (closed === undefined) return;
  const wayOut = byAgent
    ? "Under a fence, run it as a command of its own. In a sandbox, ask for approval to run it outside, or ask the user to."
    : "Run it as a user who can.";
  throw new CdshError(`this command cannot write ${printable(closed)}.\n${wayOut}`);
}

/** Only a write shows what Landlock or Seatbelt allow. */
function canWrite(folder: string): boolean {
  try {
    rmdirSync(mkdtempSync(`${folder}/.cdsh-`));
    return true;
  } catch (error) {
    return !isDenied(error);
  }
}
