import { dirname } from "node:path";
import { leaveToOwner, makePrivateDirectory } from "../../system/atomic.ts";
import { attempt } from "../../system/errors.ts";
import { isDirectory, readText, removeFile, stat } from "../../system/files.ts";
import { inotifyLimit } from "../../system/inotify.ts";
import { parseObject } from "../../system/json.ts";
import { libc } from "../../system/libc.ts";
import { takeLock } from "../../system/lock.ts";
import { fileId } from "../../system/native-files.ts";
import { makePipe, openPipeToWrite, receive, send, waitFor } from "../../system/pipes.ts";
import { processMark } from "../../system/processes.ts";
import { serveRequest } from "../serve.ts";
import { writeToStore } from "../store/files.ts";
import { inStore, NAMED, timelineFile } from "../store/layout.ts";
import { CheckpointContext } from "../timeline/context.ts";
import { heartbeat, heartbeatFiles } from "../timeline/lock.ts";
import { readOpenCalls, removeCall } from "../timeline/open-calls.ts";
import type { CheckpointReply, CheckpointRequest } from "../timeline/request.ts";
import { isPruningDue, prune } from "../upkeep/prune.ts";
import { ownBinary, ownView, type RecorderInfo, ROOT_VARIABLE, runningRecorders } from "./address.ts";
import { audit } from "./audit.ts";
import { Exits } from "./exits.ts";
import { Watcher } from "./watcher.ts";

// The recorder: a background cdsh that watches one checkout, so that a checkpoint reads only what has changed.

const IDLE_MS = { checkout: 10 * 60_000, named: 5000 };
/** Work that no call waits for starts this long after the last request. */
const QUIET_MS = 1000;
/** Events are read in batches, at most this often. */
const DRAIN_MS = 20;
/** An audit is repeated no sooner than this many times its own length. */
const AUDIT_PAUSE = 20;
/** The share of the user's inotify watches and instances that all recorders together may take. */
const INOTIFY_SHARE = 1 / 4;
const START_MS = 300;
const REPLY_MS = 1000;

/** The background process of one timeline. It takes the checkpoints, waits for calls to end, and prunes the store. */
export function runRecorder([limit]: string[]): void {
  const root = process.env[ROOT_VARIABLE];
  process.umask(0o077);
  if (root === undefined || !isDirectory(dirname(timelineFile(root, "wake"))) || !isDirectory(root || "/")) return;
  // The lock lasts as long as the process.
  if (takeLock(timelineFile(root, "recorder-lock"), START_MS) !== null) new Recorder(root, Number(limit)).run();
}

class Recorder {
  private readonly root: string;
  private readonly watcher: Watcher | null;
  private readonly context: CheckpointContext;
  private readonly exits: Exits;
  private readonly pipe: number;
  private readonly pipeIdentity: string | undefined;
  private readonly info: RecorderInfo;
  private limit: number;
  private unread = "";
  private lastRequest = Date.now();
  /** When upkeep is next due. Never, until there has been another checkpoint. */
  private upkeepAt = Number.POSITIVE_INFINITY;
  private nextAudit = 0;

  constructor(root: string, limit: number) {
    [this.root, this.limit, this.exits] = [root, limit, new Exits(root)];
    this.watcher = root === NAMED ? null : Watcher.open(watchAllowance());
    this.context = new CheckpointContext(this.watcher);
    const wake = timelineFile(root, "wake");
    makePrivateDirectory(inStore("pipes"));
    removeFile(wake);
    this.info = { root, process: processMark(process.pid), view: ownView(), binary: ownBinary(), watches: 0 };
    // Whoever finds the pipe open must find this recorder's own details.
    this.writeInfo();
    this.pipe = makePipe(wake);
    leaveToOwner(wake);
    this.pipeIdentity = fileId(wake);
    heartbeatFiles.add(timelineFile(root, "recorder"));
  }

  run(): void {
    Bun.unsafe.setJITPolicy(1);
    this.takeUnasked();
    for (let hasEvents = false; this.isNeeded(); ) {
      const events: number[] = this.watcher && !hasEvents ? [this.watcher.descriptor] : [];
      const ready = this.serve(Math.min(this.sleepMs(), hasEvents ? DRAIN_MS : IDLE_MS.checkout), events);
      hasEvents = ready.some((each) => events.includes(each));
      if (hasEvents) this.watcher?.drain();
      if (Date.now() >= this.upkeepAt) this.doUpkeep();
    }
    if (fileId(timelineFile(this.root, "wake")) === this.pipeIdentity)
      for (const name of ["recorder", "wake"] as const) removeFile(timelineFile(this.root, name));
  }

