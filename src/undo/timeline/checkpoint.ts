import { findCheckout } from "../../checkout/checkout.ts";
import { branchOf } from "../../checkout/repository.ts";
import { stat } from "../../system/files.ts";
import { isWithin } from "../../system/paths.ts";
import { toBytes } from "../../system/text.ts";
import { saveGrowth, writeWhole } from "../store/files.ts";
import { NAMED, timelineFile } from "../store/layout.ts";
import type { CheckpointContext } from "./context.ts";
import { interpret } from "./git-events.ts";
import { lockTimeline } from "./lock.ts";
import { changeIdOf, readRecords, registerTimeline } from "./log.ts";
import { type CallFile, fileOfCall, hasLapsed, lastSeen, markSeen, readOpenCalls, removeCall } from "./open-calls.ts";
import { differencesOf, type LogRecord } from "./record.ts";
import { type Participant, Recording } from "./recording.ts";
import type { CheckpointReply, CheckpointRequest } from "./request.ts";
import { type Scanned, scanCheckout, scanNamed, skippedAt } from "./scan-files.ts";
import { scanRepository } from "./scan-repository.ts";
import type { Snapshot } from "./snapshot.ts";

/** Gets each call that a checkpoint ends, with its records, while the call still counts as open. */
export type OnEnd = (call: Participant, records: LogRecord[]) => void;

/**
 * The one way in which undo learns anything. It compares a timeline's files and repositories with its last checkpoint,
 * logs the differences under the calls that were open, and then opens and closes calls.
 */
export function takeCheckpoint(
  request: CheckpointRequest,
  context: CheckpointContext,
  onEnd: OnEnd,
): Omit<CheckpointReply, "notes"> {
  try {
    return new Checkpoint(request, context).take(onEnd);
  } catch (error) {
    // A snapshot in memory may now hold what its log does not.
    context.snapshots.clear();
    throw error;
  }
}

class Checkpoint {
  private readonly request: CheckpointRequest;
  private readonly context: CheckpointContext;
  private readonly recording = new Recording();
  private readonly checked = new Set<string>();
  private calls: Participant[] = [];
  private failure: string | null = null;

  constructor(request: CheckpointRequest, context: CheckpointContext) {
    this.request = request;
    this.context = context;
  }

  take(onEnd: OnEnd): Omit<CheckpointReply, "notes"> {
    const { request, context } = this;
    const { root, start, end = [], inspect = [] } = request;
    using lock = lockTimeline(root, context.onProgress);
    registerTimeline(root);
    const { waiting = [], running = [] } = Object.groupBy(readOpenCalls("", root), ({ origin }) =>
      origin.name === request.waiting ? "waiting" : "running",
    );
    this.calls = running.map((call) => participantOf(call, request));
    const snapshot = context.snapshotOf(root);
    const checkout = root === NAMED ? null : findCheckout(root);
    const own = checkout?.root === root ? checkout : null;
    const { head } = snapshot;
    if (own) head.repositories = [...new Set([own.commonDirectory, ...head.repositories])];
    head.repository = own?.commonDirectory ?? head.repository;
    const place = { root, repository: head.repository ?? null, branch: own ? branchOf(own) : undefined };

    const edges = [...(start ? [start] : []), ...this.calls.filter(({ isEnding }) => isEnding)];
    const targets = edges.flatMap((call) => call.targets);
    const focus =
      edges.length > 0 && !snapshot.isEmpty && edges.every(({ reach }) => reach === "targets") ? targets : null;
    const isAtStake = (repository: string): boolean =>
      focus?.some((path) => isWithin(path, toBytes(repository)) || isWithin(toBytes(repository), path)) ?? true;
    const commit = (calls: Participant[], { differences, bytesRead, failure }: Scanned): void => {
      lock.confirm();
      if (differences.length > 0) this.recording.write(place, calls, { differences });
      snapshot.commit(bytesRead);
      this.failure ??= failure;
    };

    // The repository comes first, since its objects stand in for the copies of committed files.
    for (const repository of head.repositories.filter(isAtStake)) this.checkRepository(repository);
    if (request.movedTo) commit([], scanCheckout(snapshot, request, null, [], context));
    if (root === NAMED) commit(this.calls, scanNamed(snapshot, request, this.namedPaths(), context));
    else commit(this.calls, scanCheckout(snapshot, { limit: request.limit }, focus, targets, context));
    for (const repository of head.repositories.filter(isAtStake)) this.checkRepository(repository);
    head.repositories = head.repositories.filter(
      (each) => stat(each) && (root !== NAMED || head.tops.some((top) => isWithin(toBytes(each), top))),
    );

    const ids = this.calls.map((call) => this.settle(call, place, onEnd));
    if (end.length > 0) snapshot.commit(0);
    if (start)
      this.open({
        ...start,
        root,
        repositories: head.repositories,
        logOffset: stat(timelineFile(root, "log"))?.size ?? 0,
      });
    waiting.forEach(removeCall);
    saveGrowth();
    const id = ids.find((each, index) => each !== null && end.includes(this.calls[index]?.origin.name ?? "")) ?? null;
    return { uncovered: this.uncoveredIn(snapshot, inspect), failure: this.failure, id };
  }

