import { rerootedGuard } from "../guard/build.ts";
import { isMidTurn, liveHostPid } from "../session/activity/turn.ts";
import { configOrDefaults } from "../session/config.ts";
import { existingDirectory, sessionPosition } from "../session/directory.ts";
import { aliasesByOwner } from "../session/lifecycle.ts";
import { readGuard } from "../session/store/guard-record.ts";
import { FORMAT_VERSION, newRecord, type SessionRecord } from "../session/store/record.ts";
import { readRecord } from "../session/store/store.ts";
import { uniqueName } from "../system/atomic.ts";
import { CdshError, errorMessage } from "../system/errors.ts";
import { type Lock, takeLock } from "../system/lock.ts";
import { printable } from "../system/text.ts";
import { previewEdit } from "./edits.ts";
import { exists } from "./file-tree.ts";
import type { GuardChange, Journal } from "./journal.ts";
import { relocated, relocatedPath } from "./records.ts";
import { stagingRootFor } from "./stage.ts";
import { cachedInBatch, type RelocationRoute, type Storage, type StoredFiles, storageOf } from "./storage.ts";

// Works out what a relocation would do, and whether it can run. A relocation gives a session another workspace, and
// moves the conversation that its host (the agent's program) has stored.

const NO_FILES: StoredFiles = { transfers: [] };

export interface Obstacle {
  /** `busy`: the agent or its host is at work. That will end, so the relocation can be queued until then. */
  kind: "busy" | "refused";
  reason: string;
  /** For `busy`: a sentence that says when a queued relocation will happen. */
  outlook?: string;
}

/** What the user is shown, and what their agreement is bound to. */
export interface RelocationPlan extends RelocationRoute {
  host: string | null;
  /** Set when the plan answers an agent's request to relocate, or a queued one. */
  requestId: string | null;
  /** The folder was renamed, so paths below it move too. */
  renamed: boolean;
  /** The session's workspace is `to` already. */
  done: boolean;
  /** What will change, in a sentence each, for the user. */
  changes: string[];
  /** Why the relocation cannot run now. */
  obstacle: Obstacle | null;
}

/** Which session goes where. */
export type RelocationTask = Pick<RelocationPlan, "id" | "host" | "to" | "requestId" | "renamed">;

interface Preparation {
  plan: RelocationPlan;
  /** Null when there is an obstacle. */
  journal: Journal | null;
  files: StoredFiles;
}

/**
 * Plans a relocation, and changes nothing. In a `live` relocation the host is running, and its plugin keeps it from
 * writing to the conversation.
 */
export async function prepareRelocation(task: RelocationTask, { live = false } = {}): Promise<Preparation> {
  const { id, host, to, requestId, renamed } = task;
  const storage = await storageOf(host);
  const record = readRecord(id);
  const storedWorkspace = (await storage?.locate(id, record?.workspace ?? null)) ?? null;
  const from = storedWorkspace ?? record?.workspace;
  if (from === undefined) throw unknownSession(id, storage);
  const done = from === to && (record?.workspace ?? to) === to;
  const plan: RelocationPlan = { id, host, from, to, requestId, renamed, done, changes: [], obstacle: null };
  try {
    if (existingDirectory(to) !== to) throw new CdshError(`${printable(to)} has become a link to another directory`);
    const hasFilesToMove = storage !== null && storedWorkspace !== null && storedWorkspace !== to;
    const files = hasFilesToMove ? await storage.describe(plan) : NO_FILES;
    const records = affectedRecords(id, files);
    const journal = journalFor(plan, records, files, hasFilesToMove ? storage.stagingRoot() : undefined);
    plan.changes = describeChanges(journal, record, storage);
    checkDestinations(journal);
    if (hasFilesToMove) checkEdits(storage, journal);
    if (done) return { plan, journal, files };
    let reason = describeOpenTurn(id, records);
    if (reason === null && storage && !live) reason = whyHostMayWrite(storage, plan, records, files);
    if (reason === null) return { plan, journal, files };
    plan.obstacle = { kind: "busy", reason, outlook: describeOutlook(storage, records) };
  } catch (error) {
    plan.obstacle = { kind: "refused", reason: errorMessage(error) };
  }
  return { plan, journal: null, files: NO_FILES };
}

/** The records of the session, of its aliases and of the subagents that move with it. */
function affectedRecords(id: string, { followers: subagents = [] }: StoredFiles): SessionRecord[] {
  const aliases = cachedInBatch("aliases", aliasesByOwner).get(id) ?? [];
  const ids = [id, ...aliases.map((alias) => alias.id), ...subagents];
  return ids.map((each) => readRecord(each)).filter((record) => record !== null);
}

