import { configOrDefaults } from "../session/config.ts";
import { hashedName } from "../session/locations.ts";
import { isDirectory } from "../system/files.ts";
import { takeLock } from "../system/lock.ts";
import { closeEnded } from "./close.ts";
import { isPruningDue, withKeeper } from "./keeper.ts";
import { storeFolder } from "./open-calls.ts";
import { prune } from "./prune.ts";
import { isReviewDue, readHead, snapshotPath, takeSnapshot } from "./snapshot.ts";
import { inStore } from "./store.ts";

const TURN_MS = 60_000;

/** What no call should wait for, in a process of its own: scans of large checkouts, first copies, and pruning. */
export function runUpkeep([task, ...roots]: string[]): void {
  const [limit, prunes] = [configOrDefaults().undoLimit, task === "prune"];
  Bun.unsafe.setJITPolicy(1);
  if (!isDirectory(storeFolder())) return;
  const began = Date.now();
  for (const root of roots) {
    const lock = takeLock(inStore("locks", hashedName(root)), TURN_MS);
    if (lock === null) continue;
    try {
      withKeeper(limit, true, (keeper) => {
        // First, since a scan that comes late takes in what the next call does.
        closeEnded(keeper, null, [root]);
        const head = readHead(snapshotPath(root));
        const wantsMore = head === null || head.isUnfinished || head.at < began || isReviewDue(head);
        if (!wantsMore) return;
        // The quick one serves calls while the rest is copied.
        if (head === null) takeSnapshot(root, limit);
        process.getBuiltinModule("node:os").setPriority(10);
        takeSnapshot(root, limit, true);
      });
    } finally {
      lock.release();
    }
  }
  if (!prunes && !isPruningDue(limit, 0)) return;
  withKeeper(limit, true, (keeper) => closeEnded(keeper, null, ["/"]));
  prune(limit);
}
