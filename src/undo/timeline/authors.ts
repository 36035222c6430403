import type { ByteString } from "../../system/text.ts";
import { type Difference, type Entry, isSame } from "../scan/entry.ts";
import {
  differencesOf,
  type LogRecord,
  type Origin,
  type RecordHead,
  type RefMove,
  type StoredRecord,
} from "./record.ts";

// Finds the authors of a file's content, as a pure function of a checkout's records.

/** An edit on the way to a file's content. */
export interface Authorship {
  /** Null when no call made the edit, which means that the user did. */
  call: Origin | null;
  /** The id of the change that the edit is part of. */
  change?: number;
  /** The call named or mentioned the path. Otherwise the file only changed while the call ran. */
  isNamed: boolean;
  sharedWith: (string | null)[];
  /** The file was like this before the timeline knew of it. */
  isOlder?: boolean;
  /** The difference whose `before` this step started from. For a moved file, that is the deletion of the old path. */
  found?: Difference;
  /** The difference whose `after` this step left. */
  made?: Difference;
}

interface Edit extends Difference {
  /** The record's position in the log. */
  order: number;
  record: StoredRecord | LogRecord;
  /** The paths that the record deleted, by their content. */
  deleted: Map<string | undefined, Difference>;
}

/** After this many paths, decoding every record is cheaper than searching them for each. */
const MAX_SINGLE_SEARCHES = 50;

export class Authors {
  private readonly edits = new Map<ByteString, Edit[]>();
  private readonly undecoded: Map<number, StoredRecord | LogRecord>;
  private readonly completedCalls: Set<string | undefined>;
  private searches = 0;

  /** `records` are oldest first. */
  constructor(records: (StoredRecord | LogRecord)[]) {
    this.undecoded = new Map(records.entries());
    this.completedCalls = new Set(records.filter(({ isComplete }) => isComplete).map(({ call }) => call?.name));
  }

  /**
   * The steps that led to `entry`, newest first, back to a version that `isCommitted` accepts. Authorship follows
   * content: a version that comes back, as from a stash or an undo, has the authors that it had.
   */
  of(path: ByteString, entry: Entry | null, isCommitted: (path: ByteString, entry: Entry) => boolean): Authorship[] {
    const trail: Authorship[] = [];
    let currentPath = path;
    let state = entry;
    let beforeOrder = Number.POSITIVE_INFINITY;
    for (;;) {
      const isBase = state === null || state.kind === "folder" || isCommitted(currentPath, state);
      if (isBase && trail.length > 0) return trail;
      const earlier = this.editsOf(currentPath).filter(({ order }) => order < beforeOrder);
      const edit = isBase ? earlier.findLast(({ after }) => isSame(after, state)) : firstToMake(earlier, state);
      if (edit === undefined) return [...trail, { call: null, isNamed: false, sharedWith: [], isOlder: true }];
      // A file that appeared with the content of one that was deleted at the same time has been moved.
      const source = (edit.after?.size && edit.deleted.get(edit.after.content)) || edit;
      trail.push({ ...this.authorshipOf(edit), found: source, made: edit });
      currentPath = source.path;
      state = source.before;
      beforeOrder = edit.order;
    }
  }

  /** Whether a path has changed more than once. Only then can an earlier version have come back. */
  hasChangedTwice(path: ByteString): boolean {
    return this.editsOf(path).length > 1;
  }

  /** Null when the first edit made the path, and undefined when the path has no edits. */
  firstVersionOf(path: ByteString): Entry | null | undefined {
    return this.editsOf(path)[0]?.before;
  }

  private authorshipOf({ record }: Edit): Authorship {
    const { call, id, isNamed = false, sharedWith = [], isProvisional, isDoubtful } = record;
    const mayBeUsers = isDoubtful || (isProvisional && !this.completedCalls.has(call?.name));
    return { call, change: id, isNamed, sharedWith: mayBeUsers ? [...sharedWith, null] : sharedWith };
  }

  private editsOf(path: ByteString): Edit[] {
    const encodedPath = JSON.stringify(path);
    const readsAll = ++this.searches > MAX_SINGLE_SEARCHES;
    this.decodeRecords((record) => readsAll || !("body" in record) || record.body.includes(encodedPath));
    return (this.edits.get(path) ?? []).sort((a, b) => a.order - b.order);
  }

  private decodeRecords(isWanted: (record: StoredRecord | LogRecord) => boolean): void {
    for (const [order, record] of this.undecoded) {
      if (!isWanted(record)) continue;
      this.undecoded.delete(order);
      const differences = differencesOf(record);
      const deletions = differences.filter(({ before, after }) => before?.content && after === null);
      const deleted = new Map(deletions.map((each) => [each.before?.content, each]));
      for (const difference of differences) {
        const edit = { ...difference, order, record, deleted };
        if (!this.edits.has(difference.path)) this.edits.set(difference.path, []);
        this.edits.get(difference.path)?.push(edit);
      }
    }
  }
}

/** The edit that first produced a version. Undefined when the version was there before all of them, or none has it. */
function firstToMake(edits: Edit[], state: Entry | null): Edit | undefined {
  const first = edits.find(({ before, after }) => isSame(before, state) || isSame(after, state));
  return first && !isSame(first.before, state) ? first : undefined;
}

export interface AuthoredMove extends RefMove {
  at: number;
  /** The session that made the move, and those that it works for. Empty if no session, or several, could have. */
  sessions: string[];
}

/** Who moved a checkout's HEAD and its branches, from the repository's records. */
export function movesIn(records: RecordHead[], checkout: string): AuthoredMove[] {
  return records.flatMap(({ at, call, sharedWith = [], moves = [] }) => {
    const sessions = call?.session && sharedWith.every((each) => each === null) ? [call.session, ...call.owners] : [];
    return moves.filter((move) => move.checkout === checkout).map((move) => ({ ...move, at, sessions }));
  });
}

/** How sure it is that a call made a step. */
export interface Verdict {
  /** Null for the user. */
  call: Origin | null;
  /** The file changed while this call ran, and may as well be the user's work. */
  mayBeUsers: boolean;
  /** The other sessions that may have made it. */
  others: string[];
  /** The file was like this before the timeline knew of it. */
  isOlder: boolean;
}

/**
 * Judges each step of `trail`, which is newest first, as is the result. A step is surely its call's work if the call
 * mentioned the path, if the step before was surely that session's, or if the session has the checkout to itself.
 */
export function verdictsOn(trail: Authorship[], hasToItself: (session: string) => boolean): Verdict[] {
  let previousOwner: string | null = null;
  const verdicts = trail.toReversed().map(({ call, isNamed, sharedWith, isOlder = false }): Verdict => {
    const session = call?.session ?? null;
    const isOwn =
      session !== null && !sharedWith.includes(null) && (isNamed || previousOwner === session || hasToItself(session));
    previousOwner = isOwn && sharedWith.length === 0 ? session : null;
    return {
      call: session === null ? null : call,
      mayBeUsers: session !== null && !isOwn,
      isOlder,
      others: sharedWith.flatMap((each) => each ?? []),
    };
  });
  return verdicts.reverse();
}
