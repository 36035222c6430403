import { rerootedGuard } from "../guard/build.ts";
import { configOrDefaults } from "../session/config.ts";
import { existingDirectory, sessionPosition } from "../session/directory.ts";
import { readGuard } from "../session/guard-record.ts";
import { aliasesByOwner } from "../session/lifecycle.ts";
import { FORMAT_VERSION, newRecord, type SessionRecord } from "../session/record.ts";
import { readRecord } from "../session/store.ts";
import { isMidTurn, openingProcess } from "../session/turn.ts";
import { uniqueName } from "../system/atomic.ts";
import { CdshError, errorMessage } from "../system/errors.ts";
import { type Lock, takeLock } from "../system/lock.ts";
import { printable } from "../system/text.ts";
import { tryEdit } from "./edits.ts";
import { exists } from "./file-tree.ts";
import type { GuardChange, Journal } from "./journal.ts";
import { relocated, shifted } from "./records.ts";
import { stagingRootFor } from "./stage.ts";
import { listedOnce, type Route, type Storage, type StoredFiles, storageOf } from "./storage.ts";

export interface Obstacle {
  /** `busy` passes by itself, so the relocation can be queued. */
  kind: "busy" | "refused";
  reason: string;
}

/** What the user is shown, and what their agreement is bound to. */
export interface RelocationPlan extends Route {
  host: string | null;
  /** Set when the plan answers a request. */
  requestId: string | null;
  /** The folder was renamed, so paths below it move too. */
  renamed: boolean;
  /** The session is there already. */
  done: boolean;
  /** In plain words, one line each. */
  changes: string[];
  /** Why the relocation cannot run now. */
  obstacle: Obstacle | null;
}

/** Which session goes where. */
export type RelocationTask = Pick<RelocationPlan, "id" | "host" | "to" | "requestId" | "renamed">;

export interface Preparation {
  plan: RelocationPlan;
  /** Null when there is an obstacle. */
  journal: Journal | null;
  files: StoredFiles;
}

/**
 * Looks at everything and changes nothing. With `live`, the host's plugin holds the conversation, so the host may run.
 */
export async function prepareRelocation(task: RelocationTask, { live = false } = {}): Promise<Preparation> {
  const { id, host, to, requestId, renamed } = task;
  const storage = await storageOf(host);
  const record = readRecord(id);
  const stored = (await storage?.locate(id, record?.workspace ?? null)) ?? null;
  const from = stored ?? record?.workspace;
  if (from === undefined) throw unknownSession(id, storage);
  const done = from === to && (record?.workspace ?? to) === to;
  const plan: RelocationPlan = { id, host, from, to, requestId, renamed, done, changes: [], obstacle: null };
  const prepared: Preparation = { plan, journal: null, files: { transfers: [] } };
  try {
    if (existingDirectory(to) !== to) throw new CdshError(`${printable(to)} has become a link to another directory`);
    const source = stored === null || stored === to ? null : storage;
    const files = (await source?.describe(plan)) ?? prepared.files;
    const followers = files.followers ?? [];
    const aliases = (listedOnce("aliases", aliasesByOwner).get(id) ?? []).map((alias) => readRecord(alias.id));
    const records = [record, ...aliases, ...followers.map(readRecord)].filter((member) => member !== null);
    const journal: Journal = {
      version: FORMAT_VERSION,
      id,
      host,
      from,
      to,
      renamed,
      followers,
      requestId: requestId ?? record?.relocation?.requestId ?? null,
      staging: source && `${stagingRootFor(files.transfers[0]?.from, source.stagingRoot())}/.cdsh-move-${uniqueName()}`,
      home: source?.stagingRoot(),
      transfers: files.transfers.map((transfer) => ({ from: transfer.from, to: transfer.to })),
      guards: guardChanges(records, { ...plan, from: record?.workspace ?? from }),
    };
    plan.changes = describeChanges(journal, record, storage);
    checkDestinations(journal);
    for (const edit of source?.edits?.([journal]) ?? []) listedOnce(`tried ${edit.path}`, () => tryEdit(edit).length);
    const busy = done ? null : busyReason(live ? null : storage, plan, records, files);
    if (busy === null) return { plan, journal, files };
    plan.obstacle = { kind: "busy", reason: busy };
  } catch (error) {
    plan.obstacle = { kind: "refused", reason: errorMessage(error) };
  }
  return prepared;
}

