import { Branches, branchOfKey, HEADS, shortName } from "../../checkout/bases.ts";
import { mainCheckout, trustedCheckoutAt } from "../../checkout/checkout.ts";
import { removeDeletionLink } from "../../checkout/entries.ts";
import { askGit, git, settingsOf } from "../../checkout/git.ts";
import { branchIn, type ListedCheckout } from "../../checkout/listing.ts";
import { commitOf } from "../../checkout/refs.ts";
import { commitsInSubmodules, copyCommits } from "../../checkout/submodules.ts";
import { endProcesses } from "../../session/activity/agent-processes.ts";
import { sessionPosition } from "../../session/directory.ts";
import { changeDirectory, describeMove } from "../../session/move/move.ts";
import { findSession } from "../../session/session.ts";
import { debug } from "../../system/debug.ts";
import { CdshError, errorMessage } from "../../system/errors.ts";
import { isWithin } from "../../system/paths.ts";
import { printable, quotedCommand } from "../../system/text.ts";
import { NotSaved } from "../../undo/open-call.ts";
import { deleted, type RecordedCommand, recordOwnCommand } from "../../undo/own-command.ts";
import type { GitStep } from "../../undo/timeline/record.ts";
import {
  checkoutNamed,
  folderExists,
  lockWorktree,
  repositoryCheckouts,
  type WorktreeCaller,
  worktreeName,
} from "../caller.ts";
import { updateChildRecords } from "../land/stack.ts";
import { markForNewSetup } from "../prepare/adoption.ts";
import { forgetSetup, setupOf } from "../prepare/setup-record.ts";
import { readPlan } from "../prepare/unfinished.ts";
import { describeSideEffects, type MergedBranch, planRemoval, processesIn, type Removal } from "./plan.ts";
import { runTeardown } from "./teardown.ts";
import { emptyTrash, moveToTrash } from "./trash.ts";

// Carries out the removal of a worktree, so that `undo` can take it back.

/** Returns the messages to show. */
export async function remove(plan: Removal, caller: WorktreeCaller): Promise<string[]> {
  const lock = await lockWorktree(plan.checkout);
  try {
    // Planned again, since the user may have looked at the first plan for a long time.
    const removal = await planRemoval(checkoutNamed(caller, plan.checkout.root), caller, plan.options);
    return await removeLocked(removal, caller);
  } finally {
    lock.release();
  }
}

/**
 * The caller must hold the worktree's lock. Wherever this is cut short, `remove` again finishes it, or `undo` takes
 * it back.
 */
export async function removeLocked(removal: Removal, caller: WorktreeCaller): Promise<string[]> {
  const { checkout, merged } = removal;
  const { root, branch, commonDirectory } = checkout;
  const hasFolder = folderExists(checkout);
  debug?.("worktree", `removing ${root}, ${merged ? `merged in ${merged.into}` : "not merged"}`);
  const nextFolder = folderAfterRemoval(checkout, null, caller);
  if (hasFolder) shareSubmoduleCommits(checkout, null);
  // The processes end before undo saves its copy, so that the copy has their last writes.
  const processes = await endProcesses(processesIn(checkout));
  const notes = hasFolder ? [...describeSideEffects(checkout), ...(await tearDown(removal, caller))] : [];
  removeDeletionLink(checkout);
  const steps = merged ? stepsToRemake(commonDirectory, merged) : [];
  const endRecording = await beginRecording(checkout, hasFolder, {
    session: caller.session,
    command: `cdsh worktree remove ${worktreeName(checkout)}`,
    directory: nextFolder,
    steps,
    limit: caller.config.undoLimit,
  });
  const lines = leaveWorktree(checkout, nextFolder, caller);
  const trash = moveToTrash(checkout, hasFolder);
  const restacked = merged && deleteBranch(commonDirectory, merged);
  const change = await endRecording({ moved: trash === null ? undefined : { root, to: trash } });
  await emptyTrash(checkout);
  const name = printable(branch ?? "");
  const branchOutcome = restacked ? ` and its branch ${name}` : `; its branch ${name} stays`;
  const branchNote = branch === null ? "" : branchOutcome;
  return [
    ...lines,
    ...notes,
    ...processes.map(({ pid, command }) => `ended process ${pid}: ${quotedCommand(command.slice(0, 80))}`),
    `removed ${printable(root)}${branchNote}${change ? `. \`cdsh undo ${change}\` brings the worktree back` : ""}`,
    ...(restacked ?? []),
  ];
}

/** Returns the messages to show. The set-up's record stays unless a teardown has undone the set-up. */
async function tearDown({ checkout, teardown, options }: Removal, { session }: WorktreeCaller): Promise<string[]> {
  const { root } = checkout;
  const worktree = trustedCheckoutAt(root);
  if (worktree === null) return [];
  if (readPlan(root)?.setup) markForNewSetup(worktree);
  if (teardown === null) return [];
  const { command, setup, skipNote } = teardown;
  const failure = skipNote === null ? await runTeardown(command, root, setup, session?.id) : null;
  if (failure !== null) {
    const cause = `the teardown ${quotedCommand(command)} failed in ${printable(root)} (${failure})`;
    if (!options.force) throw new CdshError(`${cause}.\nMend that, or remove the worktree with --force.`);
    return [setup ? `${cause}. \`cdsh worktree remove --merged\` tries it again` : cause];
  }
  if (setup) markForNewSetup(worktree);
  const record = setupOf(worktree);
  if (record) forgetSetup(record);
  return skipNote === null ? [] : [skipNote];
}

