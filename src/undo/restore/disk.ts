import { childOf, parentOf, withRealParent } from "../../system/byte-paths.ts";
import { attempt } from "../../system/errors.ts";
import { kindIn, type Stamp, stampOf } from "../../system/stamps.ts";
import type { ByteString } from "../../system/text.ts";
import { type Entry, entryOf, UNDO_TEMPORARY_NAME } from "../scan/entry.ts";
import { hashFile } from "../store/contents.ts";

/** What is at some paths now. What is reached through a link is another file, and so counts as absent. */
export class Disk {
  private readonly real = new Map<ByteString, boolean>();

  stampAt(path: ByteString): Stamp | null {
    const folder = parentOf(path);
    if (!this.real.has(folder)) this.real.set(folder, isReal(folder));
    return this.real.get(folder) ? attempt(() => stampOf(path)) : null;
  }

  entryAt(path: ByteString): Entry | null {
    const stamp = this.stampAt(path);
    const kind = kindIn(stamp);
    if (stamp === null || kind === null) return null;
    return entryOf({ stamp, content: (kind !== "folder" && hashFile(path, kind === "link")) || undefined });
  }
}

/** No link lies on the way to the folder, or at it. */
export function isReal(folder: ByteString): boolean {
  const inside = childOf(folder, UNDO_TEMPORARY_NAME);
  return withRealParent(inside) === inside && kindIn(attempt(() => stampOf(folder))) !== "link";
}