/** Null when the host holds one of the locks. */
export function takeHostLocks(locks: string[] = []): Lock | null {
  const taken = locks.filter(exists).map((path) => takeLock(path, 0));
  const release = (): void => {
    for (const lock of taken) lock?.release();
  };
  if (!taken.includes(null)) return { release };
  release();
  return null;
}

function busyReason(
  storage: Storage | null,
  route: Route,
  records: SessionRecord[],
  files: StoredFiles,
): string | null {
  const working = records.find(isMidTurn);
  if (working)
    return `${working.id === route.id ? "the agent" : `session ${printable(working.id)}`} is in the middle of a turn`;
  if (storage === null) return null;
  const holder = records.map(openingProcess).find((pid) => pid !== null);
  if (holder) return `${storage.title} has the conversation open (process ${holder})`;
  const locks = takeHostLocks(files.locks);
  locks?.release();
  return locks ? storage.inUse(route) : `${storage.title} has the conversation open`;
}

function guardChanges(records: SessionRecord[], plan: RelocationPlan): GuardChange[] {
  return records.flatMap(({ id }) => {
    const before = readGuard(id);
    const after = before && rerootedGuard(before, (root) => shifted(root, plan));
    return before && after && after !== before ? [{ id, before, after }] : [];
  });
}

function checkDestinations({ transfers }: Journal): void {
  const taken = transfers.find(({ from, to }) => from !== to && exists(to));
  if (taken) throw new CdshError(`${printable(taken.to)} is in the way.\nMove it elsewhere, and try again.`);
}

/** `storage` is the host's, even where it has nothing stored yet. */
function describeChanges(journal: Journal, record: SessionRecord | null, storage: Storage | null): string[] {
  const { followers, guards, transfers, staging } = journal;
  const place = transfers[0] ? `, to ${printable(transfers[0].to)}` : "";
  const condition = storage?.sandbox === "optional" ? ", if you have turned it on" : "";
  return [
    storage && staging !== null && `Storage: ${storage.title}'s stored conversation moves${place}.`,
    describeDirectoryChange(journal, record ?? newRecord(journal.id, journal.host, journal.from)),
    storage?.sandbox && `Sandbox: ${storage.title}'s sandbox moves to the new workspace${condition}.`,
    storage && `Instructions and skills: ${storage.title} loads those of the new workspace.`,
    followers.length > 0 &&
      `Subagents: ${followers.length} ${followers.length === 1 ? "moves" : "move"} along; forks stay.`,
    guards.length > 0 && "Guard: what it allowed in the old workspace, it allows in the new one instead.",
  ].filter((line) => typeof line === "string");
}

/** Null after an agent's request, which has moved its commands to the target already. */
function describeDirectoryChange(journal: Journal, record: SessionRecord): string | null {
  const config = configOrDefaults();
  const before = sessionPosition(record, config).directory;
  const after = sessionPosition(relocated(record, journal), config).directory;
  if (before === after) return null;
  return `Directory: commands start in ${printable(after)}, and no longer in ${printable(before)}.`;
}

function unknownSession(id: string, storage: Storage | null): CdshError {
  return new CdshError(
    storage
      ? `${storage.title} has no stored conversation ${printable(id)}.\nCheck the id, and the host's home variable.`
      : `there is no session ${printable(id)}.\nSee \`cdsh session list\`, or name its host with --host.`,
  );
}
