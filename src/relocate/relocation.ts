import { isInsideCommand } from "../session/identity.ts";
import { listSessions } from "../session/lifecycle.ts";
import { findSession, openSession } from "../session/session.ts";
import { placeAt } from "../session/store/record.ts";
import { readRecord, updateRecord } from "../session/store/store.ts";
import { uniqueName } from "../system/atomic.ts";
import { attempt, CdshError, EXIT, errorMessage } from "../system/errors.ts";
import { stat } from "../system/files.ts";
import { realPathOrGiven } from "../system/native-files.ts";
import { printable } from "../system/text.ts";
import { type Recovery, type RelocationOutcome, recover, tryRelocation } from "./engine.ts";
import { journalFile, journalFiles, removeJournal, withRelocationLock } from "./journal.ts";
import { prepareRelocation, type RelocationPlan } from "./plan.ts";
import { agreedRequest, amendRequest, queueForUser, requestChanged } from "./requests.ts";
import type { OnProgress } from "./stage.ts";

// Relocation, as the command line, the TUI and the hosts' adapters ask for it. This file is costly to load, so what
// hooks need on every call is in requests.ts.

interface PlanQuery {
  id: string;
  /** Absolute. Without it, the plan is for the session's waiting, queued or failed request. */
  target?: string;
  /** For a stored conversation that cdsh has never seen. */
  host?: string;
}

/** Plans a relocation, and changes nothing. A relocation that cannot run still has a plan, with an `obstacle`. */
export async function planRelocation({ id, target, host }: PlanQuery): Promise<RelocationPlan> {
  const record = findSession(id)?.record;
  if (host && record?.host && host !== record.host) {
    throw new CdshError(`session ${printable(id)} belongs to ${printable(record.host)}, not ${printable(host)}.`);
  }
  const request = target === undefined ? record?.relocation : null;
  const to = target === undefined ? request?.target : realPathOrGiven(target);
  if (to === undefined)
    throw new CdshError(`no relocation of ${printable(id)} is waiting.\nName a directory to relocate it to.`);
  const task = { id: record?.id ?? id, host: record?.host ?? host ?? null, to, renamed: false };
  return (await prepareRelocation({ ...task, requestId: request?.requestId ?? null })).plan;
}

/** Runs a relocation that the user asked for. Throws, with nothing changed, when it fails or the host is busy. */
export async function relocateNow(plan: RelocationPlan, onProgress?: OnProgress): Promise<RelocationOutcome> {
  const outcome = await relocateAsShown(plan, onProgress);
  if (outcome.state !== "queued") return outcome;
  throw new CdshError(
    `${outcome.reason}.\nTry again when that is over, or approve the relocation in \`cdsh ui\`, which queues it.`,
  );
}

/** Relocates now, or queues it while the host is busy. Throws if it fails, or the request is not the one shown. */
export async function approve(plan: RelocationPlan, onProgress?: OnProgress): Promise<RelocationOutcome> {
  const outcome = await relocateAsShown(plan, onProgress);
  if (outcome.state !== "queued") return outcome;
  openSession({ id: plan.id, host: plan.host, workspace: plan.from });
  queueForUser(plan.id, plan.to, plan.requestId);
  return outcome;
}

/** Clears the request, and leaves the session in its directory. Throws when a later request has replaced it. */
export function decline({ id, requestId }: Pick<RelocationPlan, "id" | "requestId">): void {
  if (requestId === null) return;
  const isCleared = amendRequest(id, requestId, null);
  if (!isCleared && readRecord(id)?.relocation) throw requestChanged();
}

/**
 * Carries out the session's queued relocation, if it has one and nothing is busy. A failure is recorded in the request,
 * for the user and the agent to see, then thrown. `live` is for cdsh's plugin in a running host, which holds off writes
 * to the conversation. If the storage has `edits`, the plugin applies them and then calls `confirmLiveRelocation`.
 */
export async function carryOutQueued(
  sessionId: string,
  options: { live?: boolean; onProgress?: OnProgress } = {},
): Promise<RelocationOutcome | null> {
  const record = findSession(sessionId)?.record;
  if (record?.relocation?.state !== "queued") return null;
  const { id, host } = record;
  return withRelocationLock(async () => {
    const request = agreedRequest(id);
    if (request === null) return null;
    const { target: to, requestId } = request;
    return tryRelocation({ id, host, to, requestId, renamed: false }, options).catch((error) =>
      recordFailure(id, requestId, error),
    );
  });
}

