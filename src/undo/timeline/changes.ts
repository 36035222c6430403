import { isWithin } from "../../system/paths.ts";
import { type ByteString, toBytes } from "../../system/text.ts";
import { byPath, type Difference, isSame } from "../scan/entry.ts";
import {
  differencesOf,
  type GitLoss,
  type GitStep,
  type LogRecord,
  type Origin,
  type Stash,
  type StoredRecord,
} from "./record.ts";
import { refRestoringCommands } from "./ref-commands.ts";

// Computes changes from the timelines' records, as pure functions. A change is what one call did to files.

type AnyRecord = StoredRecord | LogRecord;

const MAX_UNDO_LOOKBACK = 200;

export interface ChangedPath extends Difference {
  /** Who else may have done this. Null is the user. */
  sharedWith?: (string | null)[];
}

/** What one call did, or what happened between two checkpoints while no call could have done it. */
export class Change {
  readonly id: number;
  /** Null for a change that was made between calls. */
  readonly call: Origin | null;
  /** The undo that has taken it back, unless that was undone in turn. */
  undoneBy: number | null = null;
  private readonly records: AnyRecord[];
  private readonly isComplete: boolean;
  private readonly isNestedCallsWork: (difference: Difference, record: AnyRecord) => boolean;
  private cachedDifferences: ChangedPath[] | undefined;
  private inferredUndoes: number[] | undefined;

  constructor(id: number, records: AnyRecord[], isComplete: boolean, isNestedCallsWork: Change["isNestedCallsWork"]) {
    this.id = id;
    this.records = records;
    this.isComplete = isComplete;
    this.isNestedCallsWork = isNestedCallsWork;
    this.call = records[0]?.call ?? null;
  }

  get session(): string | null {
    return this.call?.session ?? null;
  }

  get at(): number {
    return this.call?.at ?? this.records[0]?.at ?? 0;
  }

  get checkout(): string | null {
    if (this.call) return this.call.checkout;
    return this.records.find(({ root, repository }) => repository !== null && root !== repository)?.root ?? null;
  }

  get directory(): string {
    return this.call?.directory ?? this.checkout ?? (this.records[0]?.root || "/");
  }

  /** The roots of its timelines. */
  get roots(): string[] {
    return [...new Set(this.records.map(({ root }) => root))];
  }

  get repositories(): string[] {
    const all = [this.call?.repository, ...this.records.map(({ repository }) => repository)];
    return [...new Set(all.flatMap((each) => each ?? []))];
  }

  /** The branch that it left each checkout on. Null is a detached HEAD. */
  get branches(): Map<string, string | null> {
    return new Map(this.records.flatMap(({ root, branch }) => (branch === undefined ? [] : [[root, branch]])));
  }

  /** The first and last state of each path. Sorted by path, so a folder comes before what it holds. */
  get differences(): ChangedPath[] {
    this.cachedDifferences ??= this.mergeDifferences();
    return this.cachedDifferences;
  }

  get steps(): GitStep[] {
    return this.call?.steps ?? [];
  }

  get droppedStashes(): (Stash & { repository: string })[] {
    return this.records.flatMap(({ root, droppedStashes = [] }) =>
      droppedStashes.map((each) => ({ ...each, repository: root })),
    );
  }

  get pruned(): string[] {
    return [...new Set(this.records.flatMap(({ pruned }) => pruned ?? []))];
  }

  get losses(): GitLoss[] {
    const moves = this.records.flatMap(({ root, moves = [] }) => moves.map((move) => ({ ...move, repository: root })));
    const recorded = this.records.flatMap(({ losses }) => losses ?? []);
    // One of cdsh's own commands supplies its own git commands, so none are derived from the moves.
    if (this.call?.losses || this.call?.steps) return this.call.losses ?? [];
    return [...refRestoringCommands(moves, () => this.differences.length > 0), ...recorded];
  }

