import { dirname } from "node:path";
import { Branches } from "../../checkout/bases.ts";
import { mainCheckout, trustedCheckoutAt } from "../../checkout/checkout.ts";
import { mayHoldWork } from "../../checkout/entries.ts";
import { askGit } from "../../checkout/git.ts";
import { type ListedCheckout, revisionOf } from "../../checkout/listing.ts";
import { commitsInSubmodules } from "../../checkout/submodules.ts";
import { describeSessions } from "../../collision/others.ts";
import { agentProcesses } from "../../session/activity/agent-processes.ts";
import { isLive } from "../../session/activity/presence.ts";
import { runningAgents } from "../../session/calling-process.ts";
import { listSessions } from "../../session/lifecycle.ts";
import { stateDirectory } from "../../session/store/locations.ts";
import { hasAdapter, type SessionRecord } from "../../session/store/record.ts";
import { CdshError, swallow } from "../../system/errors.ts";
import { isWithin } from "../../system/paths.ts";
import { processTable } from "../../system/processes.ts";
import { counted, printable, quotedCommand, suggestedWord, toBytes } from "../../system/text.ts";
import {
  folderExists,
  otherSessionsIn,
  repositoryCheckouts,
  requireWritable,
  uncommittedNames,
  type WorktreeCaller,
} from "../caller.ts";
import { isInPool } from "../create/pool.ts";
import { editsHiddenFromGit } from "../land/half-written-files.ts";
import { isLongLived } from "../land/stack.ts";
import { abridgedNames } from "../names.ts";
import { hooksLeadingInto } from "../prepare/hooks.ts";
import { editedLocalFiles } from "../prepare/local-files.ts";
import { branchStatusesOf } from "../review/branch-status.ts";
import { summarizeCheckouts } from "../review/list.ts";
import { openFilterlessGit } from "../scratch-git.ts";
import { planTeardown, type Teardown } from "./teardown.ts";

// Whether a worktree may be removed, and what would go with it.

export interface RemoveOptions {
  force?: boolean;
  /** The branch that tells whether it is merged. By default its base. */
  into?: string;
}

export interface Removal {
  checkout: ListedCheckout;
  options: RemoveOptions;
  /** Descriptions of the work that would be lost, and that only `undo` could bring back. */
  risks: string[];
  /** The branch that is deleted with the worktree, if it is merged. */
  merged: MergedBranch | null;
  teardown: Teardown | null;
}

export interface MergedBranch {
  branch: string;
  tip: string;
  /** The full name of the branch that has its work. */
  into: string;
}

/** Changes nothing. Throws what stands in the way. */
export async function planRemoval(
  checkout: ListedCheckout,
  caller: WorktreeCaller,
  options: RemoveOptions,
): Promise<Removal> {
  const { root } = checkout;
  const shownRoot = printable(root);
  if (checkout.isMain)
    throw new CdshError(
      `${shownRoot} is the main checkout, which is never removed.\nName a worktree; see \`cdsh worktree list\`.`,
    );
  if (checkout.isLocked)
    throw new CdshError(`${shownRoot} is locked.\nRun \`git worktree unlock ${suggestedWord(root)}\` first.`);
  const inner = repositoryCheckouts(caller).find((each) => each.root !== root && isWithin(each.root, root));
  if (inner) throw new CdshError(`${shownRoot} holds another checkout, ${printable(inner.root)}.\nRemove that first.`);
  refuseIfUsed(checkout, caller);
  const risks = await risksOf(checkout);
  if (risks.length > 0 && !options.force)
    throw new CdshError(
      `${shownRoot} has ${risks.join(", and ")}.\n--force removes it all the same, and \`cdsh undo\` brings it back.`,
    );
  requireWriteAccess(checkout, caller);

  const merged = checkout.operation === null ? await mergedBranch(checkout, options.into) : null;
  const worktree = folderExists(checkout) ? trustedCheckoutAt(root) : null;
  return { checkout, options, risks, merged, teardown: worktree && planTeardown(worktree) };
}

/** Returns null when the branch must stay. */
export async function mergedBranch(checkout: ListedCheckout, into?: string): Promise<MergedBranch | null> {
  const { branch, commonDirectory } = checkout;
  const branches = new Branches(commonDirectory);
  if (branch === null || branch === into || isLongLived(branches, branch)) return null;
  using filterless = openFilterlessGit(commonDirectory);
  const [branchStatus] = await branchStatusesOf(filterless, branches, [{ checkout, into }]);
  return branchStatus?.mergedInto?.startsWith("refs/")
    ? { branch, tip: branchStatus.tip, into: branchStatus.mergedInto }
    : null;
}

