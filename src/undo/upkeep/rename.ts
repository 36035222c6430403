import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { removeFile } from "../../system/files.ts";
import { type ByteString, toBytes } from "../../system/text.ts";
import { tryCheckpoint } from "../end-call.ts";
import { timelineFile } from "../store/layout.ts";
import { mirroredFolderOf, moveMirror } from "../store/objects.ts";
import { lockTimeline } from "../timeline/lock.ts";
import { readRecords, registerTimeline, type Timeline, timelines } from "../timeline/log.ts";
import { openCallsIn, removeCall } from "../timeline/open-calls.ts";
import { differencesOf, type LogRecord } from "../timeline/record.ts";
import { Snapshot } from "../timeline/snapshot.ts";
import { migrate } from "./migrate.ts";
import { mirrors } from "./mirrors.ts";
import { rewriteLog } from "./repair.ts";

// Rewrites the paths in the store after a folder was renamed. Each step is safe to repeat.

interface Names {
  from: string;
  to: string;
}

type Renamer = (path: string, names: Names) => string;

const NON_PATH_FIELDS = ["command", "prompt", "session", "subject"];

export async function renameInStore(names: Names, renamer: Renamer, limit: number): Promise<void> {
  migrate(() => {});
  const renamed = (path: string): string => renamer(path, names);
  const byteNames = { from: toBytes(names.from), to: toBytes(names.to) };
  const renamedIn = <Value>(value: Value): Value =>
    JSON.parse(JSON.stringify(value), (key, each) =>
      typeof each === "string" && !NON_PATH_FIELDS.includes(key) ? renamed(each) : each,
    );
  for (const { root, kind } of timelines())
    if (kind === "files" && renamed(root) !== root && openCallsIn(root).length > 0)
      await tryCheckpoint({ root, limit });
  for (const mirror of mirrors()) {
    const source = mirroredFolderOf(mirror);
    if (source !== null && renamed(source) !== source) moveMirror(source, renamed(source));
  }
  for (const timeline of timelines()) {
    using _ = lockTimeline(timeline.root);
    const before = recordsOf(timeline.root);
    const after = before.map(({ differences, ...head }) => ({
      ...renamedIn(head),
      differences: differences.map((each) => ({ ...each, path: renamer(each.path, byteNames) as ByteString })),
    }));
    if (renamed(timeline.root) !== timeline.root) moveTimeline(timeline, renamed(timeline.root), after);
    else {
      const snapshot = new Snapshot(timeline.root);
      const { repository, repositories } = snapshot.head;
      if (Bun.deepEquals(before, after) && repositories.every((each) => renamed(each) === each)) continue;
      Object.assign(snapshot.head, renamedIn({ repository, repositories }));
      rewriteLog(snapshot, after);
    }
  }
}

function recordsOf(root: string): LogRecord[] {
  return readRecords(root).map(({ body, ...head }) => ({ ...head, differences: differencesOf({ ...head, body }) }));
}

/** Moves the records to the timeline of `newRoot`. The snapshot is dropped, since the next checkpoint makes one. */
function moveTimeline({ root, kind }: Timeline, newRoot: string, records: LogRecord[]): void {
  using _ = lockTimeline(newRoot);
  registerTimeline(newRoot, kind);
  const existing = recordsOf(newRoot);
  const top = toBytes(newRoot);
  // A checkpoint after the user's rename logged it as the deletion of everything, so those records are dropped.
  // A rename by a call is kept, since the other half of that change is logged elsewhere.
  const isRenameSeenAsDeletion = ({ call, differences }: LogRecord): boolean =>
    call === null && differences.some(({ path, after }) => path === top && after === null);
  const renamedAt = records.findLast(isRenameSeenAsDeletion)?.at;
  const existingKeys = new Set(existing.map(({ id, at }) => `${id} ${at}`));
  const moved = records.filter(({ id, at }) => at !== renamedAt && !existingKeys.has(`${id} ${at}`));
  rewriteLog(new Snapshot(newRoot), [...moved, ...existing]);
  openCallsIn(root).forEach(removeCall);
  removeFile(timelineFile(root, "about"));
  rmSync(dirname(timelineFile(root, "log")), { recursive: true, force: true, maxRetries: 3 });
}
