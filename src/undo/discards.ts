import { findCheckout } from "../checkout/checkout.ts";
import { type IndexedFile, indexedFiles, stagedPaths, untrackedPaths } from "../checkout/files.ts";
import type { Effect } from "../script/effects.ts";
import { childOf } from "../system/byte-paths.ts";
import { attempt } from "../system/errors.ts";
import { stat } from "../system/files.ts";
import { isWithin } from "../system/paths.ts";
import { changeTimeIn, kindIn, modifiedTimeIn, type Stamp, sizeIn, stampOf } from "../system/stamps.ts";
import { type ByteString, toBytes } from "../system/text.ts";

/** The files and folders that a git command would discard. Needed only where a checkpoint lacks some copies. */
export function pathsDiscarded(discard: Effect & { kind: "discard" }, root: string): ByteString[] {
  const hasKnownScope = discard.directory !== null && isWithin(discard.directory, root) && discard.pathspecs !== null;
  const directory = hasKnownScope ? (discard.directory as string) : root;
  const pathspecs = hasKnownScope ? (discard.pathspecs ?? []) : [];
  const top = toBytes(root);
  const paths = (["untracked", "ignored"] as const)
    .filter((which) => discard.of.includes(which))
    .flatMap((which) => untrackedPaths(directory, which, pathspecs))
    .filter((path) => path !== "" && path !== ".");
  if (discard.of.includes("unstaged") || discard.of.includes("staged")) {
    const indexWrittenAt = stat(`${findCheckout(root)?.gitDirectory}/index`)?.mtimeMs ?? 0;
    const staged = new Set(stagedPaths(root));
    for (const [path, indexed] of indexedFiles(directory, pathspecs)) {
      const stamp = attempt(() => stampOf(childOf(top, path)));
      if (stamp && kindIn(stamp) !== "folder" && (staged.has(path) || !isAsIndexed(stamp, indexed, indexWrittenAt)))
        paths.push(path);
    }
  }
  return paths.map((path) => childOf(top, path));
}

/** Whether git last saw the file exactly as it is now, and late enough that no write can have slipped in. */
function isAsIndexed(stamp: Stamp, indexed: IndexedFile, indexWrittenAt: number): boolean {
  if (indexed.size !== sizeIn(stamp) || indexed.changedAt !== changeTimeIn(stamp)) return false;
  return indexed.modified.join() === modifiedTimeIn(stamp).join() && indexed.changedAt < indexWrittenAt;
}