/** The pool's worktrees that are merged, clean and unused. */
export async function planMergedRemovals(caller: WorktreeCaller): Promise<Removal[]> {
  const pooled = repositoryCheckouts(caller).filter((checkout) => !checkout.isMain && isInPool(checkout));
  const summaries = await summarizeCheckouts(pooled);
  const used = [caller.directory, ...foldersInUse()];
  const removals: Removal[] = [];
  for (const [index, checkout] of pooled.entries()) {
    const { mergedInto, state } = summaries[index] ?? {};
    if (!mergedInto || state !== null || used.some((folder) => isWithin(folder, checkout.root))) continue;
    if (editsHiddenFromGit(checkout.root).length > 0) continue;
    requireWriteAccess(checkout, caller);
    const removal = await planRemoval(checkout, { ...caller, session: null }, {}).catch((error) => swallow(error));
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
  const first = teardown === null ? [] : [teardown.skipNote ?? `run the teardown ${quotedCommand(teardown.command)}`];
  return [...first, parts.filter(Boolean).join("; "), ...describeSideEffects(checkout)];
}

/** Warns of losses that `git status` does not show: edited local files, hidden edits and shared hooks. */
export function describeSideEffects(checkout: ListedCheckout): string[] {
  const { root, commonDirectory } = checkout;
  const main = mainCheckout(commonDirectory);
  if (!folderExists(checkout)) return [];
  const edited = editedLocalFiles(main, root);
  const hidden = editsHiddenFromGit(root);
  const hooks = hooksLeadingInto(root, main ?? commonDirectory);
  return [
    edited.length > 0 &&
      `local files that differ from the main checkout's go with the worktree: ${abridgedNames(edited)}`,
    hidden.length > 0 && `edits that git is told to overlook go with the worktree: ${abridgedNames(hidden)}`,
    hooks.length > 0 &&
      `hooks that all checkouts share lead into the worktree, and must be installed again: ${abridgedNames(hooks)}`,
  ].filter((line) => line !== false);
}

function requireWriteAccess({ root, gitDirectory, commonDirectory }: ListedCheckout, caller: WorktreeCaller): void {
  requireWritable([dirname(root), root, commonDirectory, dirname(gitDirectory), stateDirectory()], caller);
}

function refuseIfUsed(checkout: ListedCheckout, caller: WorktreeCaller): void {
  const shownRoot = printable(checkout.root);
  const others = otherSessionsIn(checkout, caller);
  if (others.length > 0) {
    const [{ id, openIn, owner }] = others as [SessionRecord];
    const wayOut =
      openIn || owner ? "End that agent" : `If that is over, run \`cdsh session close --session ${suggestedWord(id)}\``;
    throw new CdshError(`${shownRoot} is in use by ${describeSessions(others)}.\n${wayOut} first.`);
  }
  // A host runs its hooks and its commands from its own folder, wherever the session has gone.
  const hasLiveHost = (record: SessionRecord): boolean => Boolean(hasAdapter(record) || record.owner) && isLive(record);
  const hosted = listSessions()
    .map(({ own }) => own)
    .filter((each) => isWithin(each.workspace, checkout.root) && hasLiveHost(each));
  if (hosted.length > 0)
    throw new CdshError(
      `${shownRoot} is the workspace of ${describeSessions(hosted)}, whose host cannot run without it.\nEnd that agent first.`,
    );
  const started = runningAgents().find(({ workspace }) => isWithin(workspace, checkout.root));
  if (started)
    throw new CdshError(
      `${shownRoot} is where a running agent was started (process ${started.owner.pid}).\nEnd that agent first.`,
    );
}

/** The working directories of the user's own programs: a shell, an editor, or a host that has made no call yet. */
function foldersInUse(): string[] {
  const agents = new Set(agentProcesses().map(({ pid }) => pid));
  return processTable.pids().flatMap((pid) => (agents.has(pid) ? [] : (processTable.directoryOf(pid) ?? [])));
}

async function risksOf(checkout: ListedCheckout): Promise<string[]> {
  const { root, branch, operation, commonDirectory } = checkout;
  const isOnNoRef =
    branch === null && !askGit(commonDirectory, ["for-each-ref", "--count=1", "--contains", revisionOf(checkout)]);
  const risks = [operation !== null && `not finished ${operation}`, isOnNoRef && "commits that are on no branch"];
  if (folderExists(checkout)) {
    const names = await uncommittedNames(checkout);
    const main = mainCheckout(commonDirectory);
    const onlyCopies = commitsInSubmodules(root).filter(
      ({ path }) => main === null || !trustedCheckoutAt(`${main}/${path}`),
    );
    risks.push(
      names.length > 0 && `uncommitted changes: ${abridgedNames(names)}`,
      onlyCopies.length > 0 &&
        `the only copy of commits in the submodule ${abridgedNames(onlyCopies.map(({ path }) => toBytes(path)))}`,
    );
  } else if (mayHoldWork(checkout)) risks.push("no folder, which may only have been moved (see `git worktree repair`)");
  return risks.filter((risk) => risk !== false);
}

export function processesIn({ root }: ListedCheckout): ReturnType<typeof agentProcesses> {
  return agentProcesses().filter(({ checkout }) => checkout !== null && isWithin(checkout, root));
}
