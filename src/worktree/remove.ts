import { dirname } from "node:path";
import { Branches, HEADS, shortName } from "../checkout/bases.ts";
import { mainCheckout, trustedCheckoutAt } from "../checkout/checkout.ts";
import { dropWitness, mayHoldWork } from "../checkout/entries.ts";
import { askGit, git, settingsOf } from "../checkout/git.ts";
import { branchIn, type Listed, tipOf } from "../checkout/listing.ts";
import { commitsInSubmodules, copyCommits } from "../checkout/submodules.ts";
import { isUntrusted } from "../checkout/untrusted.ts";
import { namesOf } from "../collision/others.ts";
import { agentProcesses, endProcesses } from "../session/agent-processes.ts";
import { runningAgents } from "../session/calling-process.ts";
import { sessionPosition } from "../session/directory.ts";
import { listSessions } from "../session/lifecycle.ts";
import { stateDirectory } from "../session/locations.ts";
import { changeDirectory, describeMove } from "../session/move.ts";
import { isLive } from "../session/presence.ts";
import { hasAdapter, type SessionRecord } from "../session/record.ts";
import { findSession } from "../session/session.ts";
import { CdshError, errorMessage } from "../system/errors.ts";
import { isWithin } from "../system/paths.ts";
import { processTable } from "../system/processes.ts";
import { counted, printable, suggestedWord, toBytes } from "../system/text.ts";
import { NotSaved } from "../undo/open-call.ts";
import { deleted, type OwnCommand, recordOwnCommand } from "../undo/own-command.ts";
import type { GitStep } from "../undo/timeline/record.ts";
import { commitOf } from "./branches.ts";
import { hiddenEdits } from "./cut-files.ts";
import {
  checkoutNamed,
  checkoutsAround,
  type Finisher,
  holdWorktree,
  isThere,
  othersAt,
  requireWritable,
  uncommittedNames,
  worktreeName,
} from "./finishing.ts";
import { hooksLeadingInto } from "./hooks.ts";
import { holdingsOf } from "./list.ts";
import { editedLocalFiles } from "./local-files.ts";
import { forgetTeardown } from "./missed-teardowns.ts";
import { some } from "./names.ts";
import { isInPool } from "./pool.ts";
import { projectCommand, runInWorktree } from "./project-commands.ts";
import { advanceChildren, isLongLived } from "./stack.ts";
import { readerOf, standingsOf } from "./standing.ts";
import { emptyTrash, moveToTrash } from "./trash.ts";
import { readPlan } from "./unfinished.ts";

export interface RemoveOptions {
  force?: boolean;
  /** The branch that tells whether it is merged. By default its base. */
  into?: string;
}

export interface Removal {
  checkout: Listed;
  options: RemoveOptions;
  /** What only undo will have afterwards. */
  risks: string[];
  /** Set when its branch goes too. */
  merged: Merged | null;
  teardown: string | undefined;
}

export interface Merged {
  branch: string;
  tip: string;
  /** The full name of the branch that has its work. */
  into: string;
}

/** Changes nothing. Throws what stands in the way. */
export async function planRemoval(checkout: Listed, finisher: Finisher, options: RemoveOptions): Promise<Removal> {
  const { root, commonDirectory } = checkout;
  const place = printable(root);
  if (checkout.isMain)
    throw new CdshError(
      `${place} is the main checkout, which is never removed.\nName a worktree; see \`cdsh worktree list\`.`,
    );
  if (checkout.isLocked)
    throw new CdshError(`${place} is locked.\nRun \`git worktree unlock ${suggestedWord(root)}\` first.`);
  const inner = checkoutsAround(finisher).find((each) => each.root !== root && isWithin(each.root, root));
  if (inner) throw new CdshError(`${place} holds another checkout, ${printable(inner.root)}.\nRemove that first.`);
  refuseIfUsed(checkout, finisher);
  const risks = risksOf(checkout);
  if (risks.length > 0 && !options.force)
    throw new CdshError(
      `${place} has ${risks.join(", and ")}.\n--force removes it all the same, and \`cdsh undo\` brings it back.`,
    );
  requireRights(checkout, finisher);

  const merged = checkout.operation === null ? await mergedBranch(checkout, options.into) : null;
  const wasSetUp = isThere(checkout) && !isUntrusted(checkout) && !readPlan(root)?.setup;
  return {
    checkout,
    options,
    risks,
    merged,
    teardown: wasSetUp ? projectCommand(commonDirectory, "teardown") : undefined,
  };
}

