import { raw } from "./byte-paths.ts";
import { readText } from "./files.ts";
import { FFI, isLinux, LIBRARY, libc, O_CLOEXEC, O_NONBLOCK } from "./libc.ts";
import type { ByteString } from "./text.ts";

// Linux's inotify(7). `fs.watch` will not do, because it cannot be asked for all the events up to now.

const { dlopen, I32, POINTER } = FFI;
const SIGNATURES = {
  inotify_init1: { args: [I32], returns: I32 },
  inotify_add_watch: { args: [I32, POINTER, I32], returns: I32 },
  inotify_rm_watch: { args: [I32, I32], returns: I32 },
  statfs: { args: [POINTER, POINTER], returns: I32 },
} as const;
const calls = isLinux ? dlopen(LIBRARY, SIGNATURES).symbols : null;

export const EVENT = {
  movedFrom: 0x40,
  movedTo: 0x80,
  deletedSelf: 0x400,
  movedSelf: 0x800,
  overflow: 0x4000,
  /** The watch has ended. */
  ignored: 0x8000,
  isFolder: 0x40000000,
} as const;

/** Modify, attrib, close after writing, both ends of a move, create, delete, and the folder's own deletion or move. */
const WATCHED_EVENTS = 0xfce;
/** IN_ONLYDIR, IN_DONT_FOLLOW and IN_EXCL_UNLINK. */
const WATCH_OPTIONS = 0x1000000 | 0x2000000 | 0x4000000;
const HEADER_BYTES = 16;

/** From linux/magic.h and OpenZFS. Elsewhere, as on NFS, FUSE or 9p, a write may come from another kernel. */
const LOCAL_FILE_SYSTEMS = {
  ext4: 0xef53,
  xfs: 0x58465342,
  btrfs: 0x9123683e,
  tmpfs: 0x01021994,
  overlay: 0x794c7630,
  f2fs: 0xf2f52010,
  bcachefs: 0xca451a4e,
  zfs: 0x2fc12fc1,
};

export class Inotify {
  readonly descriptor: number;
  private readonly buffer = Buffer.allocUnsafeSlow(64 << 10);
  private readonly statfsBuffer = new Uint32Array(32);

  /** Null on another system, and when the user has no instance left. */
  static open(): Inotify | null {
    const descriptor = calls?.inotify_init1(O_NONBLOCK | O_CLOEXEC) ?? -1;
    return descriptor < 0 ? null : new Inotify(descriptor);
  }

  private constructor(descriptor: number) {
    this.descriptor = descriptor;
  }

  /** Watches a folder, and returns the watch's number. Null where that fails, or would miss writes. */
  add(folder: ByteString): number | null {
    const path = raw(`${folder}\0`);
    if (calls?.statfs(path, this.statfsBuffer) !== 0) return null;
    if (!Object.values(LOCAL_FILE_SYSTEMS).includes(this.statfsBuffer[0] as number)) return null;
    const watch = calls.inotify_add_watch(this.descriptor, path, WATCHED_EVENTS | WATCH_OPTIONS);
    return watch < 0 ? null : watch;
  }

  remove(watch: number): void {
    calls?.inotify_rm_watch(this.descriptor, watch);
  }

  /** Hands over every event up to now. A name is decoded only on request, since few events need it. */
  drain(take: (watch: number, mask: number, name: () => string) => void): void {
    const { buffer } = this;
    let at = 0;
    const name = (): string => buffer.toString("latin1", at + HEADER_BYTES, buffer.indexOf(0, at + HEADER_BYTES));
    // About this many reads empty a full queue. The limit stops a busy writer from keeping the loop going for ever.
    for (let reads = queueLength() / 200 + 1; reads > 0; reads--) {
      const length = Number(libc.read(this.descriptor, buffer, buffer.length));
      if (length <= 0) return;
      // An event's header is four 32-bit fields: the watch, the mask, a cookie and the length of the name.
      for (at = 0; at < length; at += HEADER_BYTES + buffer.readUInt32LE(at + 12))
        take(buffer.readInt32LE(at), buffer.readUInt32LE(at + 4), name);
    }
  }
}

let knownQueueLength: number | undefined;

function queueLength(): number {
  knownQueueLength ??= inotifyLimit("max_queued_events") || 16_384;
  return knownQueueLength;
}

/** Zero where the system has no such limit. */
export function inotifyLimit(name: "max_user_watches" | "max_user_instances" | "max_queued_events"): number {
  return isLinux ? Number(readText(`/proc/sys/fs/inotify/${name}`)) : 0;
}
