import { childOf } from "../../system/byte-paths.ts";
import { EVENT, Inotify } from "../../system/inotify.ts";
import { isWithin } from "../../system/paths.ts";
import type { ByteString } from "../../system/text.ts";
import type { ChangeHints } from "../timeline/request.ts";

/** Knows which folders may have changed. A folder that cannot be watched always counts as changed. */
export class Watcher implements ChangeHints {
  epoch = 0;
  private readonly inotify: Inotify;
  private readonly allowance: number;
  private readonly watchByFolder = new Map<ByteString, number>();
  private readonly folderByWatch = new Map<number, ByteString>();
  /** The folders with an event since their last visit, and those with no watch. */
  private readonly changed = new Set<ByteString>();
  /** The folders whose files can change with no event, so that every checkpoint reads them. */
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
    return this.watchByFolder.size;
  }

  drain(): void {
    this.inotify.drain((watch, mask, name) => {
      const folder = this.folderByWatch.get(watch);
      if (mask & EVENT.overflow) this.epoch++;
      if (folder === undefined) return;
      this.changed.add(folder);
      // A watch follows its folder, so after a move it stands for another path.
      if (mask & EVENT.isFolder && mask & (EVENT.movedFrom | EVENT.movedTo)) this.unwatchTree(childOf(folder, name()));
      else if (mask & EVENT.movedSelf) this.unwatchTree(folder);
      else if (mask & (EVENT.ignored | EVENT.deletedSelf)) this.unwatch(folder);
    });
  }

  suspects(isWanted: (folder: ByteString) => boolean): ByteString[] {
    return [...this.changed.union(this.distrusted)].filter(isWanted);
  }

  isSuspect(folder: ByteString): boolean {
    return this.changed.has(folder) || this.distrusted.has(folder);
  }

  visit(folder: ByteString, renews: boolean): void {
    if (renews || !this.watchByFolder.has(folder)) this.watch(folder);
    if (this.watchByFolder.has(folder)) this.changed.delete(folder);
    else this.changed.add(folder);
  }

  forget(folder: ByteString): void {
    this.unwatch(folder);
    this.changed.delete(folder);
    this.distrusted.delete(folder);
  }

  distrust(folder: ByteString): void {
    this.distrusted.add(folder);
  }

  private watch(folder: ByteString): void {
    const known = this.watchByFolder.get(folder);
    const watch = known !== undefined || this.watchByFolder.size < this.allowance ? this.inotify.add(folder) : null;
    if (watch === known) return;
    this.unwatch(folder);
    if (watch === null) return;
    // The kernel has one watch for a folder, whatever its name. The earlier name is from before a move, or another mount.
    const earlier = this.folderByWatch.get(watch);
    if (earlier !== undefined) {
      this.watchByFolder.delete(earlier);
      this.changed.add(earlier);
    }
    this.watchByFolder.set(folder, watch);
    this.folderByWatch.set(watch, folder);
  }

  private unwatch(folder: ByteString): void {
    const watch = this.watchByFolder.get(folder);
    if (watch === undefined) return;
    this.inotify.remove(watch);
    this.watchByFolder.delete(folder);
    this.folderByWatch.delete(watch);
    this.changed.add(folder);
  }

  private unwatchTree(top: ByteString): void {
    if (!this.watchByFolder.has(top) && !this.changed.has(top)) return;
    for (const folder of this.watchByFolder.keys()) if (isWithin(folder, top)) this.unwatch(folder);
  }
}