/** Null when the branch must stay. */
export async function mergedBranch(checkout: Listed, into?: string): Promise<Merged | null> {
  const { branch, commonDirectory } = checkout;
  if (branch === null || branch === into || isLongLived(checkout)) return null;
  using reader = readerOf(commonDirectory);
  const [standing] = await standingsOf(reader, new Branches(commonDirectory), [{ checkout, into }]);
  return standing?.mergedInto?.startsWith("refs/") ? { branch, tip: standing.tip, into: standing.mergedInto } : null;
}

/** The pool's worktrees that are merged, clean and unused. */
export async function planMergedRemovals(finisher: Finisher): Promise<Removal[]> {
  const pooled = checkoutsAround(finisher).filter((checkout) => !checkout.isMain && isInPool(checkout));
  const holdings = await holdingsOf(pooled);
  const used = [finisher.directory, ...foldersInUse()];
  const removals: Removal[] = [];
  for (const [index, checkout] of pooled.entries()) {
    const { mergedInto, state } = holdings[index] ?? {};
    if (!mergedInto || state !== null || used.some((folder) => isWithin(folder, checkout.root))) continue;
    requireRights(checkout, finisher);
    const removal = await planRemoval(checkout, { ...finisher, session: null }, {}).catch(() => null);
    if (removal) removals.push(removal);
  }
  return removals;
}

export function describeRemoval(
  { checkout, risks, merged, teardown }: Removal,
  deletesBranch = merged !== null,
): string[] {
  const { root, branch } = checkout;
  const processes = processesIn(checkout).length;
  const parts = [
    `remove ${printable(root)}${risks.length > 0 ? `, which has ${risks.join(", and ")}` : ""}`,
    branch !== null && `${deletesBranch ? "delete its merged branch" : "keep its branch"} ${printable(branch)}`,
    processes > 0 && `end ${counted(processes, "process")} that agents started there`,
  ];
  const first = teardown === undefined ? [] : [`run the teardown: ${printable(teardown)}`];
  return [...first, parts.filter(Boolean).join("; "), ...sideEffects(checkout)];
}

/** What git does not count as work, and a user would miss. */
function sideEffects(checkout: Listed): string[] {
  const { root, commonDirectory } = checkout;
  const main = mainCheckout(commonDirectory);
  if (!isThere(checkout)) return [];
  const [edited, hooks] = [
    [...editedLocalFiles(main, root), ...hiddenEdits(root)],
    hooksLeadingInto(root, main ?? commonDirectory),
  ];
  return [
    edited.length > 0 && `local files that differ from the main checkout's go with the worktree: ${some(edited)}`,
    hooks.length > 0 &&
      `hooks that all checkouts share lead into the worktree, and must be installed again: ${some(hooks)}`,
  ].filter((line) => line !== false);
}

/** Returns what is to be said. */
export async function remove(agreed: Removal, finisher: Finisher): Promise<string[]> {
  const held = await holdWorktree(agreed.checkout);
  try {
    // The user may have looked at the plan for a long time.
    const removal = await planRemoval(checkoutNamed(finisher, agreed.checkout.root), finisher, agreed.options);
    return await removeHeld(removal, finisher);
  } finally {
    held.release();
  }
}

