import fs from "node:fs";
import { listSessions } from "../session/lifecycle.ts";
import { writeAtomically } from "../system/atomic.ts";
import { CdshError, EXIT, errorMessage } from "../system/errors.ts";
import { realPath } from "../system/files.ts";
import { printable } from "../system/text.ts";
import { inBatch } from "./batch.ts";
import { carry } from "./belongings.ts";
import { gitBelongings } from "./git-links.ts";
import { type Journal, removeJournal, withRelocationLock } from "./journal.ts";
import { isGone, unfinishedFile } from "./old-names.ts";
import { renamedPath } from "./records.ts";
import { namesOldPaths, renamePaths } from "./renamed-paths.ts";
import type { OnProgress } from "./stage.ts";
import { attempt, prepare, type Wish } from "./steps.ts";
import type { Belonging, Rename } from "./storage.ts";
import { STORAGES, storageOf } from "./storages.ts";
import { applyEdits } from "./swap.ts";

export interface RelinkPlan {
  rename: Rename;
  /** The conversations and sessions that can move. */
  moves: Wish[];
  /** What git and the hosts keep by project. The host is null for git. */
  belongings: (Belonging & { host: string | null })[];
  /** Sessions with a workspace elsewhere, but a directory or a guard in the folder. */
  visitors: string[];
  /** What cannot be looked at, or must stay. */
  faults: string[];
}

export interface RelinkReport {
  onProgress: OnProgress;
  onMoved(move: Wish): void;
  onRemark(line: string): void;
  onFault(line: string): void;
}

/** Everything in or below a renamed folder. It changes nothing. */
export function planRelink(from: string, to: string, only?: string): Promise<RelinkPlan> {
  return inBatch(async () => {
    const rename: Rename = { from, to, isGone: isGone(from, to), projects: [from] };
    const plan: RelinkPlan = { rename, moves: [], belongings: [], visitors: [], faults: [] };
    const hosts = only ? [only] : Object.keys(STORAGES);
    await planMoves(plan, await wishesFor(plan, hosts, only));
    if (!only)
      await noting(plan.faults, "git", () =>
        plan.belongings.push(...gitBelongings(rename).map((each) => ({ ...each, host: null }))),
      );
    for (const host of hosts) {
      await noting(plan.faults, host, async () => {
        const found = (await (await storageOf(host))?.belongings?.(rename)) ?? [];
        plan.belongings.push(...found.map((each) => ({ ...each, host })));
      });
    }
    return plan;
  });
}

async function wishesFor({ rename, visitors, faults }: RelinkPlan, hosts: string[], only?: string): Promise<Wish[]> {
  const wishes = new Map<string, Wish>();
  const projects = new Set(rename.projects);
  const add = (id: string, host: string | null, workspace: string): boolean => {
    const target = renamedPath(workspace, rename);
    if (target === workspace) return false;
    projects.add(workspace);
    if (!wishes.has(id)) wishes.set(id, { id, host, to: realPath(target) ?? target, requestId: null, renamed: true });
    return true;
  };
  for (const host of hosts) {
    const onUnreadable = (error: unknown): number => faults.push(`${host}: ${errorMessage(error)}`);
    await noting(faults, host, async () => {
      const found = (await (await storageOf(host))?.list(rename.from, onUnreadable)) ?? [];
      for (const { id, workspace } of found) add(id, host, workspace);
    });
  }
  for (const { own } of listSessions((error) => faults.push(errorMessage(error)))) {
    if ((only && own.host !== only) || (own.aliasOf === null && add(own.id, own.host, own.workspace))) continue;
    await noting(faults, printable(own.id), () => rename.isGone && namesOldPaths(own, rename) && visitors.push(own.id));
  }
  rename.projects = [...projects];
  return [...wishes.values()];
}

async function planMoves({ moves, faults }: RelinkPlan, wishes: Wish[]): Promise<void> {
  const followers = new Set<string>();
  for (const wish of wishes) {
    if (followers.has(wish.id)) continue;
    await noting(faults, `${printable(wish.id)} stays`, async () => {
      const { plan, journal } = await prepare(wish, false);
      if (plan.obstacle) throw new CdshError(plan.obstacle.reason);
      moves.push(wish);
      for (const follower of journal?.followers ?? []) followers.add(follower);
    });
  }
}

/** What fails is reported, and the rest still moves. Every step can be repeated, so running it again finishes the job. */
export function runRelink(plan: RelinkPlan, report: RelinkReport): Promise<void> {
  const { rename, moves, belongings } = plan;
  const faults: string[] = [];
  return withRelocationLock(async () => {
    writeAtomically(unfinishedFile(rename.to), rename.from);
    // These come first: a fence needs its worktree whole, and a project is known by its conversations.
    for (const belonging of belongings) {
      await noting(faults, `not done: ${belonging.what}`, async () => {
        const user = (await storageOf(belonging.host))?.inUse({ id: "", ...rename });
        if (user && (belonging.edits || belonging.files)) throw new CdshError(user);
        carry(belonging).forEach(report.onRemark);
      });
    }
    const owed: Journal[] = [];
    try {
      await inBatch(() => moveAll(moves, owed, faults, report));
    } finally {
      await editLedgers(owed, faults);
    }
    await renameInSessions(plan, faults);
    faults.forEach(report.onFault);
    if (faults.length + plan.faults.length === 0) fs.rmSync(unfinishedFile(rename.to), { force: true });
  });
}

async function moveAll(moves: Wish[], owed: Journal[], faults: string[], report: RelinkReport): Promise<void> {
  for (const [index, move] of moves.entries()) {
    const onProgress: OnProgress = ({ step, done, total }) =>
      report.onProgress({ step, done: index + done / (total || 1), total: moves.length });
    await noting(faults, `${printable(move.id)} stays`, async () => {
      onProgress({ step: "copying", done: 0, total: 1 });
      const { reason } = await attempt(move, { onProgress, owed });
      if (reason) throw new CdshError(reason);
      report.onMoved(move);
    });
  }
}

async function editLedgers(owed: Journal[], faults: string[]): Promise<void> {
  for (const [host, journals] of Map.groupBy(owed, (journal) => journal.host)) {
    await noting(faults, `${host}'s lists are not up to date until this is run again`, async () => {
      const storage = await storageOf(host);
      const user = journals[0] && storage?.inUse(journals[0]);
      if (user) throw new CdshError(user);
      applyEdits(storage?.edits?.(journals) ?? []);
      for (const { id } of journals) removeJournal(id);
    });
  }
}

/** Also the histories of those that an interrupted run has moved already. */
async function renameInSessions({ rename, visitors, moves }: RelinkPlan, faults: string[]): Promise<void> {
  const named = new Set([...visitors, ...moves.map(({ id }) => id)]);
  for (const { own } of listSessions()) {
    const hasMoved = own.formerWorkspaces.some((path) => renamedPath(path, rename) !== path);
    const hasStayed = own.aliasOf === null && renamedPath(own.workspace, rename) !== own.workspace;
    if (!hasStayed && (hasMoved || named.has(own.id)))
      await noting(faults, printable(own.id), () => renamePaths(own.id, rename));
  }
}

async function noting(faults: string[], subject: string, work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (error instanceof CdshError && error.exitCode === EXIT.cancelled) throw error;
    faults.push(`${subject}: ${errorMessage(error)}`);
  }
}