  get notes(): string[] {
    return this.records.flatMap(({ notes }) => notes ?? []);
  }

  get isDoubtful(): boolean {
    return this.records.some(({ isDoubtful }) => isDoubtful);
  }

  /** The changes that it took back. */
  get undoes(): number[] {
    return this.inferredUndoes ?? this.call?.undoes ?? [];
  }

  /** An undo that was cut short, or was for some paths only. */
  get isPartial(): boolean {
    return Boolean(this.call?.undoes?.length) && !this.isComplete;
  }

  /**
   * Works out which `earlier` changes this one took back, if those explain all of its differences. An undo inside a
   * sandbox cannot record that itself.
   */
  inferUndoes(earlier: Change[]): void {
    const unexplained = new Map<ByteString, Difference>(this.differences.map((each) => [each.path, each]));
    const undone: number[] = [];
    for (const { id, differences } of earlier) {
      const isReversed = ({ path, after }: Difference): boolean =>
        unexplained.has(path) && isSame(after, unexplained.get(path)?.before ?? null);
      if (unexplained.size === 0 || differences.length === 0 || !differences.every(isReversed)) continue;
      undone.push(id);
      for (const { path, before } of differences) {
        const rest = { path, before, after: unexplained.get(path)?.after ?? null };
        if (isSame(rest.before, rest.after)) unexplained.delete(path);
        else unexplained.set(path, rest);
      }
    }
    if (unexplained.size === 0) this.inferredUndoes = undone;
  }

  private mergeDifferences(): ChangedPath[] {
    const paths = new Map<ByteString, ChangedPath>();
    for (const record of this.records) {
      const isUnconfirmed = record.isProvisional && !this.isComplete;
      const sharedWith = isUnconfirmed ? [...new Set([...(record.sharedWith ?? []), null])] : record.sharedWith;
      for (const each of differencesOf(record)) {
        if (this.call === null && this.isNestedCallsWork(each, record)) continue;
        const first = paths.get(each.path);
        if (first === undefined) paths.set(each.path, sharedWith ? { ...each, sharedWith } : each);
        else paths.set(each.path, { ...joined(first, each), sharedWith: first.sharedWith ?? sharedWith });
      }
    }
    return withoutBuildFolders([...paths.values()])
      .filter(({ before, after }) => !isSame(before, after))
      .sort(byPath);
  }
}

/** Joins two differences of one path. Two timelines may have seen the same step, one of them with no copy. */
function joined(first: Difference, next: Difference): Difference {
  const isRepeat = isSame(first.before, next.before) && isSame(first.after, next.after);
  const hasCopy = isRepeat && next.before !== null && !next.before.skipped;
  return {
    path: first.path,
    before: hasCopy ? next.before : first.before,
    after: isRepeat && next.after?.skipped ? first.after : next.after,
  };
}

/** Leaves out build folders that appeared or vanished, unless they were only moved. */
export function withoutBuildFolders<Each extends Difference>(differences: Each[]): Each[] {
  const identities = (side: "before" | "after"): Set<string | undefined> =>
    new Set(differences.filter((each) => each[side]?.skipped === "remade").map((each) => each[side]?.identity));
  const vanished = identities("before");
  const appeared = identities("after");
  return differences.filter(({ before, after }) => {
    if (before?.skipped === "remade" && after === null) return appeared.has(before.identity);
    return after?.skipped === "remade" && before === null ? vanished.has(after.identity) : true;
  });
}

