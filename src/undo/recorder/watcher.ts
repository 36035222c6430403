import { childOf } from "../../system/byte-paths.ts";
import { EVENT, Inotify } from "../../system/inotify.ts";
import { isWithin } from "../../system/paths.ts";
import type { ByteString } from "../../system/text.ts";
import type { ChangeHints } from "../timeline/request.ts";

/** Knows which folders may have changed. A folder that it cannot watch always may have. */
export class Watcher implements ChangeHints {
  epoch = 0;
  private readonly inotify: Inotify;
  private readonly allowance: number;
  private readonly watches = new Map<ByteString, number>();
  private readonly folders = new Map<number, ByteString>();
  /** The folders with an event since their last visit, and those with no watch. */
  private readonly changed = new Set<ByteString>();
  private readonly distrusted = new Set<ByteString>();

  /** Null where nothing can be watched. `allowance` is how many watches it may take. */
  static open(allowance: number): Watcher | null {
    const inotify = allowance > 0 ? Inotify.open() : null;
    return inotify && new Watcher(inotify, allowance);
  }

  private constructor(inotify: Inotify, allowance: number) {
    this.inotify = inotify;
    this.allowance = allowance;
  }

  get descriptor(): number {
    return this.inotify.descriptor;
  }

  get count(): number {
    return this.watches.size;
  }

  drain(): void {
    this.inotify.drain((watch, mask, name) => {
      const folder = this.folders.get(watch);
      if (mask & EVENT.overflow) this.epoch++;
      if (folder === undefined) return;
      this.changed.add(folder);
      // A watch follows its folder, so after a move it stands for another path.
      if (mask & EVENT.isFolder && mask & (EVENT.movedFrom | EVENT.movedTo)) this.dropFrom(childOf(folder, name()));
      else if (mask & EVENT.movedSelf) this.dropFrom(folder);
      else if (mask & (EVENT.ignored | EVENT.deletedSelf)) this.drop(folder);
    });
  }

  suspects(isWanted: (folder: ByteString) => boolean): ByteString[] {
    return [...this.changed.union(this.distrusted)].filter(isWanted);
  }

  isSuspect(folder: ByteString): boolean {
    return this.changed.has(folder) || this.distrusted.has(folder);
  }

  visit(folder: ByteString, renews: boolean): void {
    if (renews || !this.watches.has(folder)) this.watch(folder);
    if (this.watches.has(folder)) this.changed.delete(folder);
    else this.changed.add(folder);
  }

  forget(folder: ByteString): void {
    this.drop(folder);
    this.changed.delete(folder);
    this.distrusted.delete(folder);
  }

  distrust(folder: ByteString): void {
    this.distrusted.add(folder);
  }

  private watch(folder: ByteString): void {
    const known = this.watches.get(folder);
    const watch = known !== undefined || this.watches.size < this.allowance ? this.inotify.add(folder) : null;
    if (watch === known) return;
    this.drop(folder);
    if (watch === null) return;
    // The kernel has one watch for a folder, whatever its name. The earlier name is from before a move, or another mount.
    const earlier = this.folders.get(watch);
    if (earlier !== undefined) {
      this.watches.delete(earlier);
      this.changed.add(earlier);
    }
    this.watches.set(folder, watch);
    this.folders.set(watch, folder);
  }

  private drop(folder: ByteString): void {
    const watch = this.watches.get(folder);
    if (watch === undefined) return;
    this.inotify.remove(watch);
    this.watches.delete(folder);
    this.folders.delete(watch);
    this.changed.add(folder);
  }

  private dropFrom(top: ByteString): void {
    if (!this.watches.has(top) && !this.changed.has(top)) return;
    for (const folder of this.watches.keys()) if (isWithin(folder, top)) this.drop(folder);
  }
}