/** For a caller that holds the worktree. Wherever it is cut short, `remove` again finishes it, or `undo` takes it back. */
export async function removeHeld(
  { checkout, merged, teardown, options }: Removal,
  finisher: Finisher,
): Promise<string[]> {
  const { root, branch, commonDirectory } = checkout;
  const hasFolder = isThere(checkout);
  const haven = havenFor(checkout, null, finisher);
  if (hasFolder) shareSubmoduleCommits(checkout, null);
  // Before the copy, so that it has their last writes.
  const processes = await endProcesses(processesIn(checkout));
  const notes = hasFolder ? sideEffects(checkout) : [];
  const failure = teardown && (await runInWorktree(teardown, root, { session: finisher.session?.id }));
  if (failure) {
    const cause = `the teardown \`${printable(teardown)}\` failed in ${printable(root)} (${failure})`;
    if (!options.force) throw new CdshError(`${cause}.\nMend that, or remove the worktree with --force.`);
    notes.push(cause);
  }
  if (hasFolder) forgetTeardown(checkout);
  dropWitness(checkout);
  const steps = merged ? stepsToRemake(commonDirectory, merged) : [];
  const record = await beginRecording(checkout, hasFolder, {
    session: finisher.session,
    command: `cdsh worktree remove ${worktreeName(checkout)}`,
    directory: haven,
    steps,
    limit: finisher.config.undoLimit,
  });
  const lines = leaveWorktree(checkout, haven, finisher);
  const trash = moveToTrash(checkout, hasFolder);
  const restacked = merged && deleteBranch(commonDirectory, merged);
  const change = await record({ moved: trash === null ? undefined : { root, to: trash } });
  await emptyTrash(checkout);
  const ofBranch =
    branch === null
      ? ""
      : restacked
        ? ` and its branch ${printable(branch)}`
        : `; its branch ${printable(branch)} stays`;
  return [
    ...lines,
    ...notes,
    ...processes.map(({ pid, command }) => `ended process ${pid}: ${printable(command).slice(0, 80)}`),
    `removed ${printable(root)}${ofBranch}${change ? `. \`cdsh undo ${change}\` brings the worktree back` : ""}`,
    ...(restacked ?? []),
  ];
}

/** Where work goes on once the worktree is gone. */
export function havenFor(checkout: Listed, target: Listed | null, finisher: Finisher): string {
  const { commonDirectory } = checkout;
  const others = checkoutsAround(finisher).filter((each) => !isWithin(each.root, checkout.root));
  const usual = others.find(({ isMain, branch }) => isMain || branch === branchIn(commonDirectory));
  return (target ?? (usual && isThere(usual) ? usual : null))?.root ?? commonDirectory;
}

/** Moves the caller's session, if it is there. Returns what is to be said. */
export function leaveWorktree({ root }: Listed, haven: string, { session, byAgent, config }: Finisher): string[] {
  const now = session && findSession(session.id);
  if (!now || !isWithin(sessionPosition(now.record, config).directory, root)) return [];
  return [describeMove(changeDirectory(now, { target: haven, byAgent }, config))];
}

/** A branch that stays, or has landed, may name them, and would be broken without them. */
export function shareSubmoduleCommits(checkout: Listed, target: Listed | null): void {
  const homes = new Set([target?.root, mainCheckout(checkout.commonDirectory)]);
  for (const { path, tips } of commitsInSubmodules(checkout.root)) {
    for (const home of homes) {
      if (home && home !== checkout.root && trustedCheckoutAt(`${home}/${path}`))
        copyCommits(`${checkout.root}/${path}`, `${home}/${path}`, tips);
    }
  }
}

function requireRights({ root, gitDirectory, commonDirectory }: Listed, finisher: Finisher): void {
  requireWritable([dirname(root), root, commonDirectory, dirname(gitDirectory), stateDirectory()], finisher);
}

function refuseIfUsed(checkout: Listed, finisher: Finisher): void {
  const place = printable(checkout.root);
  const others = othersAt(checkout, finisher);
  if (others.length > 0) {
    const [{ id, openIn, owner }] = others as [SessionRecord];
    const wayOut =
      openIn || owner ? "End that agent" : `If that is over, run \`cdsh session close --session ${suggestedWord(id)}\``;
    throw new CdshError(`${place} is in use by ${namesOf(others)}.\n${wayOut} first.`);
  }
  // A host runs its hooks and its commands from its own folder, wherever the session has gone.
  const hosted = listSessions()
    .map(({ own }) => own)
    .filter((each) => isWithin(each.workspace, checkout.root) && (hasAdapter(each) || each.owner) && isLive(each));
  if (hosted.length > 0)
    throw new CdshError(
      `${place} is the workspace of ${namesOf(hosted)}, whose host cannot run without it.\nEnd that agent first.`,
    );
  const started = runningAgents().find(({ workspace }) => isWithin(workspace, checkout.root));
  if (started)
    throw new CdshError(
      `${place} is where a running agent was started (process ${started.owner.pid}).\nEnd that agent first.`,
    );
}

