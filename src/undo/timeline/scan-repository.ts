import { pathBelow } from "../../system/paths.ts";
import { sizeIn } from "../../system/stamps.ts";
import { type ByteString, toBytes, toText } from "../../system/text.ts";
import { MAX_FILE_BYTES } from "../scan/coverage.ts";
import { exceeds, measure } from "../scan/measure.ts";
import { Saver } from "../scan/save.ts";
import { Scan, type Unsaved } from "../scan/scan.ts";
import { noteGrowth, onDisk } from "../store/files.ts";
import { copyObject, copyUnpushed, isObjectName, linkObject, openMirror } from "../store/objects.ts";
import type { CheckpointContext } from "./context.ts";
import type { Scanned } from "./scan-files.ts";
import type { Snapshot } from "./snapshot.ts";

// Brings the snapshot of a git directory up to date. Its objects go to their mirror, and the rest is saved as any file.

/** Locks, half-written objects, git's caches of them, and worktrees that are being deleted. */
const TRANSIENT =
  /\.lock$|^\.cdsh-removed-|(^|\/)objects\/(info\/(?!alternates$)|tmp_|incoming-|..\/tmp_|pack\/(?!pack-\w+\.(pack|idx|promisor)$))/;
const OBJECT = /^(.*\/objects)\/((?:(?:[0-9a-f]{2}\/){1,2}|pack\/)([^/]+))$/s;
/** The share of the store's limit that one repository may take. */
const REPOSITORY_SHARE = 1 / 4;

/** Splits a git object's path into its `objects` folder and the path below that. Null for any other file. */
export function parseObjectPath(path: ByteString): { source: string; relativePath: string } | null {
  const [, source, relativePath = "", name = ""] = OBJECT.exec(path) ?? [];
  return source !== undefined && isObjectName(name) ? { source: toText(source), relativePath } : null;
}

export function scanRepository(snapshot: Snapshot, limit: number, context: CheckpointContext): Scanned {
  const { root, head, tree } = snapshot;
  const top = toBytes(root);
  const suspects = context.suspectsIn(snapshot);
  const saver = new Saver(limit * REPOSITORY_SHARE, null, context.onProgress);
  const unlinked = new Map<string, string[]>();
  const save = (files: Unsaved[]): void => saver.save(files.filter((file) => !mirrorIfObject(file, unlinked, context)));
  let scan!: Scan;
  context.watching(snapshot, suspects === null, (hooks) => {
    scan = new Scan(tree, {
      ...hooks,
      reasonToSkip: (path, stamp) => (sizeIn(stamp) > MAX_FILE_BYTES && !parseObjectPath(path) ? "large" : undefined),
      isHidden: (path) => TRANSIENT.test(pathBelow(path, top)),
      save,
    });
    scan.scanTops([top], head.tops, false);
    scan.scanFolders(suspects ?? tree.keys());
  });
  head.tops = [top];
  for (const [source, objects] of unlinked)
    head.isTooLarge = !copyUnlinked(source, objects, limit * REPOSITORY_SHARE, context) || undefined;
  if (saver.failure) context.scanWholeNextTime(snapshot);
  const differences = scan.differences();
  // A link to an object takes room of its own once git has let the object go.
  for (const { before, after } of differences)
    if (before?.skipped === "object" && after === null) noteGrowth(onDisk(before.size));
  const isChanged = differences.length > 0 || scan.hasUnlistedChanges;
  return { differences, failure: saver.failure, bytesRead: isChanged ? Number.POSITIVE_INFINITY : saver.bytesRead };
}

/** Links a file into the mirror if it is a git object, or notes it in `unlinked`. False for any other file. */
function mirrorIfObject({ path, item }: Unsaved, unlinked: Map<string, string[]>, context: CheckpointContext): boolean {
  const object = parseObjectPath(path);
  if (object === null) return false;
  const { source, relativePath } = object;
  context.onProgress();
  // Once a link has failed, no more are tried for that folder of objects.
  if (!unlinked.has(source)) {
    openMirror(source, relativePath);
    if (!linkObject(source, relativePath)) unlinked.set(source, []);
  }
  unlinked.get(source)?.push(relativePath);
  item.skipped = "object";
  return true;
}

/**
 * Copies objects that cannot be linked: all where they fit, and else those that no remote has. False when not even
 * those fit.
 */
function copyUnlinked(source: string, objects: string[], share: number, { onProgress }: CheckpointContext): boolean {
  const most = { files: Number.POSITIVE_INFINITY, bytes: share };
  const amount = measure(toBytes(source), {
    most,
    maxFileBytes: Number.POSITIVE_INFINITY,
    generated: null,
    onProgress,
  });
  if (exceeds(amount, most)) return copyUnpushed(source, share);
  for (const relativePath of objects) {
    onProgress();
    copyObject(source, relativePath);
  }
  return true;
}
