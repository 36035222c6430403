import { childOf, namesBelow, parentOf } from "../../system/byte-paths.ts";
import { attempt } from "../../system/errors.ts";
import { kindIn } from "../../system/stamps.ts";
import type { ByteString } from "../../system/text.ts";
import { byPath, type Difference, type Entry, UNDO_TEMPORARY_NAME } from "../scan/entry.ts";
import type { Disk } from "./disk.ts";

// The folders that an undo has to make or remove around the files that it restores.

type PathsToRestore = Map<ByteString, Difference & { movedTo?: ByteString }>;
/** Takes a path out of the plan, with the reason to show. */
type Leave = (path: ByteString, why: string) => void;

const NEW_FOLDER: Entry = { kind: "folder", mode: 0o755, size: 0, identity: "" };

/**
 * Makes a plan's folders agree with its files: no folder is removed that holds something, and each file has a folder.
 */
export function fitFolders(
  toRestore: PathsToRestore,
  histories: Map<ByteString, Difference[]>,
  disk: Disk,
  leave: Leave,
): void {
  spareOccupiedFolders(toRestore, leave);
  addParents(toRestore, histories, disk, leave);
}

/** For `--force`: plans to remove all that a folder holds, where a file must replace it. The undo saves that first. */
export function emptyFoldersInTheWay(toRestore: PathsToRestore, disk: Disk): void {
  const folders = [...toRestore.values()]
    .filter(({ before, after }) => before?.kind === "folder" && after && after.kind !== "folder")
    .map(({ path }) => path);
  for (const folder of folders)
    for (const name of attempt(() => namesBelow(folder)) ?? []) {
      const path = childOf(folder, name);
      const before = name === UNDO_TEMPORARY_NAME ? null : (toRestore.get(path)?.before ?? disk.entryAt(path));
      if (before && !toRestore.has(path)) toRestore.set(path, { path, before, after: null });
      if (before?.kind === "folder") folders.push(path);
    }
}

function spareOccupiedFolders(toRestore: PathsToRestore, leave: Leave): void {
  const moved = new Set(toRestore.values().map(({ movedTo }) => movedTo));
  const foldersToRemove = [
    ...toRestore
      .values()
      .filter(({ path, before, after }) => before?.kind === "folder" && after?.kind !== "folder" && !moved.has(path)),
  ];
  for (const { path } of foldersToRemove.sort(byPath).reverse()) {
    const names = attempt(() => namesBelow(path));
    if (!names?.every((name) => name === UNDO_TEMPORARY_NAME || toRestore.get(childOf(path, name))?.after === null))
      leave(path, "it holds other files");
  }
}

/** Every restored path needs a real folder around it. A folder that has gone since is made again. */
function addParents(
  toRestore: PathsToRestore,
  histories: Map<ByteString, Difference[]>,
  disk: Disk,
  leave: Leave,
): void {
  const willBeFolderCache = new Map<ByteString, boolean>([["/" as ByteString, true]]);
  const willBeFolder = (path: ByteString): boolean => {
    if (!willBeFolderCache.has(path)) willBeFolderCache.set(path, willBeFolder(parentOf(path)) && ensureFolder(path));
    return willBeFolderCache.get(path) as boolean;
  };
  const ensureFolder = (path: ByteString): boolean => {
    if (toRestore.has(path)) return toRestore.get(path)?.after?.kind === "folder";
    const stamp = disk.stampAt(path);
    if (stamp) return kindIn(stamp) === "folder";
    const old = histories.get(path)?.at(-1)?.before;
    toRestore.set(path, {
      path,
      before: null,
      after: old?.kind === "folder" ? { ...old, skipped: undefined } : NEW_FOLDER,
    });
    return true;
  };
  for (const { path, after, movedTo } of [...toRestore.values()]) {
    if (after === null || willBeFolder(parentOf(path))) continue;
    leave(path, "something else has taken its folder's place");
    if (movedTo) leave(movedTo, "it cannot be moved back");
  }
}
