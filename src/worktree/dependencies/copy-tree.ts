import { appendFileSync, chmodSync, mkdirSync, readdirSync, rmSync, utimesSync } from "node:fs";
import { availableParallelism } from "node:os";
import { joinNul } from "../../checkout/git.ts";
import { CdshError } from "../../system/errors.ts";
import { readText } from "../../system/files.ts";
import { linkOrCopy } from "../../system/hard-links.ts";
import { isLinux } from "../../system/libc.ts";
import { spawn } from "../../system/spawn.ts";
import { toBytes } from "../../system/text.ts";
import { folderOf, lstatIn, pathIn } from "../names.ts";

// Large folders are cut into batches, and several `cp` copy those side by side. Each finished batch is logged, so that
// a copy which runs out of time, or is killed, goes on where it stopped.

const MAX_BATCH_COST = 800;
/** Copying this many bytes takes about as long as making one more file. */
const BYTES_PER_FILE = 32 << 10;
/** A smaller file is copied once for each of its hard links, which saves a `cp` for each folder that has one. */
const MIN_HARD_LINKED_SIZE = 1 << 20;
/** Well below what `xargs` puts in one command. */
const MAX_ARGUMENT_BYTES = 48_000;
const MAX_COPIERS = 8;

/**
 * The commands to try in turn. Each preserves modes and times. The first clones the data where it can; on macOS it
 * fails on a disk that cannot clone.
 */
const COPY_COMMANDS = isLinux ? ["cp -RPp --reflink=auto"] : ["cp -RPpc", "cp -RPp"];

export interface TreeCopy {
  source: string;
  /** The folder that receives the copies, each under its name in `source`. */
  staging: string;
  /** The folders to copy, each with a closing slash. */
  folders: string[];
  /** When to stop, on the clock of `performance.now()`. */
  deadline: number;
  /** Matches the folders that are not copied. */
  leftOut?: RegExp;
  /** Called for each entry that is no folder. */
  visit(name: string, isLink: boolean): void;
  progress?(files: number): void;
}

/** Entries of one folder, each with all that it holds. */
interface Batch {
  folder: string;
  names: string[];
  files: number;
  /** The time that it takes, counted in small files. */
  cost: number;
}

/** What cutting into batches leaves to be done afterwards. */
interface Deferred {
  /** The folders that no `cp` copies whole. */
  splitFolders: Set<string>;
  /** The names of each large file with hard links, by inode. Only the first name is copied. */
  hardLinks: Map<number, string[]>;
}

/** Returns false when the time ran out. Every call copies at least one batch, so repeated calls finish the copy. */
export async function copyTrees(copy: TreeCopy): Promise<boolean> {
  const { source, staging, deadline } = copy;
  const log = `${staging}.log`;
  const isResumed = readText(log) !== null;
  const finishedBatches = new Set(readText(log)?.split("\n"));
  appendFileSync(log, "");
  const deferred: Deferred = { splitFolders: new Set(), hardLinks: new Map() };
  const batches = (function* () {
    for (const folder of copy.folders) yield* cutIntoBatches(copy, folder, deferred);
  })();
  let files = 0;
  let startedBatches = 0;
  let firstWorkingCommand = 0;
  let isOutOfTime = false;
  const copyWithFallback = async (batch: Batch): Promise<void> => {
    const removePartialCopy = (): void => {
      for (const name of batch.names) rmSync(pathIn(staging, batch.folder + name), { recursive: true, force: true });
    };
    if (isResumed) removePartialCopy();
    for (;;) {
      const commandIndex = firstWorkingCommand;
      const failure = await copyBatch(COPY_COMMANDS[commandIndex] as string, source, staging, batch);
      if (failure === null) return;
      if (commandIndex + 1 === COPY_COMMANDS.length) throw new CdshError(failure);
      firstWorkingCommand = commandIndex + 1;
      removePartialCopy();
    }
  };
  // The copiers share one generator. One that ends early closes it, which stops the others after their current batch.
  const copier = async (): Promise<void> => {
    for (const batch of batches) {
      const key = Bun.hash(JSON.stringify(batch)).toString(36);
      if (!finishedBatches.has(key)) {
        isOutOfTime = startedBatches++ > 0 && performance.now() > deadline;
        if (isOutOfTime) return;
        mkdirSync(pathIn(staging, batch.folder), { recursive: true });
        await copyWithFallback(batch);
        appendFileSync(log, `${key}\n`);
      }
      files += batch.files;
      copy.progress?.(files);
    }
  };
  const copiers = Array.from({ length: Math.min(availableParallelism() + 1, MAX_COPIERS) }, copier);
  const failure = (await Promise.allSettled(copiers)).find((result) => result.status === "rejected");
  if (failure) throw failure.reason;
  if (isOutOfTime) return false;
  finishDeferred(copy, deferred);
  return true;
}

