import { fileId } from "../../system/native-files.ts";
import type { ByteString } from "../../system/text.ts";
import type { ScanRules } from "../scan/scan.ts";
import { countIn, hasHardLinks, type Tree } from "../scan/tree.ts";
import { heartbeat } from "./lock.ts";
import type { ChangeHints } from "./request.ts";
import { Snapshot } from "./snapshot.ts";

/** A smaller tree is scanned whole each time, which takes about as long as asking where to look. */
const MIN_WATCHED_FILES = 500;

/**
 * What a process keeps from one checkpoint to the next. Only a recorder, the background process that watches a
 * checkout with inotify, has `hints` on which folders have changed.
 */
export class CheckpointContext {
  readonly snapshots: Map<string, Snapshot> = new Map();
  readonly hints: ChangeHints | null;
  private readonly onWait: () => void;
  /** The trees whose scans rely on the hints, each with its `watchState` when it was last scanned whole. */
  private readonly hintedTrees = new WeakMap<Snapshot, string>();

  /** `onWait` is called often during long work. */
  constructor(hints: ChangeHints | null, onWait: () => void = () => {}) {
    this.hints = hints;
    this.onWait = onWait;
  }

  readonly onProgress = (): void => {
    heartbeat();
    this.onWait();
  };

  /** A timeline's snapshot, loaded again if another process has changed it. Hold the timeline's lock. */
  snapshotOf(root: string): Snapshot {
    if (!this.snapshots.get(root)?.isCurrent()) this.snapshots.set(root, new Snapshot(root));
    return this.snapshots.get(root) as Snapshot;
  }

  /** The folders that may have changed, or null when all have to be scanned. */
  suspectsIn(snapshot: Snapshot): ByteString[] | null {
    this.hints?.drain();
    if (!this.hints || this.hintedTrees.get(snapshot) !== this.watchState(snapshot)) return null;
    return this.hints.suspects((folder) => snapshot.tree.has(folder));
  }

  /**
   * Runs a scan, and watches each folder that it reads. `isWhole` says that it reads every folder, so that later scans
   * can rely on the hints.
   */
  watching(snapshot: Snapshot, isWhole: boolean, scan: (hooks: Pick<ScanRules, "onVisit" | "onDrop">) => void): void {
    const { hints } = this;
    const { tree } = snapshot;
    const state = this.watchState(snapshot);
    const visited: ByteString[] = [];
    scan({
      onVisit: (folder) => {
        this.onProgress();
        hints?.visit(folder, isWhole);
        if (hints) visited.push(folder);
      },
      onDrop: (folder) => hints?.forget(folder),
    });
    for (const folder of visited) if (hasHardLinks(tree.get(folder))) hints?.distrust(folder);
    if (isWhole && tree.values().reduce((sum, each) => sum + countIn(each), 0) > MIN_WATCHED_FILES)
      this.hintedTrees.set(snapshot, state);
  }

  /** The trees of which a checkpoint reads only the folders that the hints point to. */
  watchedTrees(): Tree[] {
    return [...this.snapshots.values()].filter((each) => this.hintedTrees.has(each)).map(({ tree }) => tree);
  }

  /** Stops relying on the hints, after a scan that has left something undone. */
  scanWholeNextTime(snapshot: Snapshot): void {
    this.hintedTrees.delete(snapshot);
  }

  /** Changes when events may have been lost, or the root folder has been replaced. */
  private watchState({ root }: Snapshot): string {
    return `${this.hints?.epoch} ${fileId(root)}`;
  }
}
