import { namesIn, readText, stat } from "../system/files.ts";
import { parseObject } from "../system/json.ts";
import { isWithin } from "../system/paths.ts";
import { type ByteString, toBytes } from "../system/text.ts";
import type { Difference } from "./entry.ts";
import { append, inStore, writeWhole } from "./store.ts";

/** A git command that undo runs before it restores files, unless the question `unless` succeeds. */
export interface Step {
  directory: string;
  args: string[];
  unless?: string[];
}

/** Something of git's that a call dropped or moved. Undo only prints the command that brings it back. */
export interface GitLoss {
  root: string;
  args: string[];
  /** A staged version, which git may have collected since. */
  content?: string;
}

/** Who made a call, and where. */
export interface Origin {
  /** Null for the user's own. */
  session: string | null;
  /** The sessions that it works for. A subagent's changes are its parent's too. */
  owners: string[];
  at: number;
  command: string;
  directory: string;
  checkout: string | null;
  /** The common git directory of each checkout that it touched. */
  repositories: string[];
  steps?: Step[];
  /** Set for an undo. */
  undoes?: number[];
}

export interface Change extends Origin {
  id: number;
  /** Sorted by path, so a folder comes before what it holds. */
  differences: Difference[];
  losses: GitLoss[];
  /** What the call may have changed unseen, or what makes the record doubtful, as sentences. */
  notes: string[];
  /** `unended`: the host never said that the call ran. `meanwhile`: the files changed while no call was running. */
  doubt?: "unended" | "meanwhile";
  /** An undo that was cut short, or was for some paths only. */
  isPartial?: boolean;
}

const SIZE_LIMIT = 1 << 30;

/** The counter is a file's length, so reading it is one `stat`, and no crash can leave it half written. */
export function lastChangeId(): number {
  return stat(inStore("last"))?.size ?? 0;
}

/** Hold `recording` around it. Returns the size of the record too. */
export function saveChange(unnumbered: Omit<Change, "id">): { change: Change; size: number } {
  do append(inStore("last"), ".");
  while (stat(inStore("changes", lastChangeId())));
  const change = { id: lastChangeId(), ...unnumbered };
  const text = JSON.stringify(change);
  writeWhole(inStore("changes", change.id), text);
  return { change, size: text.length };
}

export function readChange(id: number): Change | null {
  const value = parseObject(readText(inStore("changes", id), SIZE_LIMIT) ?? "");
  return value?.id === id && Array.isArray(value.differences) ? (value as unknown as Change) : null;
}

/** Newest first. */
export function changeIds(): number[] {
  return namesIn(inStore("changes"))
    .map(Number)
    .filter(Number.isInteger)
    .sort((a, b) => b - a);
}

/** Oldest first. */
export function changesAfter(id: number): Change[] {
  const ids = Array.from({ length: Math.max(0, lastChangeId() - id) }, (_, index) => id + 1 + index);
  return ids.flatMap((each) => readChange(each) ?? []);
}

/** One session's changes, or all of a repository, or all around a folder that is in none. */
export type Scope = { session: string } | { repository: string } | { folder: string };

export function isInScope(change: Origin & { differences?: Difference[] }, scope: Scope): boolean {
  if ("session" in scope) return change.session === scope.session || change.owners.includes(scope.session);
  if ("repository" in scope) return change.repositories.includes(scope.repository);
  const folder = toBytes(scope.folder);
  if (change.checkout === null && isWithin(scope.folder, change.directory)) return true;
  return isWithin(change.directory, scope.folder) || !!change.differences?.some(({ path }) => isWithin(path, folder));
}

export interface ListedChange extends Change {
  /** The undo that has taken it back, unless that was undone in turn. */
  undoneBy: number | null;
}

/** Newest first. Each is read only when it is asked for. */
export function* listChanges(scope: Scope | null): Generator<ListedChange> {
  const undone = new Map<number, number>();
  for (const id of changeIds()) {
    const change = readChange(id);
    if (change === null) continue;
    const undoneBy = undone.get(id) ?? null;
    if (undoneBy === null && !change.isPartial) for (const each of change.undoes ?? []) undone.set(each, id);
    if (scope === null || isInScope(change, scope)) yield { ...change, undoneBy };
  }
}

export interface ChangedFile extends Difference {
  change: "added" | "changed" | "deleted";
}

/** As people think of it: a folder counts only when nothing in it does. */
export function changedFiles(differences: Difference[]): ChangedFile[] {
  const parents = new Set(differences.map(({ path }) => path.slice(0, path.lastIndexOf("/")) as ByteString));
  return differences
    .filter(({ path, before, after }) => (before && after) || !parents.has(path))
    .map((each) => ({ ...each, change: each.before === null ? "added" : each.after === null ? "deleted" : "changed" }));
}

export function byPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : a.path > b.path ? 1 : 0;
}
