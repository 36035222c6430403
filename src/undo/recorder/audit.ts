import { readFileSync } from "node:fs";
import { parentOf } from "../../system/byte-paths.ts";
import { attempt } from "../../system/errors.ts";
import { processTable } from "../../system/processes.ts";
import type { ByteString } from "../../system/text.ts";
import { hasSameStamps, TOP_PATHS, type Tree } from "../scan/tree.ts";
import type { Watcher } from "./watcher.ts";

/** A line of /proc/PID/maps for a file that is mapped writable and shared. Captures the path. */
const SHARED_MAPPING = /^\S+ .w.s \S+ \S+ \d+ +(\/.*)$/gm;

/**
 * Finds the folders whose files change with no inotify event: through mmap, or through a hard link in another folder.
 * Every checkpoint then reads those folders. The audit runs between calls, and `pause` lets a call go first.
 */
export function audit(watcher: Watcher, trees: () => Tree[], pause: () => void): void {
  if (trees().length === 0) return;
  for (const pid of processTable.pids()) {
    const maps = attempt(() => readFileSync(`/proc/${pid}/maps`, "latin1")) ?? "";
    for (const [, path] of maps.matchAll(SHARED_MAPPING)) {
      const folder = parentOf(path as ByteString);
      if (trees().some((tree) => tree.has(folder))) watcher.distrust(folder);
    }
    pause();
  }
  for (const tree of trees()) {
    for (const folder of [...tree.keys()]) {
      pause();
      const listing = tree.get(folder);
      if (listing === undefined || folder === TOP_PATHS || watcher.isSuspect(folder) || hasSameStamps(folder, listing))
        continue;
      // The folder has changed. If no queued event accounts for that, its events cannot be relied on.
      watcher.drain();
      if (!watcher.isSuspect(folder)) watcher.distrust(folder);
    }
  }
}
