import { dirname } from "node:path";
import { chownToOwner, makePrivateDirectory } from "../../system/atomic.ts";
import { attempt } from "../../system/errors.ts";
import { isDirectory, readText, removeFile, stat } from "../../system/files.ts";
import { inotifyLimit } from "../../system/inotify.ts";
import { enableJit } from "../../system/jit.ts";
import { parseObject } from "../../system/json.ts";
import { libc } from "../../system/libc.ts";
import { takeLock } from "../../system/lock.ts";
import { fileId } from "../../system/native-files.ts";
import { makePipe, openPipeToWrite, receive, send, waitFor } from "../../system/pipes.ts";
import { processMark } from "../../system/processes.ts";
import { serveRequest } from "../serve.ts";
import { writeToStore } from "../store/files.ts";
import { inStore, OUTSIDE_CHECKOUTS, timelineFile } from "../store/layout.ts";
import { CheckpointContext } from "../timeline/context.ts";
import { heartbeat, heartbeatFiles } from "../timeline/lock.ts";
import { openCallsIn, removeCall } from "../timeline/open-calls.ts";
import type { CheckpointReply, CheckpointRequest } from "../timeline/request.ts";
import { pruneIfDue } from "../upkeep/prune.ts";
import { ownBinary, ownView, type RecorderInfo, ROOT_VARIABLE, runningRecorders } from "./address.ts";
import { audit } from "./audit.ts";
import { Exits } from "./exits.ts";
import { Watcher } from "./watcher.ts";

// The recorder: a background cdsh that watches one checkout, so that a checkpoint reads only what has changed. The
// checkpoints form that checkout's timeline. One more recorder, with the root OUTSIDE_CHECKOUTS, serves paths outside any checkout.
// A call is an agent's command or tool use, and is open from its first checkpoint until its end is recorded.

/** A recorder exits this long after its last request. */
const IDLE_MS = { checkout: 10 * 60_000, outside: 5000 };
/** Work that no call waits for starts this long after the last request. */
const QUIET_MS = 1000;
/** Events are read in batches, at most this often. */
const DRAIN_MS = 20;
/** An audit is repeated no sooner than this many times its own length. */
const AUDIT_INTERVAL_FACTOR = 20;
/** The share of the user's inotify watches and instances that all recorders together may take. */
const INOTIFY_SHARE = 1 / 4;
const MAX_SLEEP_MS = 2000;
const LOCK_WAIT_MS = 300;
const REPLY_TIMEOUT_MS = 1000;
/** Upkeep looks for waiting requests this often. */
const UPKEEP_SLICE_MS = 0.5;
const REQUEST_NAME = /^[\w-]{1,100}$/;

/** The background process of one timeline. It takes the checkpoints, waits for calls to end, and prunes the store. */
export function runRecorder([storeLimit]: string[]): void {
  const root = process.env[ROOT_VARIABLE];
  process.umask(0o077);
  if (root === undefined || !isDirectory(dirname(timelineFile(root, "wake"))) || !rootExists(root)) return;
  // The lock lasts as long as the process.
  if (takeLock(timelineFile(root, "recorder-lock"), LOCK_WAIT_MS) !== null)
    new Recorder(root, Number(storeLimit)).run();
}

class Recorder {
  private readonly root: string;
  private readonly watcher: Watcher | null;
  private readonly context: CheckpointContext;
  private readonly exits: Exits;
  private readonly pipe: number;
  private readonly pipeIdentity: string | undefined;
  private readonly info: RecorderInfo;
  /** The most bytes that the store may take, as the latest caller configured it. */
  private limit: number;
  private partialLine = "";
  private lastRequest = Date.now();
  /** When upkeep is next due. Never, until there has been another checkpoint. */
  private upkeepAt = Number.POSITIVE_INFINITY;
  private nextAudit = 0;

  constructor(root: string, limit: number) {
    this.root = root;
    this.limit = limit;
    this.exits = new Exits(root);
    this.watcher = root === OUTSIDE_CHECKOUTS ? null : Watcher.open(watchAllowance());
    this.context = new CheckpointContext(this.watcher);
    const wake = timelineFile(root, "wake");
    makePrivateDirectory(inStore("pipes"));
    removeFile(wake);
    this.info = { root, process: processMark(process.pid), view: ownView(), binary: ownBinary(), watches: 0 };
    // Whoever finds the pipe open must find this recorder's own details.
    this.writeInfo();
    this.pipe = makePipe(wake);
    chownToOwner(wake);
    this.pipeIdentity = fileId(wake);
    heartbeatFiles.add(timelineFile(root, "recorder"));
  }

  run(): void {
    enableJit();
    this.takeOwnCheckpoint();
    for (let hasJustDrained = false; this.isNeeded(); ) {
      // Just after a batch of events, the watcher is left alone for a moment, so that the next batch can gather.
      const watcherDescriptors: number[] = this.watcher && !hasJustDrained ? [this.watcher.descriptor] : [];
      const timeoutMs = hasJustDrained ? Math.min(this.sleepMs(), DRAIN_MS) : this.sleepMs();
      const ready = this.serve(timeoutMs, watcherDescriptors);
      hasJustDrained = ready.some((each) => watcherDescriptors.includes(each));
      if (hasJustDrained) this.watcher?.drain();
      if (Date.now() >= this.upkeepAt) this.doUpkeep();
    }
    if (fileId(timelineFile(this.root, "wake")) === this.pipeIdentity)
      for (const name of ["recorder", "wake"] as const) removeFile(timelineFile(this.root, name));
  }

