import { childOf, parentOf, withRealParent } from "../../system/byte-paths.ts";
import { attempt } from "../../system/errors.ts";
import { kindIn, type Stamp, stampOf } from "../../system/stamps.ts";
import type { ByteString } from "../../system/text.ts";
import { type Entry, entryOf, UNDO_TEMPORARY_NAME } from "../scan/entry.ts";
import { hashFile } from "../store/contents.ts";

/** Reads what is at a path now. A path below a symbolic link leads to another file, and so counts as absent. */
export class Disk {
  private readonly isLinkFreeByFolder = new Map<ByteString, boolean>();

  stampAt(path: ByteString): Stamp | null {
    const folder = parentOf(path);
    if (!this.isLinkFreeByFolder.has(folder)) this.isLinkFreeByFolder.set(folder, isLinkFree(folder));
    return this.isLinkFreeByFolder.get(folder) ? attempt(() => stampOf(path)) : null;
  }

  entryAt(path: ByteString): Entry | null {
    const stamp = this.stampAt(path);
    const kind = kindIn(stamp);
    if (stamp === null || kind === null) return null;
    return entryOf({ stamp, content: (kind !== "folder" && hashFile(path, kind === "link")) || undefined });
  }
}

/** Whether neither the folder nor any folder above it is a symbolic link. */
export function isLinkFree(folder: ByteString): boolean {
  const inside = childOf(folder, UNDO_TEMPORARY_NAME);
  return withRealParent(inside) === inside && kindIn(attempt(() => stampOf(folder))) !== "link";
}