  private namedPaths(): CallFile["targets"] {
    return [...new Set([...this.calls, this.request.start].flatMap((call) => call?.targets ?? []))];
  }

  private checkRepository(root: string): void {
    const { context } = this;
    const known = context.snapshots.get(root);
    if (this.checked.has(root) || (known && context.suspectsIn(known)?.length === 0)) return;
    this.checked.add(root);
    using lock = lockTimeline(root, context.onProgress);
    registerTimeline(root, "repository");
    const snapshot = context.snapshotOf(root);
    const { differences, bytesRead, failure } = scanRepository(
      snapshot,
      this.request.limit,
      context.suspectsIn(snapshot),
      context,
    );
    let calls: Participant[] | undefined;
    const callsThere = (): Participant[] => (calls ??= this.callsIn(root));
    const found = interpret(root, snapshot.head, differences, callsThere);
    lock.confirm();
    if (differences.length > 0) this.recording.write({ root, repository: root }, callsThere(), found);
    snapshot.commit(bytesRead);
    this.failure ??= failure;
  }

  /** This timeline's, and those of the repository's other checkouts. */
  private callsIn(repository: string): Participant[] {
    const { root, waiting } = this.request;
    const others = readOpenCalls().filter(
      (call) => call.root !== root && call.origin.name !== waiting && call.repositories.includes(repository),
    );
    return [...others.map((call) => participantOf(call, this.request)), ...this.calls];
  }

  /** Closes a call that has ended. Returns the id of its change. */
  private settle(call: Participant, place: Pick<LogRecord, "root" | "repository">, onEnd: OnEnd): number | null {
    const { ending, end } = this.request;
    const { name } = call.origin;
    const isReported = end?.includes(name) && (ending === "reported" || ending === "one-of");
    if (isReported) this.recording.complete(place, call);
    const id = changeIdOf(name);
    if (call.isEnding && id !== null) onEnd(call, this.recordsOf(call));
    if (!call.isEnding || (isReported && ending === "one-of")) {
      if (call.ends === "process") markSeen(call);
      return id;
    }
    // Only a checkout's timeline goes on looking at a path by itself.
    if (call.root === NAMED && call.ends !== "job" && call.traits.includes("leaves-job"))
      this.open({ ...call, origin: { ...call.origin, name: `${name}-job` }, ends: "job", process: null });
    removeCall(call);
    return id;
  }

  private recordsOf({ root, logOffset, origin }: Participant): LogRecord[] {
    const isOwn = ({ call }: Pick<LogRecord, "call">): boolean => call?.name === origin.name;
    const logged = readRecords(root, logOffset)
      .filter(isOwn)
      .map((each) => ({ ...each, differences: differencesOf(each) }));
    return [...this.recording.records.filter((each) => isOwn(each) && each.root !== root), ...logged];
  }

  private open(call: CallFile): void {
    writeWhole(fileOfCall(call), JSON.stringify(call));
  }

  private uncoveredIn({ tree }: Snapshot, paths: CheckpointRequest["inspect"] = []): CheckpointReply["uncovered"] {
    return skippedAt(tree, paths).map((each) => {
      const isTooLarge =
        each.reason === "repository" &&
        [...this.context.snapshots.values()].some(({ root, head }) => head.isTooLarge && toBytes(root) === each.path);
      return isTooLarge ? { ...each, reason: "large" } : each;
    });
  }
}

function participantOf(call: CallFile, { end = [], ending }: CheckpointRequest): Participant {
  const isEnded = end.includes(call.origin.name);
  const hasLapse = !isEnded && hasLapsed(call);
  const isMissed = hasLapse && call.ends === "process";
  return {
    ...call,
    isEnding: isEnded || hasLapse,
    isConfirmed: call.ends !== "report" || (isEnded && ending !== "abandoned"),
    lastSeen: isMissed ? lastSeen(call) : undefined,
  };
}