  private get idleAt(): number {
    if (this.exits.isWaiting) return Number.POSITIVE_INFINITY;
    return this.lastRequest + IDLE_MS[this.root === OUTSIDE_CHECKOUTS ? "outside" : "checkout"];
  }

  /** The checkout or the store can vanish without an event, so the recorder wakes now and then to look. */
  private sleepMs(): number {
    const untilDue = Math.min(this.upkeepAt, this.idleAt) - Date.now();
    return Math.min(untilDue, this.exits.pollMs, MAX_SLEEP_MS);
  }

  /**
   * False when the recorder is idle or the store is gone. Also when the checkout is gone, unless a call is still open
   * there.
   */
  private isNeeded(): boolean {
    if (Date.now() >= this.idleAt || fileId(timelineFile(this.root, "wake")) !== this.pipeIdentity) return false;
    return rootExists(this.root) || openCallsIn(this.root).length > 0;
  }

  /** Waits, closes each call whose shell has exited, and answers the requests that came. Returns the ready descriptors. */
  private serve(timeoutMs: number, otherDescriptors: number[] = []): number[] {
    const ready = waitFor([this.pipe, ...this.exits.descriptors, ...otherDescriptors], timeoutMs);
    const end = this.exits.takeEnded(ready);
    if (end.length > 0) this.takeOwnCheckpoint({ end, ending: "stopped" });
    if (!ready.includes(this.pipe)) return ready;
    const names = (this.partialLine + receive(this.pipe)).split("\n");
    this.partialLine = names.pop()?.slice(0, 100) ?? "";
    for (const name of new Set(names)) {
      // An empty line asks for a checkpoint that nobody waits for.
      if (name === "") this.takeOwnCheckpoint();
      else if (REQUEST_NAME.test(name)) this.answerRequest(name);
    }
    return ready;
  }

  private answerRequest(name: string): void {
    const request = parseObject(readText(inStore("pipes", name), 1 << 30) ?? "") as CheckpointRequest | null;
    if (request?.root !== this.root) return;
    removeFile(inStore("pipes", name));
    const reply = this.takeCheckpoint(request);
    const pipe = openPipeToWrite(inStore("pipes", `${name}.reply`));
    const isDelivered = pipe >= 0 && send(pipe, `${reply ? JSON.stringify(reply) : ""}\n`, REPLY_TIMEOUT_MS);
    libc.close(pipe);
    // The caller has given up, and its call will not run.
    if (!isDelivered && request.start) removeCall({ ...request.start, root: this.root });
    this.afterCheckpoint();
  }

  /** Null when the checkpoint fails. The caller then takes it in its own process, and sees the error. */
  private takeCheckpoint(request: CheckpointRequest): CheckpointReply | null {
    this.limit = request.limit;
    return this.attemptIfStoreExists(() => serveRequest(request, this.context));
  }

  private takeOwnCheckpoint(endedCalls: Pick<CheckpointRequest, "end" | "ending"> = {}): void {
    // A call that could not be ended is left to the next request, or it would be tried again at once, without end.
    const isTaken = this.takeCheckpoint({ root: this.root, limit: this.limit, ...endedCalls }) !== null;
    if (isTaken || endedCalls.end === undefined) this.afterCheckpoint();
  }

  private afterCheckpoint(): void {
    this.lastRequest = Date.now();
    this.upkeepAt = Math.max(this.lastRequest + QUIET_MS, this.nextAudit);
    this.attemptIfStoreExists(() => {
      this.exits.refresh();
      const watchCountDrift = Math.abs((this.watcher?.count ?? 0) - this.info.watches);
      if (watchCountDrift > this.info.watches / 10) this.writeInfo();
    });
  }

  private doUpkeep(): void {
    this.upkeepAt = Number.POSITIVE_INFINITY;
    let servedAt = performance.now();
    const serveWaitingRequests = (): void => {
      heartbeat();
      if (performance.now() - servedAt < UPKEEP_SLICE_MS) return;
      this.serve(0);
      servedAt = performance.now();
    };
    this.attemptIfStoreExists(() => {
      const startedAt = Date.now();
      if (this.watcher) audit(this.watcher, () => this.context.watchedTrees(), serveWaitingRequests);
      this.nextAudit = Date.now() + (Date.now() - startedAt) * AUDIT_INTERVAL_FACTOR;
      // A recorder that waited for another to prune would answer no request, and be taken for frozen.
      pruneIfDue(this.limit, { waitMs: 0, pause: serveWaitingRequests });
    });
    Bun.gc(true);
  }

  private writeInfo(): void {
    this.info.watches = this.watcher?.count ?? 0;
    writeToStore(timelineFile(this.root, "recorder"), JSON.stringify(this.info));
  }

  /** Null when the work fails. The work is skipped once the store has been deleted, since a write would recreate it. */
  private attemptIfStoreExists<Result>(work: () => Result): Result | null {
    return stat(timelineFile(this.root, "wake")) && attempt(work);
  }
}

function rootExists(root: string): boolean {
  return root === OUTSIDE_CHECKOUTS || isDirectory(root);
}

/** How many inotify watches this recorder may take. Most watches and instances are left to the user's editor. */
function watchAllowance(): number {
  const watching = runningRecorders().filter(({ watches }) => watches > 0);
  if (watching.length >= inotifyLimit("max_user_instances") * INOTIFY_SHARE) return 0;
  return watching.reduce((left, { watches }) => left - watches, inotifyLimit("max_user_watches") * INOTIFY_SHARE);
}