/** Where the user's own programs are: a shell, an editor, or a host that has made no call yet. */
function foldersInUse(): string[] {
  const agents = new Set(agentProcesses().map(({ pid }) => pid));
  return processTable.pids().flatMap((pid) => (agents.has(pid) ? [] : (processTable.directoryOf(pid) ?? [])));
}

function risksOf(checkout: Listed): string[] {
  const { root, branch, operation, commonDirectory } = checkout;
  const isStray =
    branch === null && !askGit(commonDirectory, ["for-each-ref", "--count=1", "--contains", tipOf(checkout)]);
  const risks = [operation !== null && `not finished ${operation}`, isStray && "commits that are on no branch"];
  if (isThere(checkout)) {
    const names = uncommittedNames(checkout);
    const main = mainCheckout(commonDirectory);
    const alone = commitsInSubmodules(root).filter(
      ({ path }) => main === null || !trustedCheckoutAt(`${main}/${path}`),
    );
    risks.push(
      names.length > 0 && `uncommitted changes: ${some(names)}`,
      alone.length > 0 && `the only copy of commits in the submodule ${some(alone.map(({ path }) => toBytes(path)))}`,
    );
  } else if (mayHoldWork(checkout)) risks.push("no folder, which may only have been moved (see `git worktree repair`)");
  return risks.filter((risk) => risk !== false);
}

function processesIn({ root }: Listed): ReturnType<typeof agentProcesses> {
  return agentProcesses().filter(({ checkout }) => checkout !== null && isWithin(checkout, root));
}

async function beginRecording(
  { root, gitDirectory }: Listed,
  hasFolder: boolean,
  how: OwnCommand,
): ReturnType<typeof recordOwnCommand> {
  try {
    return await recordOwnCommand({
      ...how,
      targets: (hasFolder ? [root, gitDirectory] : [gitDirectory]).map(deleted),
    });
  } catch (error) {
    if (!(error instanceof NotSaved)) throw error;
    throw new CdshError(
      `${errorMessage(error)}\nDelete the large files there that are not needed, or raise \`undoLimit\`.`,
    );
  }
}

/** Git may collect a squashed branch's commits meanwhile. The target, which has the same work, then stands in. */
function stepsToRemake(directory: string, { branch, tip, into }: Merged): GitStep[] {
  const ref = HEADS + branch;
  const standIn = git(directory, ["rev-parse", into]).trim();
  const settings = [...settingsOf(directory, "^branch\\.", ["--local"])].filter(
    ([key]) => key.slice(0, key.lastIndexOf(".")) === `branch.${branch}`,
  );
  return [
    { directory, args: ["update-ref", ref, standIn, ""], unless: ["cat-file", "-e", tip] },
    { directory, args: ["update-ref", ref, tip, ""], unless: ["show-ref", "--verify", "--quiet", ref] },
    ...settings.map(([key, value]) => ({ directory, args: ["config", key, value], unless: ["config", key] })),
  ];
}

/** Returns what is to be said of the branches that were stacked on it, or null if it stays. */
export function deleteBranch(commonDirectory: string, { branch, tip, into }: Merged): string[] | null {
  const branches = new Branches(commonDirectory);
  if (branches.local.get(branch)?.tip !== tip) return null;
  const { refs } = branches.recordFor(into, null);
  const children = advanceChildren(branches, branch, commitOf(commonDirectory, into) ?? tip, refs);
  // Git itself refuses one that another checkout has.
  const options = { asUser: true, isSheltered: true };
  if (askGit(commonDirectory, ["branch", "--quiet", "-D", "--", branch], options) === null) return null;
  return children.map((child) => `the base of ${printable(child)} is now ${printable(shortName(refs[0] ?? ""))}`);
}