/** Makes the hard links, and gives the split folders their modes and times. */
function finishDeferred({ source, staging }: TreeCopy, deferred: Deferred): void {
  for (const [first = "", ...others] of deferred.hardLinks.values()) {
    for (const name of others) {
      mkdirSync(pathIn(staging, folderOf(name)), { recursive: true });
      rmSync(pathIn(staging, name), { force: true });
      linkOrCopy(pathIn(staging, first), pathIn(staging, name));
    }
  }
  for (const folder of deferred.splitFolders) {
    const entry = lstatIn(source, folder);
    if (entry === null) continue;
    mkdirSync(pathIn(staging, folder), { recursive: true });
    chmodSync(pathIn(staging, folder), entry.mode | 0o700);
    utimesSync(pathIn(staging, folder), entry.atime, entry.mtime);
  }
}

/** Yields the batches of a large folder, and returns null. A small one is returned whole, for its parent's batch. */
function* cutIntoBatches(
  copy: TreeCopy,
  folder: string,
  deferred: Deferred,
): Generator<Batch, Pick<Batch, "files" | "cost"> | null> {
  const emptyBatch = (): Batch => ({ folder, names: [], files: 0, cost: 0 });
  let batch = emptyBatch();
  let argumentBytes = 0;
  let isSplit = copy.folders.includes(folder);
  for (const entry of readdirSync(pathIn(copy.source, folder), { encoding: "latin1", withFileTypes: true })) {
    const name = folder + entry.name;
    let part: Pick<Batch, "files" | "cost"> | null = null;
    if (!entry.isDirectory()) {
      copy.visit(name, entry.isSymbolicLink());
      part = costOfFile(copy, name, deferred);
    } else if (!copy.leftOut?.test(name)) part = yield* cutIntoBatches(copy, `${name}/`, deferred);
    if (part === null) {
      isSplit = true;
      continue;
    }
    batch.names.push(entry.name);
    batch.files += part.files;
    batch.cost += part.cost;
    argumentBytes += name.length + copy.source.length + 12;
    if (batch.cost < MAX_BATCH_COST && argumentBytes < MAX_ARGUMENT_BYTES) continue;
    yield batch;
    batch = emptyBatch();
    argumentBytes = 0;
    isSplit = true;
  }
  if (!isSplit) return { files: batch.files, cost: batch.cost + 1 };
  deferred.splitFolders.add(folder);
  if (batch.names.length > 0) yield batch;
  return null;
}

/** Returns null for a large file that is already being copied under another name. */
function costOfFile({ source }: TreeCopy, name: string, { hardLinks }: Deferred): Pick<Batch, "files" | "cost"> | null {
  const { size = 0, nlink = 1, ino = 0 } = lstatIn(source, name) ?? {};
  if (nlink > 1 && size >= MIN_HARD_LINKED_SIZE) {
    const earlier = hardLinks.get(ino) ?? [];
    hardLinks.set(ino, [...earlier, name]);
    if (earlier.length > 0) return null;
  }
  return { files: 1, cost: 1 + Math.floor(size / BYTES_PER_FILE) };
}

/** Returns why the copy failed, or null. The names go through `xargs`, since a direct argument must be UTF-8. */
async function copyBatch(
  command: string,
  source: string,
  staging: string,
  { folder, names }: Batch,
): Promise<string | null> {
  const paths = [...names.map((name) => `${toBytes(source)}/${folder}${name}`), `${toBytes(staging)}/${folder}`];
  const child = spawn(["xargs", "-0", "-x", "-n", String(paths.length), ...command.split(" ")], {
    cwd: "/",
    // The system's own programs: a project's folders may come first on the user's PATH.
    env: { PATH: `/usr/bin:/bin:${process.env.PATH}` },
    stdin: Buffer.from(joinNul(paths), "latin1"),
    stdout: "ignore",
    stderr: "pipe",
  });
  const [stderr, status] = await Promise.all([child.stderr.text(), child.exited]);
  return status === 0 ? null : stderr.split("\n")[0] || `cp ended with status ${status}`;
}
