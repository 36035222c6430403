import fs from "node:fs";
import { dirname } from "node:path";
import { CdshError } from "../system/errors.ts";
import { mountOf, realPath } from "../system/native-files.ts";
import { printable } from "../system/text.ts";
import { linkOrCopySynced, syncDirectory } from "./file-tree.ts";
import type { FileRewrite, Transfer } from "./storage.ts";

// Builds the new form of a conversation's files in a staging folder, and verifies it.

export interface Progress {
  step: "copying" | "verifying";
  /** Bytes, over both steps and all files. */
  done: number;
  total: number;
}

/** Throwing from this callback cancels the relocation, which has touched nothing yet. */
export type OnProgress = (progress: Progress) => void;

type Advance = (step: Progress["step"], bytes: number) => void;

const CHUNK_BYTES = 4 << 20;
const NOTHING = new Uint8Array();

/** Builds each transfer's new form at `stagedPath(index)`, synced and read back. */
export async function stageTransfers(
  transfers: Transfer[],
  stagedPath: (index: number) => string,
  onProgress: OnProgress,
): Promise<void> {
  const rewritten = transfers.flatMap(({ rewrites }) => Object.entries(rewrites ?? {}));
  // Each byte counts twice: when it is copied, and when it is verified.
  const total = 2 * rewritten.reduce((sum, [path, { skip = 0 }]) => sum + fs.statSync(path).size - skip, 0);
  let done = 0;
  const advance: Advance = (step, bytes) => {
    done = Math.min(done + bytes, total);
    onProgress({ step, done, total });
  };
  for (const [index, { from, rewrites = {} }] of transfers.entries()) {
    await stageEntry(from, stagedPath(index), rewrites, advance);
  }
}

async function stageEntry(
  from: string,
  to: string,
  rewrites: Record<string, FileRewrite>,
  advance: Advance,
): Promise<void> {
  const stats = fs.lstatSync(from);
  const rewrite = rewrites[from];
  if (rewrite && !stats.isFile()) throw new CdshError(`${printable(from)} is not a regular file`);
  if (stats.isSymbolicLink()) return fs.symlinkSync(fs.readlinkSync(from), to);
  if (rewrite) {
    await copy(from, to, rewrite, advance);
    await verify(from, to, rewrite, advance);
  } else if (stats.isDirectory()) {
    fs.mkdirSync(to, { mode: 0o700 });
    const isUnreadable = (stats.mode & 0o500) !== 0o500;
    if (isUnreadable) fs.chmodSync(from, stats.mode | 0o500);
    try {
      for (const name of fs.readdirSync(from)) await stageEntry(`${from}/${name}`, `${to}/${name}`, rewrites, advance);
    } finally {
      if (isUnreadable) fs.chmodSync(from, stats.mode & 0o7777);
    }
    syncDirectory(to);
  } else return linkOrCopySynced(from, to);
  // Under sudo, the files must stay their owner's.
  if (process.getuid?.() === 0) fs.chownSync(to, stats.uid, stats.gid);
  fs.chmodSync(to, stats.mode & 0o7777);
  // Hosts order conversations by this time.
  fs.utimesSync(to, stats.atime, stats.mtime);
}

async function copy(from: string, to: string, rewrite: FileRewrite, advance: Advance): Promise<void> {
  const descriptor = fs.openSync(to, "wx", 0o600);
  try {
    for await (const [bytes, fromSource] of newContent(from, rewrite)) {
      fs.writeFileSync(descriptor, bytes);
      if (fromSource) advance("copying", bytes.length);
    }
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Compares every byte of the copy, since a host would not notice that a conversation has lost events. */
async function verify(from: string, to: string, rewrite: FileRewrite, advance: Advance): Promise<void> {
  const mismatch = new CdshError(`the copy of ${printable(from)} does not match it`);
  const descriptor = fs.openSync(to, "r");
  try {
    let found = Buffer.allocUnsafe(1);
    for await (const [bytes, fromSource] of newContent(from, rewrite)) {
      if (found.length < bytes.length) found = Buffer.allocUnsafe(bytes.length);
      const count = fs.readSync(descriptor, found, 0, bytes.length, null);
      if (!found.subarray(0, count).equals(bytes)) throw mismatch;
      if (fromSource) advance("verifying", bytes.length);
    }
    if (fs.readSync(descriptor, found, 0, 1, null) > 0) throw mismatch;
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Yields the rewritten file in chunks, which share one buffer. It is asynchronous so that progress can be drawn. */
async function* newContent(
  path: string,
  rewrite: FileRewrite,
): AsyncGenerator<[bytes: Uint8Array, fromSource: boolean]> {
  yield [rewrite.head ?? NOTHING, false];
  await using file = await fs.promises.open(path, "r");
  const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, (await file.stat()).size + 1));
  for (let position = rewrite.skip ?? 0; ; ) {
    const { bytesRead } = await file.read(buffer, 0, buffer.length, position);
    if (bytesRead === 0) break;
    position += bytesRead;
    yield [buffer.subarray(0, bytesRead), true];
  }
  yield [rewrite.tail ?? NOTHING, false];
}

/** Returns a folder on `file`'s volume, so that copies can be renamed into place: `usual`, or the volume's top. */
export function stagingRootFor(file: string | undefined, usual: string): string {
  const start = file === undefined ? null : realPath(dirname(file));
  if (start === null) return usual;
  const mount = mountOf(start);
  if (mount === mountOf(usual)) return usual;
  // The top of a volume may belong to root, so stop at the user's highest folder.
  const isOwn = (folder: string): boolean => fs.statSync(folder).uid === fs.statSync(start).uid;
  let root = start;
  while (root !== "/" && mountOf(dirname(root)) === mount && isOwn(dirname(root))) root = dirname(root);
  return root;
}
