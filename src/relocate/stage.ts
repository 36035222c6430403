import fs from "node:fs";
import { dirname } from "node:path";
import { CdshError, errorCode } from "../system/errors.ts";
import { mountOf, realPath } from "../system/native-files.ts";
import { printable } from "../system/text.ts";
import type { Rewrite, Transfer } from "./storage.ts";

export interface Progress {
  step: "copying" | "verifying";
  /** Bytes, over both steps and all files. */
  done: number;
  total: number;
}

/** Throwing from it cancels the relocation, which has touched nothing yet. */
export type OnProgress = (progress: Progress) => void;

type Advance = (step: Progress["step"], bytes: number) => void;

const CHUNK = 4 << 20;
const NOTHING = new Uint8Array();
const NO_HARD_LINKS = ["EPERM", "ENOTSUP", "EOPNOTSUPP", "EMLINK"];

/** Builds each transfer's new form at `stagedPath(index)`, synced and read back. */
export async function stage(
  transfers: Transfer[],
  stagedPath: (index: number) => string,
  onProgress: OnProgress,
): Promise<void> {
  const rewritten = transfers.flatMap(({ rewrites }) => Object.entries(rewrites ?? {}));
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

/** Changes when anything in a file or folder is written, added or removed. */
export function fingerprint(path: string): string {
  const stats = fs.lstatSync(path);
  if (!stats.isDirectory()) return `${stats.ino}:${stats.size}:${stats.mtimeMs}`;
  const entries = (): string[] =>
    fs
      .readdirSync(path)
      .sort()
      .flatMap((name) => [name, fingerprint(`${path}/${name}`)]);
  return JSON.stringify(withAccess(path, entries));
}

export function syncDirectory(path: string): void {
  const descriptor = fs.openSync(path, "r");
  try {
    fs.fsyncSync(descriptor);
  } finally {
    fs.closeSync(descriptor);
  }
}

/** A hard link costs no space, and keeps the inode that a lock is held on. */
export function linkOrCopy(from: string, to: string): void {
  try {
    fs.linkSync(from, to);
  } catch (error) {
    if (!NO_HARD_LINKS.includes(errorCode(error) ?? "")) throw error;
    fs.copyFileSync(from, to, fs.constants.COPYFILE_EXCL);
    syncDirectory(to);
  }
}

async function stageEntry(
  from: string,
  to: string,
  rewrites: Record<string, Rewrite>,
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
    const close = (stats.mode & 0o500) === 0o500 ? null : fs.chmodSync.bind(null, from, stats.mode & 0o7777);
    if (close) fs.chmodSync(from, stats.mode | 0o500);
    try {
      for (const name of fs.readdirSync(from)) await stageEntry(`${from}/${name}`, `${to}/${name}`, rewrites, advance);
    } finally {
      close?.();
    }
    syncDirectory(to);
  } else return linkOrCopy(from, to);
  // Under sudo, the files must stay their owner's.
  if (process.getuid?.() === 0) fs.chownSync(to, stats.uid, stats.gid);
  fs.chmodSync(to, stats.mode & 0o7777);
  // Hosts order conversations by this time.
  fs.utimesSync(to, stats.atime, stats.mtime);
}

async function copy(from: string, to: string, rewrite: Rewrite, advance: Advance): Promise<void> {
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

/** Hosts do not notice lost events, so every byte is compared. */
async function verify(from: string, to: string, rewrite: Rewrite, advance: Advance): Promise<void> {
  const differs = new CdshError(`the copy of ${printable(from)} does not match it`);
  const descriptor = fs.openSync(to, "r");
  try {
    let found = Buffer.allocUnsafe(1);
    for await (const [bytes, fromSource] of newContent(from, rewrite)) {
      if (found.length < bytes.length) found = Buffer.allocUnsafe(bytes.length);
      const count = fs.readSync(descriptor, found, 0, bytes.length, null);
      if (!found.subarray(0, count).equals(bytes)) throw differs;
      if (fromSource) advance("verifying", bytes.length);
    }
    if (fs.readSync(descriptor, found, 0, 1, null) > 0) throw differs;
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Each piece is valid until the next is asked for. Reading is asynchronous so that progress can be drawn. */
async function* newContent(path: string, rewrite: Rewrite): AsyncGenerator<[bytes: Uint8Array, fromSource: boolean]> {
  yield [rewrite.head ?? NOTHING, false];
  await using file = await fs.promises.open(path, "r");
  const buffer = Buffer.allocUnsafe(Math.min(CHUNK, (await file.stat()).size + 1));
  for (let position = rewrite.skip ?? 0; ; ) {
    const { bytesRead } = await file.read(buffer, 0, buffer.length, position);
    if (bytesRead === 0) break;
    position += bytesRead;
    yield [buffer.subarray(0, bytesRead), true];
  }
  yield [rewrite.tail ?? NOTHING, false];
}

const OWNER_ALL = 0o700;

/** Opens up a folder that its owner may not read or write, for as long as `work` takes. `after` is where it is then. */
export function withAccess<Result>(path: string, work: () => Result, after: string = path): Result {
  const stats = fs.lstatSync(path);
  if (!stats.isDirectory() || (stats.mode & OWNER_ALL) === OWNER_ALL) return work();
  fs.chmodSync(path, stats.mode | OWNER_ALL);
  try {
    return work();
  } finally {
    fs.chmodSync(fs.existsSync(after) ? after : path, stats.mode & 0o7777);
  }
}

/** Whatever its folders' permissions. */
export function removeTree(path: string): void {
  const open = (each: string): void => {
    const stats = fs.lstatSync(each, { throwIfNoEntry: false });
    if (!stats?.isDirectory()) return;
    if ((stats.mode & OWNER_ALL) !== OWNER_ALL) fs.chmodSync(each, OWNER_ALL);
    for (const name of fs.readdirSync(each)) open(`${each}/${name}`);
  };
  open(path);
  fs.rmSync(path, { recursive: true, force: true });
}

/** Where copies of `file` can be staged and renamed from: `usual`, or else the top of the volume that it is on. */
export function stagingRootFor(file: string | undefined, usual: string): string {
  let root = file === undefined ? null : realPath(dirname(file));
  const mount = root && mountOf(root);
  if (root === null || mount === mountOf(usual)) return usual;
  // The top of a volume may belong to root, so stop at the user's highest folder.
  const isOwn = (folder: string): boolean => fs.statSync(folder).uid === fs.statSync(root ?? folder).uid;
  while (root !== "/" && mountOf(dirname(root)) === mount && isOwn(dirname(root))) root = dirname(root);
  return root;
}