/** Where work goes on once the worktree is gone. */
export function folderAfterRemoval(
  checkout: ListedCheckout,
  target: ListedCheckout | null,
  caller: WorktreeCaller,
): string {
  const { commonDirectory } = checkout;
  const others = repositoryCheckouts(caller).filter((each) => !isWithin(each.root, checkout.root));
  const main = others.find(({ isMain, branch }) => isMain || branch === branchIn(commonDirectory));
  if (target) return target.root;
  return main && folderExists(main) ? main.root : commonDirectory;
}

/** Moves the caller's session, if it is there. Returns the messages to show. */
export function leaveWorktree(
  { root }: ListedCheckout,
  nextFolder: string,
  { session, byAgent, config }: WorktreeCaller,
): string[] {
  const currentSession = session && findSession(session.id);
  if (!currentSession || !isWithin(sessionPosition(currentSession.record, config).directory, root)) return [];
  return [describeMove(changeDirectory(currentSession, { target: nextFolder, byAgent }, config))];
}

/** Copies the worktree's submodule commits to the target and the main checkout. A surviving branch may need them. */
export function shareSubmoduleCommits(checkout: ListedCheckout, target: ListedCheckout | null): void {
  const recipients = new Set([target?.root, mainCheckout(checkout.commonDirectory)]);
  for (const { path, tips } of commitsInSubmodules(checkout.root)) {
    for (const recipient of recipients) {
      if (recipient && recipient !== checkout.root && trustedCheckoutAt(`${recipient}/${path}`))
        copyCommits(`${checkout.root}/${path}`, `${recipient}/${path}`, tips);
    }
  }
}

async function beginRecording(
  { root, gitDirectory }: ListedCheckout,
  hasFolder: boolean,
  command: RecordedCommand,
): ReturnType<typeof recordOwnCommand> {
  try {
    return await recordOwnCommand({
      ...command,
      targets: (hasFolder ? [root, gitDirectory] : [gitDirectory]).map(deleted),
    });
  } catch (error) {
    if (!(error instanceof NotSaved)) throw error;
    throw new CdshError(
      `${errorMessage(error)}\nDelete the large files there that are not needed, or raise \`undoLimit\`.`,
    );
  }
}

/**
 * The git commands by which undo makes the deleted branch again. If git has collected a squashed branch's commits by
 * then, the target's commit, which has the same work, stands in.
 */
function stepsToRemake(directory: string, { branch, tip, into }: MergedBranch): GitStep[] {
  const ref = HEADS + branch;
  const targetCommit = git(directory, ["rev-parse", into]).trim();
  const settings = [...settingsOf(directory, "^branch\\.", ["--local"])].filter(([key]) => branchOfKey(key) === branch);
  return [
    { directory, args: ["update-ref", ref, targetCommit, ""], unless: ["cat-file", "-e", tip] },
    { directory, args: ["update-ref", ref, tip, ""], unless: ["show-ref", "--verify", "--quiet", ref] },
    ...settings.map(([key, value]) => ({ directory, args: ["config", key, value], unless: ["config", key] })),
  ];
}

/** Returns a message for each branch that was stacked on the deleted one, or null if it could not be deleted. */
export function deleteBranch(commonDirectory: string, { branch, tip, into }: MergedBranch): string[] | null {
  const branches = new Branches(commonDirectory);
  if (branches.local.get(branch)?.tip !== tip) return null;
  const { refs } = branches.recordFor(into, null);
  const children = updateChildRecords(branches, branch, commitOf(commonDirectory, into) ?? tip, refs);
  // Git itself refuses to delete a branch that another checkout has.
  const options = { asUser: true, isDetached: true };
  if (askGit(commonDirectory, ["branch", "--quiet", "-D", "--", branch], options) === null) return null;
  return children.map((child) => `the base of ${printable(child)} is now ${printable(shortName(refs[0] ?? ""))}`);
}