/** Groups records into changes, newest first, and marks those that were undone. */
export function changesIn(unsorted: AnyRecord[]): Change[] {
  const records = unsorted.toSorted((a, b) => a.at - b.at);
  const completedCalls = new Set(records.filter(({ isComplete }) => isComplete).map(({ call }) => call?.name));
  const lastIdOfCall = new Map(
    records.flatMap(({ id, call }) => (id === undefined || call === null ? [] : [[call.name, id]])),
  );
  // A record without an id joins its call's last change. Those that have none are grouped under 0, and dropped.
  const byId = Map.groupBy(records, ({ id, call }) => id ?? (call && lastIdOfCall.get(call.name)) ?? 0);
  byId.delete(0);
  const isNestedCallsWork = nestedCallsWorkTest(records);
  const changes = [...byId]
    .sort(([a], [b]) => b - a)
    .map(([id, own]) => new Change(id, own, completedCalls.has(own[0]?.call?.name), isNestedCallsWork));
  const undone = new Map<number, number>();
  changes.forEach((change, index) => {
    if (change.call?.undoes?.length === 0) change.inferUndoes(changes.slice(index + 1, index + 1 + MAX_UNDO_LOOKBACK));
    change.undoneBy = undone.get(change.id) ?? null;
    if (change.undoneBy === null && !change.isPartial) for (const id of change.undoes) undone.set(id, change.id);
  });
  return changes;
}

/**
 * Returns a test for differences that a call made where one checkout lies inside another. Both timelines log those,
 * but one of them logs them with no call, as if the user had made them.
 */
function nestedCallsWorkTest(records: AnyRecord[]): (difference: Difference, record: AnyRecord) => boolean {
  const keyOf = ({ path, before, after }: Difference): string => `${path}\0${before?.identity}\0${after?.identity}`;
  const byRoot = Map.groupBy(records, ({ root }) => root);
  const keysByRoot = new Map<string, Set<string>>();
  return (difference, { root }) => {
    if (!keysByRoot.has(root)) {
      const isNested = (other: string): boolean =>
        other !== root && other !== "" && (isWithin(other, root) || isWithin(root, other));
      const nestedRecords = [...byRoot].flatMap(([other, itsRecords]) => (isNested(other) ? itsRecords : []));
      const differences = nestedRecords.filter(({ call }) => call).flatMap(differencesOf);
      keysByRoot.set(root, new Set(differences.map(keyOf)));
    }
    return keysByRoot.get(root)?.has(keyOf(difference)) === true;
  };
}

/** Whether a change has nothing to list, as when it only made and removed the same file, or a build's folder. */
export function isEmpty(change: Change): boolean {
  const { differences, losses, droppedStashes, pruned, undoes, notes } = change;
  return [differences, losses, droppedStashes, pruned, undoes, notes].every(({ length }) => length === 0);
}

/** Which changes to list: a session's, a repository's, or those around a folder that is in no repository. */
export type HistoryScope = { session: string } | { repository: string } | { folder: string };

export function isInScope(change: Change, scope: HistoryScope): boolean {
  if ("session" in scope)
    return change.session === scope.session || change.call?.owners.includes(scope.session) === true;
  if ("repository" in scope) {
    // A repository inside the checkout is among its files.
    const isNested = (root: string): boolean =>
      root.endsWith("/.git") && isWithin(root, scope.repository.replace(/\/\.git$/, ""));
    return change.repositories.includes(scope.repository) || (change.call === null && change.roots.some(isNested));
  }
  if (change.checkout === null && isWithin(scope.folder, change.directory)) return true;
  return isWithin(change.directory, scope.folder) || touches(change, [toBytes(scope.folder)]);
}

export function touches({ differences }: Pick<Change, "differences">, paths: ByteString[]): boolean {
  return differences.some(({ path }) => paths.some((each) => isWithin(path, each)));
}

/** The differences as people list them: an added or deleted folder is left out when something in it is listed. */
export function changedFiles<Each extends Difference>(differences: Each[]): Each[] {
  const parents = new Set(differences.values().map(({ path }) => path.slice(0, path.lastIndexOf("/"))));
  return differences.filter(({ path, before, after }) => (before && after) || !parents.has(path));
}

export function kindOfChange({ before, after }: Difference): "added" | "changed" | "deleted" {
  return before === null ? "added" : after === null ? "deleted" : "changed";
}
