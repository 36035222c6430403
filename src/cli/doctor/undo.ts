import type { Finding } from "../../install/contract.ts";
import { configOrDefaults } from "../../session/config.ts";
import { isDirectory } from "../../system/files.ts";
import { counted, printable } from "../../system/text.ts";
import { tryCheckpoint } from "../../undo/end-call.ts";
import { runningRecorders } from "../../undo/recorder/address.ts";
import { describeSize } from "../../undo/show/size.ts";
import { canWriteStore } from "../../undo/store/files.ts";
import { NAMED, storeFolder } from "../../undo/store/layout.ts";
import { hasOldStore, migrate } from "../../undo/upkeep/migrate.ts";
import { KEPT_DAYS, storeSize } from "../../undo/upkeep/prune.ts";
import { refillSnapshots, removeDamagedContents } from "../../undo/upkeep/repair.ts";

/** For `doctor`: reads every copy in the store, saves again what is missing, and names the recorders. */
export async function checkUndo(): Promise<Finding[]> {
  const { undo, undoLimit } = configOrDefaults();
  const repairs = (isDirectory(storeFolder()) || hasOldStore()) && canWriteStore() ? await repair(undoLimit) : [];
  const size = `${describeSize(storeSize())} of ${describeSize(undoLimit)} in ${storeFolder()}`;
  const recorders = runningRecorders().map(({ root, process, watches }) => {
    const place = root === NAMED ? "paths outside any checkout" : printable(root);
    return `a recorder, process ${process.pid}, serves ${place}${watches > 0 ? ` and watches ${counted(watches, "folder")}` : ""}`;
  });
  return [undo ? `${size}, kept for ${KEPT_DAYS} days` : `off; ${size}`, ...repairs, ...recorders].map((message) => ({
    ok: true,
    message,
  }));
}

async function repair(limit: number): Promise<string[]> {
  migrate(() => {});
  const damaged = removeDamagedContents();
  const timelines = refillSnapshots();
  const missing = timelines.reduce((sum, each) => sum + each.missing, 0);
  // A repository's checkpoint is taken with that of each of its checkouts.
  const due = timelines.filter(({ root, kind }) => missing > 0 && kind !== "repository" && isDirectory(root || "/"));
  for (const { root } of due) await tryCheckpoint({ root, limit });
  return [
    ...(damaged > 0
      ? [
          `removed ${counted(damaged, "damaged file")} from the store. An earlier version that one held cannot be restored`,
        ]
      : []),
    ...(missing > 0 ? [`saved ${counted(missing, "file")} again, of which the store had lost its copy`] : []),
  ];
}
