import { renameSync } from "node:fs";
import { uniqueName } from "../../system/atomic.ts";
import { succeeds } from "../../system/errors.ts";
import { namesIn, removeFile, stat } from "../../system/files.ts";
import { blocksIn, idOfName } from "../store/contents.ts";
import { onDisk } from "../store/files.ts";
import { inStore } from "../store/layout.ts";

interface StoredContent {
  path: string;
  bytes: number;
  blocks: string[];
  /** One if `hold` was called for it, and one for each time that a block list in use names it. */
  references: number;
}

/** The store's contents at one moment, and which of them are in use. */
export class Inventory {
  bytesInUse = 0;
  readonly contents: Map<string, StoredContent> = new Map();
  private readonly held = new Set<string>();
  private readonly takenAt = Date.now();

  /** `pause` is called between files, so that a recorder can serve waiting requests. */
  constructor(pause: () => void) {
    for (const folder of namesIn(inStore("contents"))) {
      for (const name of namesIn(inStore("contents", folder))) {
        const path = inStore("contents", `${folder}/${name}`);
        this.contents.set(idOfName(folder, name), {
          path,
          bytes: onDisk(stat(path)?.size ?? 0),
          blocks: blocksIn(path),
          references: 0,
        });
        pause();
      }
    }
  }

  /** Marks a content as in use, with its blocks. */
  hold(id: string): void {
    if (!this.contents.has(id) || this.held.has(id)) return;
    this.held.add(id);
    this.changeReferences(id, 1);
  }

  release(id: string): void {
    if (this.held.delete(id)) this.changeReferences(id, -1);
  }

  private changeReferences(id: string, step: 1 | -1): void {
    const stored = this.contents.get(id);
    if (stored === undefined) return;
    stored.references += step;
    // What is in use changes only when the first reference comes or the last one goes.
    if (stored.references !== (step === 1 ? 1 : 0)) return;
    this.bytesInUse += step * stored.bytes;
    for (const block of stored.blocks) this.changeReferences(block, step);
  }

  /** Deletes the contents that are not in use, except those that a checkpoint has touched since the inventory. */
  sweep(pause: () => void): void {
    const isNewlyTouched = (path: string): boolean => (stat(path)?.mtimeMs ?? 0) >= this.takenAt - CLOCK_SLACK_MS;
    const aside = inStore("tmp", uniqueName());
    for (const { path, references } of this.contents.values()) {
      if (references > 0 || isNewlyTouched(path)) continue;
      // The file is moved aside first, so that no checkpoint can reuse it between the second check and its deletion.
      if (!succeeds(() => renameSync(path, aside))) continue;
      if (isNewlyTouched(aside)) renameSync(aside, path);
      else removeFile(aside);
      pause();
    }
  }
}

/** Files are stamped by a clock that lags by a tick. */
const CLOCK_SLACK_MS = 25;
