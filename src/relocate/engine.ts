import fs from "node:fs";
import { dirname } from "node:path";
import { readRecord } from "../session/store/store.ts";
import { makePrivateDirectory } from "../system/atomic.ts";
import { debug } from "../system/debug.ts";
import { attempt, CdshError, errorMessage } from "../system/errors.ts";
import { isDirectory } from "../system/files.ts";
import { printable } from "../system/text.ts";
import { applyEdits } from "./edits.ts";
import { exists, fingerprint, syncDirectory, type UndoList } from "./file-tree.ts";
import { type Journal, journalFile, readRelocationJournal, removeJournal, writeRelocationJournal } from "./journal.ts";
import { prepareRelocation, type RelocationPlan, type RelocationTask, takeHostLocks } from "./plan.ts";
import { applyProjectData } from "./project-data.ts";
import { relocateRecords } from "./records.ts";
import { type OnProgress, stageTransfers } from "./stage.ts";
import { type Storage, storageOf, type Transfer } from "./storage.ts";
import {
  abandon,
  discardStaging,
  hasPlacedCopy,
  placeCopies,
  retiredPath,
  retireOriginals,
  stagedPath,
} from "./swap.ts";

// A relocation has four steps, and a failure undoes them in reverse:
// 1. The journal is written.
// 2. The new files are built in a staging folder on the conversation's volume, synced and compared.
// 3. The originals are renamed out and checked for writes since step 2. Then the copies are renamed in.
// 4. The host's lists and cdsh's records are updated, and the originals and the journal are removed.

export interface RelocationOutcome {
  /** `queued`: agreed, but it must wait, and `reason` says why. `unchanged`: the session was there already. */
  state: "relocated" | "queued" | "unchanged";
  plan: RelocationPlan;
  reason: string | null;
  /** Where the host's files went, the conversation itself first. */
  transfers: { from: string; to: string }[];
}

export type RunRelocation = (onProgress: OnProgress) => Promise<RelocationOutcome>;

export interface Recovery {
  state: "finished" | "undone" | "stuck";
  message: string;
}

interface Job {
  journal: Journal;
  /** Null when the host has nothing stored. */
  storage: Storage | null;
  /** The host is running. cdsh's plugin in it holds off writes to the conversation, and applies `storage.edits`. */
  live: boolean;
  /** The caller applies `storage.edits`, for many relocations at once, and then removes their journals. */
  defersEdits: boolean;
}

interface TryOptions {
  /** As in `Job`. */
  live?: boolean;
  onProgress?: OnProgress;
  /** Is given the up-to-date plan, and throws to stop the relocation. */
  check?(plan: RelocationPlan): void;
  /** Collects the journals of the relocations whose `storage.edits` the caller applies later. */
  deferred?: Journal[];
}

/** Relocates now, or returns `queued` while the host is busy. Call with the relocation lock held. */
export async function tryRelocation(
  task: RelocationTask,
  { live = false, onProgress = () => {}, check, deferred }: TryOptions,
): Promise<RelocationOutcome> {
  const recovery = await recover(journalFile(task.id), { live });
  if (recovery?.state === "stuck") throw new CdshError(recovery.message);
  const { plan, journal, files } = await prepareRelocation(task, { live });
  check?.(plan);
  if (plan.obstacle?.kind === "refused") throw new CdshError(plan.obstacle.reason);
  const locks = journal && takeHostLocks(live ? [] : files.locks);
  if (!journal || !locks) {
    debug?.("relocate", `${task.id} waits: ${plan.obstacle?.reason ?? "the host holds a lock"}`);
    return { state: "queued", plan, reason: plan.obstacle?.reason ?? "the conversation is open", transfers: [] };
  }
  const storage = journal.staging === null ? null : await storageOf(task.host);
  const defersEdits = deferred !== undefined && storage?.batchesEdits === true;
  await runRelocation({ journal, storage, live, defersEdits }, files.transfers, onProgress).finally(locks.release);
  if (defersEdits) deferred.push(journal);
  return { state: plan.done ? "unchanged" : "relocated", plan, reason: null, transfers: journal.transfers };
}

/** Finishes or undoes an interrupted relocation. Call with the relocation lock held. Null if there is no journal. */
export async function recover(path: string, { live = false } = {}): Promise<Recovery | null> {
  let subject = "an interrupted relocation";
  try {
    const journal = readRelocationJournal(path);
    if (journal === null) return null;
    subject = `the interrupted relocation of ${printable(journal.id)} to ${printable(journal.to)}`;
    const storage = journal.staging === null ? null : await storageOf(journal.host);
    refuseOtherHome(journal, storage);
    const remarks: string[] = [];
    const state = await resumeRelocation({ journal, storage, live, defersEdits: false }, remarks);
    return { state, message: [`${subject} has been ${state}`, ...remarks].join("\n") };
  } catch (error) {
    return { state: "stuck", message: `${subject} cannot be finished yet: ${errorMessage(error)}` };
  }
}