  private get idleAt(): number {
    const isWaiting = this.exits.pollMs < Number.POSITIVE_INFINITY;
    return isWaiting
      ? Number.POSITIVE_INFINITY
      : this.lastRequest + IDLE_MS[this.root === NAMED ? "named" : "checkout"];
  }

  /** A checkout that is gone sends no more events, so it is looked at now and then. */
  private sleepMs(): number {
    const untilDue = Math.min(this.upkeepAt, this.idleAt) - Date.now();
    return Math.min(untilDue, this.exits.pollMs, isDirectory(this.root || "/") ? untilDue : QUIET_MS);
  }

  /**
   * False when the recorder is idle or the store is gone. Also when the checkout is gone, unless a call is still open
   * there.
   */
  private isNeeded(): boolean {
    if (Date.now() >= this.idleAt || fileId(timelineFile(this.root, "wake")) !== this.pipeIdentity) return false;
    return isDirectory(this.root || "/") || readOpenCalls("", this.root).length > 0;
  }

  /** Waits, and then ends the calls whose shells have, and answers the requests that came. */
  private serve(timeoutMs: number, others: number[] = []): number[] {
    const ready = waitFor([this.pipe, ...this.exits.descriptors, ...others], timeoutMs);
    const end = this.exits.takeEnded(ready);
    if (end.length > 0) this.takeUnasked({ end, ending: "stopped" });
    if (!ready.includes(this.pipe)) return ready;
    const names = (this.unread + receive(this.pipe)).split("\n");
    this.unread = names.pop()?.slice(0, 100) ?? "";
    for (const name of new Set(names)) {
      if (name === "") this.takeUnasked();
      else if (/^[\w-]{1,100}$/.test(name)) this.reply(name);
    }
    return ready;
  }

  private reply(name: string): void {
    const request = parseObject(readText(inStore("pipes", name), 1 << 30) ?? "") as CheckpointRequest | null;
    if (request?.root !== this.root) return;
    removeFile(inStore("pipes", name));
    const reply = this.take(request);
    const pipe = openPipeToWrite(inStore("pipes", `${name}.reply`));
    const isHeard = pipe >= 0 && send(pipe, `${reply ? JSON.stringify(reply) : ""}\n`, REPLY_MS);
    libc.close(pipe);
    // The caller has given up, and its call will not run.
    if (!isHeard && request.start) removeCall({ ...request.start, root: this.root });
    this.afterCheckpoint();
  }

  /** Null when the checkpoint fails. Whoever needs it then takes it, and sees the error. */
  private take(request: CheckpointRequest): CheckpointReply | null {
    this.limit = request.limit;
    return this.attempt(() => serveRequest(request, this.context));
  }

  private takeUnasked(edge: Pick<CheckpointRequest, "end" | "ending"> = {}): void {
    // A call that could not be ended is left to the next request, or it would be tried again at once, without end.
    const isTaken = this.take({ root: this.root, limit: this.limit, ...edge }) !== null;
    if (isTaken || edge.end === undefined) this.afterCheckpoint();
  }

  private afterCheckpoint(): void {
    this.lastRequest = Date.now();
    this.upkeepAt = Math.max(this.lastRequest + QUIET_MS, this.nextAudit);
    this.attempt(() => {
      this.exits.refresh();
      if (Math.abs((this.watcher?.count ?? 0) - this.info.watches) > this.info.watches / 10) this.writeInfo();
    });
  }

  private doUpkeep(): void {
    this.upkeepAt = Number.POSITIVE_INFINITY;
    let pausedAt = performance.now();
    const pause = (): void => {
      heartbeat();
      if (performance.now() - pausedAt < 0.5) return;
      this.serve(0);
      pausedAt = performance.now();
    };
    this.attempt(() => {
      const began = Date.now();
      if (this.watcher) audit(this.watcher, () => this.context.watchedTrees(), pause);
      this.nextAudit = Date.now() + (Date.now() - began) * AUDIT_PAUSE;
      if (isPruningDue(this.limit)) prune(this.limit, pause);
    });
    Bun.gc(true);
  }

  private writeInfo(): void {
    this.info.watches = this.watcher?.count ?? 0;
    writeToStore(timelineFile(this.root, "recorder"), JSON.stringify(this.info));
  }

  /** Null when the work fails, or the store has been deleted: any write would make that anew. */
  private attempt<Result>(work: () => Result): Result | null {
    return stat(timelineFile(this.root, "wake")) && attempt(work);
  }
}

/** Most watches and instances are left to the user's editor. */
function watchAllowance(): number {
  const others = runningRecorders().filter(({ watches }) => watches > 0);
  if (others.length >= inotifyLimit("max_user_instances") * INOTIFY_SHARE) return 0;
  return others.reduce((left, { watches }) => left - watches, inotifyLimit("max_user_watches") * INOTIFY_SHARE);
}
