import { findCheckout } from "../../checkout/checkout.ts";
import { branchOf } from "../../checkout/repository.ts";
import { stat } from "../../system/files.ts";
import { isWithin } from "../../system/paths.ts";
import { type ByteString, toBytes, toText } from "../../system/text.ts";
import { saveGrowth, writeToStore } from "../store/files.ts";
import { OUTSIDE_CHECKOUTS } from "../store/layout.ts";
import { GRACE_MS } from "./attribution.ts";
import type { CheckpointContext } from "./context.ts";
import { interpretGitDifferences } from "./git-events.ts";
import { lockTimeline, type TimelineLock } from "./lock.ts";
import { changeIdOf, logIdentity, logSize, readRecords, registerTimeline } from "./log.ts";
import {
  type CallFile,
  fileOfCall,
  hasExpired,
  lastSeen,
  markSeen,
  openCallsIn,
  readOpenCalls,
  removeCall,
} from "./open-calls.ts";
import type { LogRecord, StoredRecord } from "./record.ts";
import { type Participant, Recording, type RecordLocation } from "./recording.ts";
import type { CheckpointReply, CheckpointRequest, Uncovered } from "./request.ts";
import { type Scanned, scanCheckout, scanNamed, skippedAt } from "./scan-files.ts";
import { scanRepository } from "./scan-repository.ts";
import type { Snapshot } from "./snapshot.ts";

/** Gets each call that a checkpoint ends, with its records, while the call still counts as open. */
export type OnEnd = (call: Participant, records: (LogRecord | StoredRecord)[]) => void;

/**
 * Compares a timeline's files and repositories with its last checkpoint, logs the differences under the calls that
 * were open, and then opens and closes calls. This is the only way in which undo learns of a change.
 */
export function takeCheckpoint(
  request: CheckpointRequest,
  context: CheckpointContext,
  onEnd: OnEnd,
): Omit<CheckpointReply, "notes"> {
  try {
    using lock = lockTimeline(request.root, context.onProgress);
    return new Checkpoint(request, context, lock).take(onEnd);
  } catch (error) {
    // A snapshot in memory may now hold what its log does not.
    context.snapshots.clear();
    throw error;
  }
}

class Checkpoint {
  private readonly request: CheckpointRequest;
  private readonly context: CheckpointContext;
  private readonly lock: TimelineLock;
  private readonly snapshot: Snapshot;
  private readonly calls: Participant[];
  /** The open calls that have not run yet, and that `request.start` replaces. */
  private readonly replacedCalls: CallFile[];
  private readonly location: RecordLocation;
  private readonly logSizeAtStart: number;
  private readonly recording = new Recording();
  private readonly checkedRepositories = new Set<string>();
  private failure: string | null = null;

  constructor(request: CheckpointRequest, context: CheckpointContext, lock: TimelineLock) {
    const { root } = request;
    this.request = request;
    this.context = context;
    this.lock = lock;
    registerTimeline(root);
    const open = openCallsIn(root);
    this.replacedCalls = open.filter(({ origin }) => origin.name === request.replaces);
    this.calls = open.filter((call) => !this.replacedCalls.includes(call)).map((call) => participantOf(call, request));
    this.snapshot = context.snapshotOf(root);
    this.logSizeAtStart = logSize(root);
    const { head } = this.snapshot;
    const checkout = root === OUTSIDE_CHECKOUTS ? null : findCheckout(root);
    const ownCheckout = checkout?.root === root ? checkout : null;
    if (ownCheckout) {
      head.repository = ownCheckout.commonDirectory;
      head.repositories = [...new Set([ownCheckout.commonDirectory, ...head.repositories])];
    }
    this.location = {
      root,
      repository: head.repository ?? null,
      branch: ownCheckout ? branchOf(ownCheckout) : undefined,
    };
  }

  take(onEnd: OnEnd): Omit<CheckpointReply, "notes"> {
    const { root, start, end = [], inspect = [] } = this.request;
    this.scan();
    let id: number | null = null;
    for (const call of this.calls) {
      const changeId = this.closeIfEnded(call, onEnd);
      if (end.includes(call.origin.name)) id ??= changeId;
    }
    // A call's end may have added to the log, and the snapshot must know the log's size to count as current.
    if (end.length > 0) this.snapshot.saveIfWorthwhile(0);
    if (start) {
      const { repositories } = this.snapshot.head;
      writeCallFile({ ...start, root, repositories, logOffset: logSize(root), logIdentity: logIdentity(root) });
    }
    this.replacedCalls.forEach(removeCall);
    saveGrowth();
    return { uncovered: this.uncoveredAt(inspect), failure: this.failure, id };
  }

