import { stat } from "../../system/files.ts";
import { type ByteString, toBytes } from "../../system/text.ts";
import { isUncovered, type SkipReason } from "../scan/entry.ts";
import { timelineFile } from "../store/layout.ts";
import { skippedAt } from "../timeline/scan-files.ts";
import { Snapshot } from "../timeline/snapshot.ts";

/** What a program could destroy in a checkout for good, as of the last checkpoint. Build folders are left out. */
export function uncoveredIn(root: string): { path: ByteString; reason: SkipReason }[] {
  if (stat(timelineFile(root, "snapshot")) === null) return [];
  const { tree, head } = new Snapshot(root);
  const repositories = head.repositories.filter((each) => new Snapshot(each).head.isTooLarge);
  const files = skippedAt(tree, [toBytes(root)]).filter(({ reason }) => isUncovered(reason));
  return [...repositories.map((each) => ({ path: toBytes(each), reason: "large" as const })), ...files];
}