/** `stagingRoot` is undefined when none of the host's files move. */
function journalFor(
  plan: RelocationPlan,
  records: SessionRecord[],
  files: StoredFiles,
  stagingRoot: string | undefined,
): Journal {
  const { id, host, from, to, renamed } = plan;
  const record = records.find((each) => each.id === id);
  const [conversation] = files.transfers;
  return {
    version: FORMAT_VERSION,
    id,
    host,
    from,
    to,
    renamed,
    followers: files.followers ?? [],
    requestId: plan.requestId ?? record?.relocation?.requestId ?? null,
    staging: stagingRoot ? `${stagingRootFor(conversation?.from, stagingRoot)}/.cdsh-move-${uniqueName()}` : null,
    home: stagingRoot,
    transfers: files.transfers.map((transfer) => ({ from: transfer.from, to: transfer.to })),
    guards: guardChanges(records, { ...plan, from: record?.workspace ?? from }),
  };
}

/** Throws when one of the host's lists cannot be edited. A relink tries each file once, for all its conversations. */
function checkEdits(storage: Storage, journal: Journal): void {
  for (const edit of storage.edits?.([journal]) ?? [])
    cachedInBatch(`tried ${edit.path}`, () => void previewEdit(edit));
}

/** Locks each of these files that exists. Returns null, and holds none, if the host holds one of them. */
export function takeHostLocks(locks: string[] = []): Lock | null {
  const attempts = locks.filter(exists).map((path) => takeLock(path, 0));
  const release = (): void => {
    for (const lock of attempts) lock?.release();
  };
  if (!attempts.includes(null)) return { release };
  release();
  return null;
}

/** Says which of the sessions is answering a prompt. Null when none is. */
function describeOpenTurn(id: string, records: SessionRecord[]): string | null {
  const working = records.find(isMidTurn);
  if (!working) return null;
  return `${working.id === id ? "the agent" : `session ${printable(working.id)}`} is in the middle of a turn`;
}

function describeOutlook(storage: Storage | null, records: SessionRecord[]): string {
  if (storage === null) return "It moves when the turn ends.";
  const isOpenInHost = records.some((record) => isMidTurn(record) || liveHostPid(record) !== null);
  return storage.relocatesLive && isOpenInHost
    ? `${storage.title} moves it as soon as it is idle, and can stay open.`
    : `It moves when ${storage.title} exits.`;
}

/** Why the host may write to the conversation at any moment, or null. */
function whyHostMayWrite(
  storage: Storage,
  route: RelocationRoute,
  records: SessionRecord[],
  files: StoredFiles,
): string | null {
  const holderPid = records.map(liveHostPid).find((pid) => pid !== null);
  if (holderPid) return `${storage.title} has the conversation open (process ${holderPid})`;
  const locks = takeHostLocks(files.locks);
  locks?.release();
  return locks ? storage.inUse(route) : `${storage.title} has the conversation open`;
}

function guardChanges(records: SessionRecord[], plan: RelocationPlan): GuardChange[] {
  const changes: GuardChange[] = [];
  for (const { id } of records) {
    const before = readGuard(id);
    if (before === null) continue;
    const after = rerootedGuard(before, (root) => relocatedPath(root, plan));
    if (after !== before) changes.push({ id, before, after });
  }
  return changes;
}

function checkDestinations({ transfers }: Journal): void {
  const blocked = transfers.find(({ from, to }) => from !== to && exists(to));
  if (blocked) throw new CdshError(`${printable(blocked.to)} is in the way.\nMove it elsewhere, and try again.`);
}

/** `storage` is set for any known host, even one that has stored nothing for this session yet. */
function describeChanges(journal: Journal, record: SessionRecord | null, storage: Storage | null): string[] {
  const { followers: subagents, guards, transfers, staging } = journal;
  const destination = transfers[0] ? `, to ${printable(transfers[0].to)}` : "";
  const condition = storage?.sandbox === "optional" ? ", if you have turned it on" : "";
  const changes = [
    storage && staging !== null && `Storage: ${storage.title}'s stored conversation moves${destination}.`,
    describeDirectoryChange(journal, record ?? newRecord(journal.id, journal.host, journal.from)),
    storage?.sandbox && `Sandbox: ${storage.title}'s sandbox moves to the new workspace${condition}.`,
    storage && `Instructions and skills: ${storage.title} loads those of the new workspace.`,
    subagents.length > 0 &&
      `Subagents: ${subagents.length} ${subagents.length === 1 ? "moves" : "move"} along; forks stay.`,
    guards.length > 0 && "Guard: what it allowed in the old workspace, it allows in the new one instead.",
  ].filter((line) => typeof line === "string");
  if (changes.length > 0) return changes;
  return ["Only the workspace changes: commands start where they do now, and no host stores this session."];
}

/** Null when commands will start where they do now, as after an agent's request, which has moved the session. */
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