  private scan(): void {
    const { request, context, snapshot, calls } = this;
    const { root, start, limit } = request;
    const { head } = snapshot;
    const startingOrEnding = [...(start ? [start] : []), ...calls.filter(({ isEnding }) => isEnding)];
    const targets = startingOrEnding.flatMap((call) => call.targets);
    // If every call that starts or ends here writes only its targets, only those need a scan. Null means everything.
    const writeOnlyTargets = startingOrEnding.length > 0 && startingOrEnding.every(({ reach }) => reach === "targets");
    const focus = writeOnlyTargets && !snapshot.isEmpty ? targets : null;
    const checkRepositories = (): void => {
      for (const repository of head.repositories) {
        const top = toBytes(repository);
        const isInFocus = focus?.some((path) => isWithin(path, top) || isWithin(top, path)) ?? true;
        // A repository that is gone is looked at for the last time.
        if (isInFocus || stat(repository) === null) this.checkRepository(repository);
      }
    };
    // The checkout's own repository comes first, since its objects stand in for the copies of committed files.
    checkRepositories();
    // What was written in a checkout before it was moved to the trash is no work of the call that removes it.
    if (request.movedTo) this.logScan([], scanCheckout(snapshot, request, null, [], context));
    const namedPaths =
      root === OUTSIDE_CHECKOUTS ? [...new Set([...calls, start].flatMap((call) => call?.targets ?? []))] : null;
    this.logScan(
      calls,
      namedPaths
        ? scanNamed(snapshot, request, namedPaths, context)
        : scanCheckout(snapshot, { limit }, focus, targets, context),
    );
    // The scan may have found nested repositories.
    checkRepositories();
    head.repositories = head.repositories.filter((each) => {
      const isGone = stat(each) === null && this.checkedRepositories.has(each);
      return !isGone && (namedPaths === null || namedPaths.some((top) => isWithin(toBytes(each), top)));
    });
  }

  private logScan(calls: Participant[], { differences, bytesRead, failure }: Scanned): void {
    this.lock.confirm();
    if (differences.length > 0) this.recording.write(this.location, calls, { differences });
    this.snapshot.saveIfWorthwhile(bytesRead);
    this.failure ??= failure;
  }

  private checkRepository(root: string): void {
    const { context } = this;
    const known = context.snapshots.get(root);
    if (this.checkedRepositories.has(root) || (known && context.suspectsIn(known)?.length === 0)) return;
    this.checkedRepositories.add(root);
    using lock = lockTimeline(root, context.onProgress);
    registerTimeline(root, "repository");
    const snapshot = context.snapshotOf(root);
    const { differences, bytesRead, failure } = scanRepository(snapshot, this.request.limit, context);
    const calls = differences.length > 0 ? this.callsIn(root) : [];
    const found = interpretGitDifferences(root, snapshot.head, differences, calls);
    lock.confirm();
    this.recording.write({ root, repository: root }, calls, found);
    snapshot.saveIfWorthwhile(bytesRead);
    this.failure ??= failure;
  }

  /** The open calls of this timeline, and those of the repository's other checkouts. */
  private callsIn(repository: string): Participant[] {
    const { root, replaces } = this.request;
    const others = readOpenCalls().filter(
      (call) => call.root !== root && call.origin.name !== replaces && call.repositories.includes(repository),
    );
    return [...others.map((call) => participantOf(call, this.request)), ...this.calls];
  }

  /** Closes the call if it has ended for certain. Either way, returns the id of its change, or null if it has none. */
  private closeIfEnded(call: Participant, onEnd: OnEnd): number | null {
    const { ending, end } = this.request;
    const { name } = call.origin;
    const isReported = end?.includes(name) && (ending === "reported" || ending === "ambiguous");
    if (isReported) this.recording.complete(this.location, call);
    const id = changeIdOf(name);
    if (call.isEnding && id !== null) onEnd(call, this.recordsOf(call));
    const staysOpen = !call.isEnding || (isReported && ending === "ambiguous");
    if (staysOpen) {
      if (call.ends === "process") markSeen(call);
      return id;
    }
    // Outside a checkout, a path is scanned only while an open call names it. So a call that may still be running
    // stays open as a job.
    const mayStillRun = call.traits.includes("leaves-job") || (ending === "abandoned" && end?.includes(name));
    if (call.root === OUTSIDE_CHECKOUTS && call.ends !== "job" && mayStillRun)
      writeCallFile({ ...call, origin: { ...call.origin, name: `${name}-job` }, ends: "job", process: null });
    removeCall(call);
    return id;
  }

  private recordsOf({ root, logOffset, origin }: Participant): (LogRecord | StoredRecord)[] {
    return [...readRecords(root, logOffset, this.logSizeAtStart), ...this.recording.records].filter(
      ({ call }) => call?.name === origin.name,
    );
  }

  private uncoveredAt(paths: ByteString[]): Uncovered[] {
    const isTooLarge = (path: ByteString): boolean =>
      this.context.snapshots.get(toText(path))?.head.isTooLarge === true;
    return skippedAt(this.snapshot.tree, paths).map(({ path, reason }) => ({
      path,
      reason: reason === "repository" && isTooLarge(path) ? "large" : reason,
    }));
  }
}

function writeCallFile(call: CallFile): void {
  writeToStore(fileOfCall(call), JSON.stringify(call));
}

function participantOf(call: CallFile, { end = [], ending }: CheckpointRequest): Participant {
  const isEnded = end.includes(call.origin.name);
  // A recorder that was frozen or busy learns late that a shell has exited, and cannot tell when that was.
  const isEndTimely = isEnded && (call.ends !== "process" || Date.now() - lastSeen(call) < GRACE_MS);
  const isExpired = !isEndTimely && hasExpired(call);
  const isMissed = isExpired && call.ends === "process";
  return {
    ...call,
    logOffset: call.logIdentity === logIdentity(call.root) ? call.logOffset : 0,
    isEnding: isEnded || isExpired,
    isConfirmed: call.ends !== "report" || (isEnded && ending !== "abandoned"),
    lastSeen: isMissed ? lastSeen(call) : undefined,
  };
}