function refuseOtherHome({ staging, home }: Journal, storage: Storage | null): void {
  if (staging === null) return;
  if ((home ?? dirname(staging)) === storage?.stagingRoot()) return;
  throw new CdshError(
    `it began in another home of the host.\nSet the host's home as it was for ${printable(staging)}.`,
  );
}

/** Does the whole relocation, or throws with everything as it was. */
async function runRelocation(job: Job, transfers: Transfer[], onProgress: OnProgress): Promise<void> {
  const { journal, storage, live } = job;
  debug?.("relocate", `${journal.id} from ${journal.from} to ${journal.to}; files: ${transfers.length}`);
  const undo: UndoList = [];
  try {
    const fingerprints = transfers.map(({ from }) => fingerprint(from));
    writeRelocationJournal(journal);
    if (journal.staging) {
      fs.mkdirSync(journal.staging, { mode: 0o700 });
      await stageTransfers(transfers, (index) => stagedPath(journal, index), onProgress);
      syncDirectory(journal.staging);
    }
    // Copying takes time, in which the host may have been started.
    const whyInUse = live ? null : storage?.inUse(journal);
    if (whyInUse) throw new CdshError(whyInUse);
    retireOriginals(journal);
    const changed = transfers.find((_, index) => fingerprint(retiredPath(journal, index)) !== fingerprints[index]);
    if (changed) throw new CdshError(`${printable(changed.from)} was written to during the relocation`);
    placeCopiesAndUpdateRecords(job, undo);
  } catch (error) {
    debug?.("relocate", `rolling back: ${errorMessage(error)}`);
    rollBack(journal, undo, error);
    throw error;
  }
  // The relocation is done. If this fails, the journal stays, and the next recovery removes the rest.
  attempt(() => cleanUp(job));
}

/** Finishes or undoes an interrupted relocation. Throws, and keeps the journal, when neither is safe now. */
async function resumeRelocation(job: Job, remarks: string[]): Promise<"finished" | "undone"> {
  const { journal, storage, live } = job;
  if (!(await mustFinish(job))) {
    remarks.push(...mergeSideFolders(journal, "from"));
    abandon(journal);
    return "undone";
  }
  const whyInUse = live ? null : storage?.inUse(journal);
  if (whyInUse) throw new CdshError(`${whyInUse}.\nClose it, and run \`cdsh relocate\` again.`);
  if (journal.staging) makePrivateDirectory(journal.staging);
  remarks.push(...mergeSideFolders(journal, "to"));
  placeCopiesAndUpdateRecords(job, []);
  cleanUp(job);
  return "finished";
}

/**
 * Merges staged side folders into those that the host has recreated, and returns remarks for the user. A side folder
 * lies beside a conversation's file, and a host may recreate it when it resumes after an interrupted relocation.
 * Nothing is merged when subagents move too: their folders can be conversations, which must never be mixed.
 */
function mergeSideFolders(journal: Journal, side: "from" | "to"): string[] {
  if (journal.followers.length > 0) return [];
  const stagingPathOf = side === "to" ? stagedPath : retiredPath;
  const routes = journal.transfers.map((each, index) => ({ from: stagingPathOf(journal, index), to: each[side] }));
  // The first transfer is the conversation itself.
  const sideRoutes = routes.slice(1);
  return applyProjectData({ files: sideRoutes.filter(({ from, to }) => isDirectory(from) && isDirectory(to)) });
}

/** Whether an interrupted relocation got so far that it can only be finished. The first transfer is the conversation. */
async function mustFinish({ journal, storage }: Job): Promise<boolean> {
  if (storage === null) return readRecord(journal.id)?.workspace === journal.to;
  if (hasPlacedCopy(journal)) return true;
  if (exists(stagedPath(journal, 0))) return false;
  return (await storage.locate(journal.id, journal.to)) === journal.to;
}

function placeCopiesAndUpdateRecords({ journal, storage, live, defersEdits }: Job, undo: UndoList): void {
  placeCopies(journal, undo);
  if (storage?.edits && !live && !defersEdits) applyEdits(storage.edits([journal]), journal.staging, undo);
  if (storage?.commit) undo.push(storage.commit(journal));
  relocateRecords(journal, undo);
}

function cleanUp({ journal, storage, live, defersEdits }: Job): void {
  discardStaging(journal);
  // The journal stays until the plugin, or the relink, has made the storage's edits.
  const hasPendingEdits = (live || defersEdits) && storage?.edits;
  if (!hasPendingEdits) removeJournal(journal.id);
}

/** Undoes the steps in reverse, so that an interruption leaves a state that the relocation itself passed through. */
function rollBack(journal: Journal, undo: UndoList, cause: unknown): void {
  try {
    for (const step of undo.reverse()) step();
    abandon(journal);
  } catch (error) {
    throw new CdshError(
      `${errorMessage(cause)}\nUndoing the relocation failed too: ${errorMessage(error)}\n` +
        "Nothing is lost. Once that is put right, `cdsh relocate` finishes or undoes it.",
    );
  }
}
