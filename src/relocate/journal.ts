import fs from "node:fs";
import { basename } from "node:path";
import { withStateErrors } from "../session/store/errors.ts";
import type { Guard } from "../session/store/guard-record.ts";
import { sessionFolder, statePath } from "../session/store/locations.ts";
import { type FORMAT_VERSION, readVersioned } from "../session/store/record.ts";
import { writeAtomically } from "../system/atomic.ts";
import { CdshError } from "../system/errors.ts";
import { namesIn } from "../system/files.ts";
import { isAbsolutePath, isObject, type JsonObject } from "../system/json.ts";
import { awaitLock } from "../system/lock.ts";
import { syncDirectory } from "./file-tree.ts";
import type { FileRoute } from "./storage.ts";

export interface GuardChange {
  id: string;
  before: Guard;
  after: Guard;
}

/**
 * What a relocation intends. The journal is written only once, and progress is read from the files, so a relocation
 * can be undone even on a full disk.
 */
export interface Journal extends FileRoute {
  version: typeof FORMAT_VERSION;
  host: string | null;
  /** The folder that holds the copies and the originals during the swap; null when the host has nothing stored. */
  staging: string | null;
  /** The storage's `stagingRoot` at the time, to notice that the host's home variable has changed since. */
  home?: string;
  guards: GuardChange[];
  /** The folder was renamed, so paths below it move too. */
  renamed: boolean;
  /** The session's request when the relocation began. Finishing clears this request, and keeps a later one. */
  requestId: string | null;
}

const LOCK_WAIT_MS = 30_000;

export function writeRelocationJournal(journal: Journal): void {
  writeAtomically(journalFile(journal.id), JSON.stringify(journal), { parents: "make" });
  syncDirectory(journalsDirectory());
}

export function removeJournal(id: string): void {
  fs.rmSync(journalFile(id), { force: true });
}

export function journalFile(id: string): string {
  return `${journalsDirectory()}/${basename(sessionFolder(id))}.json`;
}

export function journalFiles(): string[] {
  const names = namesIn(journalsDirectory()).filter((name) => /^\w+\.json$/.test(name));
  return names.map((name) => `${journalsDirectory()}/${name}`);
}

export function readRelocationJournal(path: string): Journal | null {
  const advice =
    "It records an interrupted relocation. Look for a .cdsh-move-* folder in the host's home before removing it.";
  return readVersioned(path, isJournal, advice) as Journal | null;
}

/** Runs one relocation at a time, since two may edit the same list of a host's conversations. */
export async function withRelocationLock<Result>(work: () => Promise<Result>): Promise<Result> {
  using lock = await awaitLock(`${journalsDirectory()}/lock`, LOCK_WAIT_MS).catch(explainStateError);
  if (lock === null) throw new CdshError("another relocation is in progress.\nTry again when it has finished.");
  return await work();
}

function explainStateError(error: unknown): never {
  return withStateErrors(() => {
    throw error;
  });
}

function journalsDirectory(): string {
  return statePath("journals");
}

function isJournal(value: JsonObject): boolean {
  const isRoute = (route: unknown): boolean => isObject(route) && [route.from, route.to].every(isAbsolutePath);
  return (
    typeof value.id === "string" &&
    isRoute(value) &&
    (value.staging === null || (isAbsolutePath(value.staging) && basename(value.staging).startsWith(".cdsh-move-"))) &&
    Array.isArray(value.transfers) &&
    value.transfers.every(isRoute) &&
    [value.followers, value.guards].every(Array.isArray)
  );
}
