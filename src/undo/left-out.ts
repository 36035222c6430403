import { findCheckout, isLinked } from "../checkout/checkout.ts";
import { type IndexedFile, ignoredAmong, untrackedPaths } from "../checkout/files.ts";
import { stateDirectory } from "../session/locations.ts";
import {
  changeTimeIn,
  childOf,
  kindIn,
  modifiedTimeIn,
  namesBelow,
  parentOf,
  type Stamp,
  sizeIn,
  stampOf,
} from "../system/byte-paths.ts";
import { realPath, stat } from "../system/files.ts";
import { basename, isWithin, pathBelow } from "../system/paths.ts";
import { type ByteString, toBytes, toText } from "../system/text.ts";
import type { Gap, Item } from "./entry.ts";

// What is not worth keeping, and why.

/** Only tools write these, so they count outside a repository too. */
const INSTALLED = ["node_modules", ".venv", "__pycache__"];
const BUILT = ["target", "dist", ".next", ".nuxt", ".turbo", ".gradle", ".tox"];

const SMALL_FILE = 1 << 20;
const LARGEST_FILE = 100 << 20;
const SMALL_FOLDER = { files: 1000, bytes: 32 << 20 };
/** After so many questions about one checkout, a list of all that it ignores is the cheaper way. */
const SINGLE_QUESTIONS = 4;

/** Answers for one scan, since it remembers what git said. */
export class LeftOut {
  private readonly asked = new Map<string, number>();
  private readonly lists = new Map<string, Set<string>>();
  private readonly roots = new Map<string, string | null>();
  private readonly state = toBytes(realPath(stateDirectory()) ?? stateDirectory());

  /** For a path that a call names, and what lies below it. */
  whenNamed(path: ByteString, stamp: Stamp, skipsCheckouts = false): Gap | undefined {
    if (kindIn(stamp) !== "folder") return undefined;
    if (skipsCheckouts && isLinkedWorktree(path)) return "checkout";
    return path === this.state || this.isRemade(path) ? "remade" : undefined;
  }

  /** For a checkout's snapshot. What was decided about a path holds until a review. */
  inSnapshot(path: ByteString, stamp: Stamp, known: Item | undefined): Gap | undefined {
    if (kindIn(stamp) !== "folder") {
      if (sizeIn(stamp) <= SMALL_FILE) return undefined;
      if (known?.gap === "ignored" || this.isIgnored(path)) return "ignored";
      return sizeIn(stamp) > LARGEST_FILE ? "large" : undefined;
    }
    if (known && kindIn(known.stamp) === "folder" && known.gap !== "unreadable") return known.gap;
    return this.whenNamed(path, stamp, true) ?? (this.isIgnored(path) && isLargeFolder(path) ? "ignored" : undefined);
  }

  /** Whether a folder above the path is one that a build remakes. */
  isInRemade(path: ByteString): boolean {
    for (let folder = parentOf(path); folder !== "/"; folder = parentOf(folder)) {
      if (has(folder, ".git")) return false;
      if ([...INSTALLED, ...BUILT].includes(basename(folder)) && this.isRemade(folder)) return true;
    }
    return false;
  }

  private isRemade(folder: ByteString): boolean {
    const isMarked = INSTALLED.includes(basename(folder)) || has(folder, "CACHEDIR.TAG");
    if (!isMarked && !BUILT.includes(basename(folder))) return false;
    if (has(folder, ".git")) return false;
    return this.rootAbove(folder) === null ? isMarked : this.isIgnored(folder) || (isMarked && ignoresItself(folder));
  }

  private isIgnored(path: ByteString): boolean {
    const root = this.rootAbove(path);
    if (root === null) return false;
    const below = pathBelow(path, toBytes(root)) as ByteString;
    const asked = (this.asked.get(root) ?? 0) + 1;
    this.asked.set(root, asked);
    try {
      if (asked <= SINGLE_QUESTIONS) return ignoredAmong(root, [below]).size > 0;
      if (!this.lists.has(root)) this.lists.set(root, new Set(untrackedPaths(root, "ignored", [])));
    } catch {
      // Without git, all is kept.
      this.lists.set(root, new Set());
    }
    for (let each = below; each !== "."; each = parentOf(each)) if (this.lists.get(root)?.has(each)) return true;
    return false;
  }

  private rootAbove(path: ByteString): string | null {
    const folder = parentOf(path);
    let root = this.roots.get(folder);
    if (root === undefined) {
      const own = has(folder, ".git") ? findCheckout(toText(folder))?.root : undefined;
      root = own ?? (folder === "/" ? null : this.rootAbove(folder));
      this.roots.set(folder, root);
    }
    return root !== null && isWithin(path, toBytes(root)) ? root : null;
  }
}

/** Whether git last saw the file exactly as it is now, and late enough that no write can have slipped in. */
export function isAsIndexed(stamp: Stamp, indexed: IndexedFile | undefined, indexWrittenAt: number): boolean {
  if (indexed === undefined || indexed.size !== sizeIn(stamp) || indexed.changedAt !== changeTimeIn(stamp))
    return false;
  return indexed.modified.join() === modifiedTimeIn(stamp).join() && indexed.changedAt < indexWrittenAt;
}

export function indexTime(root: string): number {
  return stat(`${findCheckout(root)?.gitDirectory}/index`)?.modifiedAt ?? 0;
}

function has(folder: ByteString, name: string): boolean {
  try {
    return stampOf(childOf(folder, name)) !== null;
  } catch {
    return false;
  }
}

/** Caches and virtual environments hold a `.gitignore` of their own, which git does not apply to the folder itself. */
function ignoresItself(folder: ByteString): boolean {
  return has(folder, ".gitignore") && (has(folder, "CACHEDIR.TAG") || has(folder, "pyvenv.cfg"));
}

/** It has its own sessions, and so its own snapshot. */
function isLinkedWorktree(folder: ByteString): boolean {
  const checkout = has(folder, ".git") ? findCheckout(toText(folder)) : null;
  return checkout !== null && toBytes(checkout.root) === folder && isLinked(checkout);
}

function isLargeFolder(top: ByteString): boolean {
  let { files, bytes } = SMALL_FOLDER;
  const folders = [top];
  try {
    for (const folder of folders) {
      for (const path of namesBelow(folder).map((name) => childOf(folder, name))) {
        const stamp = stampOf(path);
        if (kindIn(stamp) === "folder") folders.push(path);
        else if (stamp && sizeIn(stamp) <= SMALL_FILE) bytes -= sizeIn(stamp);
        if (--files < 0 || bytes < 0) return true;
      }
    }
  } catch {
    // The scan records what cannot be read.
  }
  return false;
}