/** Called once the plugin has made the storage's edits. */
export function confirmLiveRelocation(id: string): void {
  removeJournal(id);
}

/** The plugin could not update its host after a live relocation: puts the files back, and records why. */
export async function revertLiveRelocation(
  { id, from, to }: Pick<RelocationPlan, "id" | "from" | "to">,
  reason: string,
): Promise<void> {
  const host = readRecord(id)?.host ?? null;
  const wayBack = { id, host, to: from, requestId: null, renamed: false };
  const outcome = await withRelocationLock(() => tryRelocation(wayBack, { live: true }));
  if (outcome.state === "queued") throw new CdshError(`the relocation could not be undone: ${outcome.reason}`);
  updateRecord(id, (record) => ({
    ...record,
    formerWorkspaces: record.formerWorkspaces.filter((path) => path !== to),
    // The agent has been told that it works in `to`, so its commands still start there.
    override: placeAt(to),
    previous: from,
    relocation: { target: to, state: "failed", error: oneLine(reason), requestId: uniqueName(), approvedBy: null },
  }));
  removeJournal(id);
}

/** For a plugin whose call of `carryOutQueued` died: finishes or undoes the relocation. The record says which. */
export async function recoverLiveRelocation(id: string): Promise<void> {
  const recovery = await withRelocationLock(() => recover(journalFile(id), { live: true }));
  if (recovery?.state === "stuck") throw new CdshError(recovery.message);
}

/** Finishes or undoes every relocation that was killed. */
export async function recoverRelocations(): Promise<Recovery[]> {
  if (journalFiles().length === 0) return [];
  return withRelocationLock(async () => {
    const recoveries: (Recovery | null)[] = [];
    for (const path of journalFiles()) recoveries.push(await recover(path));
    return recoveries.filter((recovery) => recovery !== null);
  });
}

/** Carries out every queued relocation whose host has gone without doing so. Returns a line for each. */
export async function settleQueuedRelocations(): Promise<string[]> {
  const lines: string[] = [];
  for (const { own } of listSessions()) {
    if (own.relocation?.state !== "queued") continue;
    const subject = `the queued relocation of ${printable(own.id)} to ${printable(own.relocation.target)}`;
    await carryOutQueued(own.id).then(
      (outcome) => outcome && lines.push(`${subject} ${outcome.reason ? `waits: ${outcome.reason}` : "is done"}`),
      (error) => lines.push(`${subject} failed: ${errorMessage(error)}`),
    );
  }
  return lines;
}

export function hasInterruptedRelocation(id: string): boolean {
  return stat(journalFile(id)) !== null;
}

export function refuseInsideCommand(): void {
  if (!isInsideCommand()) return;
  throw new CdshError(
    "a relocation made inside an agent's command is not the user's.\n" +
      "Ask for it with `cdsh cd DIR --workspace`; the user approves it from a terminal of their own.",
  );
}

async function relocateAsShown(shown: RelocationPlan, onProgress?: OnProgress): Promise<RelocationOutcome> {
  refuseInsideCommand();
  const { id, requestId } = shown;
  const check = (plan: RelocationPlan): void => {
    if (plan.done) return;
    if (requestId !== null && readRecord(id)?.relocation?.requestId !== requestId) throw requestChanged();
    if (plan.from !== shown.from)
      throw new CdshError("the session has been relocated since the plan was shown.\nLook again.");
  };
  return withRelocationLock(() =>
    tryRelocation(shown, { onProgress, check }).catch((error) => recordFailure(id, requestId, error)),
  );
}

function recordFailure(id: string, requestId: string | null, error: unknown): never {
  const isCancelled = error instanceof CdshError && error.exitCode === EXIT.cancelled;
  const reason = oneLine(errorMessage(error));
  // Recording may fail too, as on a full disk, and must not hide the original error.
  if (requestId !== null && !isCancelled)
    attempt(() => amendRequest(id, requestId, { state: "failed", error: reason }));
  throw error;
}

function oneLine(message: string): string {
  return message.split("\n").map(printable).join(" ");
}
