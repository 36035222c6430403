import { rerootedGuard } from "../guard/build.ts";
import { CdshError, errorMessage } from "../system/errors.ts";
import { dirname } from "../system/paths.ts";
import { printable } from "../system/text.ts";
import { resumeRelocation, runRelocation } from "./engine.ts";
import { type Journal, journalFile, readJournal } from "./journal.ts";
import { type Preparation, prepareRelocation, type RelocationPlan, type Subject, takeHostLocks } from "./plan.ts";
import type { OnProgress } from "./stage.ts";
import { storageOf } from "./storages.ts";

// Joins the engine to the hosts' storages and the guard, for relocation.ts.

export type Wish = Pick<Subject, "id" | "host" | "to" | "requestId" | "renamed">;

export interface Outcome {
  /** `queued`: agreed, and waiting for the `reason` to pass. `unchanged`: it was there already. */
  state: "moved" | "queued" | "unchanged";
  plan: RelocationPlan;
  reason: string | null;
  /** Where the host's files went, the conversation itself first. */
  transfers: { from: string; to: string }[];
}

export interface Recovery {
  state: "finished" | "undone" | "stuck";
  message: string;
}

export async function prepare(wish: Wish, live: boolean): Promise<Preparation> {
  return prepareRelocation({ ...wish, live, storage: await storageOf(wish.host), reroot: rerootedGuard });
}

interface Attempt {
  live?: boolean;
  onProgress?: OnProgress;
  check?(plan: RelocationPlan): void;
  /** Collects the moves whose ledger the caller will edit. */
  owed?: Journal[];
}

/** Call with the move lock held. `check` sees the plan as it is now, and throws to stop it. */
export async function attempt(
  wish: Wish,
  { live = false, onProgress = () => {}, check, owed }: Attempt,
): Promise<Outcome> {
  const earlier = await recover(journalFile(wish.id), live);
  if (earlier?.state === "stuck") throw new CdshError(earlier.message);
  const { plan, journal, cargo } = await prepare(wish, live);
  check?.(plan);
  if (plan.obstacle?.kind === "refused") throw new CdshError(plan.obstacle.reason);
  const locks = journal && takeHostLocks(live ? { transfers: [] } : cargo);
  if (!journal || !locks) {
    return { state: "queued", plan, reason: plan.obstacle?.reason ?? "the conversation is open", transfers: [] };
  }
  const storage = journal.staging === null ? null : await storageOf(wish.host);
  const defersEdits = owed && storage?.hasLedger;
  await runRelocation({ journal, storage, live, defersEdits }, cargo.transfers, onProgress).finally(locks.release);
  if (defersEdits) owed.push(journal);
  return { state: plan.done ? "unchanged" : "moved", plan, reason: null, transfers: journal.transfers };
}

/** Call with the move lock held. Null when there is no such journal. */
export async function recover(path: string, live = false): Promise<Recovery | null> {
  let subject = "an interrupted move";
  try {
    const journal = readJournal(path);
    if (journal === null) return null;
    subject = `the interrupted move of ${printable(journal.id)} to ${printable(journal.to)}`;
    const storage = journal.staging === null ? null : await storageOf(journal.host);
    if (journal.staging !== null && (journal.home ?? dirname(journal.staging)) !== storage?.stagingRoot()) {
      throw new CdshError(
        `it began in another home of the host.\nSet the host's home as it was for ${printable(journal.staging)}.`,
      );
    }
    const state = await resumeRelocation({ journal, storage, live });
    return { state, message: `${subject} has been ${state}` };
  } catch (error) {
    return { state: "stuck", message: `${subject} cannot be finished yet: ${errorMessage(error)}` };
  }
}
