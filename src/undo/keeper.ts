import { findCheckout } from "../checkout/checkout.ts";
import { realPath, stat, touch } from "../system/files.ts";
import { homeDirectory, isWithin } from "../system/paths.ts";
import { BLOCK, growth, saveGrowth } from "./contents.ts";
import { readHead, type Snapshot, snapshotPath, takeSnapshot } from "./snapshot.ts";
import { append, inStore, usingContents } from "./store.ts";

const PAUSE_MS = 5000;
const UNTIDY_MS = 60_000;
const DAY_MS = 24 * 3_600_000;
/** Of about 600 files. */
const LARGE_INDEX = 64 << 10;

const UPKEEP_VARIABLES = /^(HOME|PATH|TMPDIR|CDSH_HOME|XDG_\w+_HOME|GIT_CONFIG_\w+)$/;

/** One visit to the store. The end of one call and the start of the next share a scan through it. */
export class Keeper {
  readonly limit: number;
  /** Nobody waits for this process, or somebody has asked for the exact state. */
  readonly isUnhurried: boolean;
  private readonly snapshots = new Map<string, Snapshot>();
  private isUntidy = false;
  private readonly later = new Set<string>();

  constructor(limit: number, isUnhurried: boolean) {
    this.limit = limit;
    this.isUnhurried = isUnhurried;
  }

  snapshot(root: string): Snapshot {
    const snapshot = this.snapshots.get(root) ?? takeSnapshot(root, this.limit);
    this.snapshots.set(root, snapshot);
    if (snapshot.head.isUnfinished) this.scanLater(root);
    return snapshot;
  }

  /** Whether a call must not wait for a scan there. */
  isSlow(root: string): boolean {
    return !this.isUnhurried && !this.snapshots.has(root) && readHead(snapshotPath(root))?.isSlow === true;
  }

  scanLater(root: string): void {
    this.later.add(root);
  }

  tidyLater(): void {
    this.isUntidy = true;
  }

  /** For a turn's start. A small checkout needs no head start. */
  prepare(root: string): void {
    const head = readHead(snapshotPath(root));
    const isLarge = (): boolean => (stat(`${findCheckout(root)?.gitDirectory}/index`)?.size ?? 0) > LARGE_INDEX;
    if (head ? head.isSlow || head.isUnfinished : isLarge()) this.scanLater(root);
  }

  /** Whether its first snapshot has been left to the background. */
  isBeingPrepared(root: string): boolean {
    return this.later.has(root) && readHead(snapshotPath(root)) === null;
  }

  /** Leaves a process behind for what no call should wait for. */
  leave(prunes: boolean): void {
    const isDue = prunes && isPruningDue(this.limit, PAUSE_MS, this.isUntidy);
    if (this.later.size === 0 && !isDue) return;
    // So that the calls before it gets there do not each start one.
    if (isDue) touch(inStore("pruned"));
    // By way of a shell that exits at once: a command that replaces this process must not find a child of its own.
    const command = [
      "/bin/sh",
      "-c",
      '"$0" "$@" &',
      process.execPath,
      "--cdsh-upkeep",
      isDue ? "prune" : "scan",
      ...this.later,
    ];
    // Without the session's variables, by which it would count as an agent's process.
    const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => UPKEEP_VARIABLES.test(name)));
    Bun.spawnSync(command, { cwd: "/", env, stdio: ["ignore", "ignore", "ignore"], detached: true });
  }
}

export function withKeeper<Result>(limit: number, isUnhurried: boolean, work: (keeper: Keeper) => Result): Result {
  const keeper = new Keeper(limit, isUnhurried);
  try {
    return usingContents(() => work(keeper));
  } finally {
    try {
      saveGrowth();
      keeper.leave(!isUnhurried);
    } catch {
      // Upkeep is tried again after the next call.
    }
  }
}

/** For work that must not fail a call. What cannot be closed stays open, with its copies. */
export function quietly<Result>(limit: number, work: (keeper: Keeper) => Result): Result | null {
  try {
    return withKeeper(limit, false, work);
  } catch {
    return null;
  }
}

/** The length of the file `pruned` is the store's size when it was last pruned, in the same unit as its growth. */
export function isPruningDue(limit: number, pauseMs: number, isUntidy = false): boolean {
  const pruned = stat(inStore("pruned"));
  if (pruned === null) append(inStore("pruned"), "");
  const age = pruned ? Date.now() - pruned.modifiedAt : 0;
  return (
    age > (isUntidy ? UNTIDY_MS : DAY_MS) ||
    (age >= pauseMs && growth() > 0 && (pruned?.size ?? 0) * BLOCK + growth() > limit)
  );
}

/** The folder that is kept whole for a program that runs in `directory`: its checkout, or else the workspace. */
export function rootToKeep(directory: string, workspace: string): string | null {
  const real = realPath(directory) ?? directory;
  const root = findCheckout(real)?.root;
  if (root !== undefined && isProject(root)) return root;
  return isWithin(real, workspace) && isProject(workspace) ? workspace : null;
}

function isProject(folder: string): boolean {
  const shared = [homeDirectory(), "/tmp", process.env.TMPDIR || "/tmp"];
  return !shared.some((each) => isWithin(realPath(each) ?? each, folder));
}
