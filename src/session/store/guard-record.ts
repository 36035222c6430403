import { rmSync } from "node:fs";
import { writeAtomically } from "../../system/atomic.ts";
import { isAbsolutePath, isPathList, type JsonObject } from "../../system/json.ts";
import { withStateErrors } from "./errors.ts";
import { sessionFile } from "./locations.ts";
import { DamagedRecord, type FORMAT_VERSION, readVersioned } from "./record.ts";
import { backUpDamaged } from "./store.ts";

// Stores a session's guard: the paths that its commands may read and write.

/** Every path is a real path, fixed when the guard was set, since a guarded command could redirect a link. */
export interface Guard {
  version: typeof FORMAT_VERSION;
  write: string[];
  /** Null leaves everything readable. */
  read: string[] | null;
  /** What git needs outside the writable roots. */
  gitWrite: string[];
  gitRead: string[];
  /** Set by `--worktree`: the fenced checkout, and the repository's other ones. */
  worktree: string | null;
  otherCheckouts: string[];
  /** More writable paths: package caches, and a host's plans and memory. One that holds a guarded path is left out. */
  spare?: string[];
  /** True for the fence, which is worked out from the session's worktree for each call, and is never stored. */
  isFence?: boolean;
}

/** Throws when the record is damaged, so that callers refuse. */
export function readGuard(id: string): Guard | null {
  const wayOut = "Nothing runs until `cdsh guard set` or `cdsh guard clear` is run from outside the session.";
  return readVersioned(sessionFile(id, "guard"), isGuard, wayOut) as Guard | null;
}

/** Replaces the guard; null removes it. */
export function writeGuard(id: string, guard: Guard | null): void {
  withStateErrors(() => replaceGuard(id, guard));
}

function replaceGuard(id: string, guard: Guard | null): void {
  try {
    readGuard(id);
  } catch (error) {
    if (!(error instanceof DamagedRecord)) throw error;
    backUpDamaged(id, "guard");
  }
  const path = sessionFile(id, "guard");
  if (guard === null) {
    rmSync(path, { force: true });
    return;
  }
  writeAtomically(path, JSON.stringify(guard), { parents: "make" });
}

function isGuard(value: JsonObject): boolean {
  return (
    [value.write, value.gitWrite, value.gitRead, value.otherCheckouts, value.spare ?? []].every(isPathList) &&
    (value.read === null || isPathList(value.read)) &&
    (value.worktree === null || isAbsolutePath(value.worktree))
  );
}
