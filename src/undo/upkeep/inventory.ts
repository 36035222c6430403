import { renameSync } from "node:fs";
import { uniqueName } from "../../system/atomic.ts";
import { succeeds } from "../../system/errors.ts";
import { namesIn, removeFile, stat } from "../../system/files.ts";
import { blocksIn, idOfName } from "../store/contents.ts";
import { onDisk } from "../store/files.ts";
import { inStore } from "../store/layout.ts";

interface Stored {
  path: string;
  bytes: number;
  blocks: string[];
  /** How many references there are to it: its own users, and the lists of blocks that have it. */
  users: number;
}

/** The store's contents at one moment, and which of them are in use. */
export class Inventory {
  /** What those in use take on the disk. */
  bytesInUse = 0;
  readonly contents: Map<string, Stored> = new Map();
  private readonly held = new Set<string>();
  private readonly takenAt = Date.now();

  constructor(pause: () => void) {
    for (const folder of namesIn(inStore("contents"))) {
      for (const name of namesIn(inStore("contents", folder))) {
        const path = inStore("contents", `${folder}/${name}`);
        this.contents.set(idOfName(folder, name), {
          path,
          bytes: onDisk(stat(path)?.size ?? 0),
          blocks: blocksIn(path),
          users: 0,
        });
        pause();
      }
    }
  }

  hold(id: string): void {
    if (!this.contents.has(id) || this.held.has(id)) return;
    this.held.add(id);
    this.count(id, 1);
  }

  release(id: string): void {
    if (this.held.delete(id)) this.count(id, -1);
  }

  private count(id: string, step: 1 | -1): void {
    const stored = this.contents.get(id);
    if (stored === undefined) return;
    stored.users += step;
    // Only the first user, and the last one to leave, change what is in use.
    if (stored.users !== (step === 1 ? 1 : 0)) return;
    this.bytesInUse += step * stored.bytes;
    for (const block of stored.blocks) this.count(block, step);
  }

  /** Deletes those that are not in use. One that a checkpoint has used since the inventory was taken has a new time, and stays. */
  sweep(pause: () => void): void {
    const isFresh = (path: string): boolean => (stat(path)?.mtimeMs ?? 0) >= this.takenAt - CLOCK_SLACK_MS;
    const aside = inStore("tmp", uniqueName());
    for (const { path, users } of this.contents.values()) {
      if (users > 0 || isFresh(path)) continue;
      // Out of sight first, so that no checkpoint can find it between the second look and its deletion.
      if (!succeeds(() => renameSync(path, aside))) continue;
      if (isFresh(aside)) renameSync(aside, path);
      else removeFile(aside);
      pause();
    }
  }
}

/** Files are stamped by a clock that lags by a tick. */
const CLOCK_SLACK_MS = 25;
