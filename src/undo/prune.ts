import { namesIn, nodeFs, readText, stat } from "../system/files.ts";
import { takeLock } from "../system/lock.ts";
import { readAuthorships } from "./authors.ts";
import { changeIds } from "./changes.ts";
import { BLOCK, hashOfName, onDisk } from "./contents.ts";
import { openNames } from "./open-calls.ts";
import { append, inStore, removeFile, withoutUsers, writeWhole } from "./store.ts";
import { itemsIn, readTree } from "./tree.ts";

export const KEPT_DAYS = 14;
/** A full store is cut to this share, so that the very next call does not fill it again. */
const AFTER_PRUNING = 0.8;
/** No call waits longer than this for pruning. */
const SWEEP_MS = 25;
const WAIT_MS = 30_000;

type Contents = Map<string, { path: string; size: number }>;

/** Drops the oldest changes and snapshots until the store is within its limits, then the contents that nothing needs. */
export function prune(limit: number): void {
  const lock = takeLock(inStore("locks", "pruning"), WAIT_MS);
  if (lock === null) return;
  try {
    const contents = storedContents();
    const marks = new Marks(contents);
    for (const path of filesIn("open")) marks.add(path);
    dropOldest(marks, limit);
    const unused = [...contents.keys()].filter((hash) => !marks.hashes.has(hash));
    while (withoutUsers(() => sweep(marks, unused, contents)) === "more") Bun.sleepSync(SWEEP_MS / 2);
  } finally {
    lock.release();
  }
}

/** What the store takes on the disk. */
export function storeSize(): number {
  const records = (["open", "snapshots", "changes", "authors"] as const).flatMap(filesIn);
  const sizes = [...[...storedContents().values()].map(({ size }) => size), ...records.map(sizeOf)];
  return sizes.reduce((sum, size) => sum + size, 0);
}

/** The contents that some files of the store refer to, and the size of both. */
class Marks {
  readonly hashes = new Set<string>();
  size = 0;
  private readonly seen = new Map<string, string | undefined>();
  private readonly contents: Contents;

  constructor(contents: Contents) {
    this.contents = contents;
  }

  /** False, with nothing added, when it would take the size past `limit`. */
  add(path: string, limit = Number.POSITIVE_INFINITY): boolean {
    // A change is never written again.
    if (this.seen.has(path) && path.startsWith(inStore("changes"))) return true;
    const identity = stat(path)?.identity;
    if (identity === undefined || this.seen.get(path) === identity) return true;
    const fresh = [...new Set(hashesIn(path))].filter((hash) => !this.hashes.has(hash));
    const size = fresh.reduce((sum, hash) => sum + (this.contents.get(hash)?.size ?? 0), this.size + sizeOf(path));
    if (size > limit) return false;
    for (const hash of fresh) this.hashes.add(hash);
    this.seen.set(path, identity);
    this.size = size;
    return true;
  }
}

function dropOldest(marks: Marks, limit: number): void {
  const changes = changeIds().map((id) => inStore("changes", id));
  const dated = [...changes, ...filesIn("snapshots")].map((path) => ({ path, at: stat(path)?.modifiedAt ?? 0 }));
  const oldest = Date.now() - KEPT_DAYS * 24 * 3_600_000;
  let isFull = false;
  for (const { path, at } of dated.sort((a, b) => b.at - a.at)) {
    const isChange = path.startsWith(inStore("changes"));
    // The newest change stays even if it fills the store alone.
    const room = path === changes[0] ? undefined : limit * AFTER_PRUNING;
    if (at >= oldest && !(isChange && isFull) && marks.add(path, room)) continue;
    isFull ||= isChange;
    removeFile(path);
  }
}

/** Runs while no call uses the store. Calls have come and gone since the marks were made, so theirs are added first. */
function sweep(marks: Marks, unused: string[], contents: Contents): "more" | "done" {
  for (const path of (["open", "snapshots", "changes"] as const).flatMap(filesIn)) marks.add(path);
  for (const deadline = performance.now() + SWEEP_MS; unused.length > 0; ) {
    const hash = unused.pop() as string;
    if (!marks.hashes.has(hash)) removeFile(contents.get(hash)?.path ?? "");
    if (performance.now() > deadline) return "more";
  }
  const open = new Set(openNames().map((name) => inStore("open", name)));
  for (const path of [...filesIn("tmp"), ...filesIn("open").filter((each) => !open.has(each.replace(/\.\w+$/, "")))])
    removeFile(path);
  pruneAuthors();
  removeFile(inStore("growth"));
  append(inStore("pruned"), "");
  nodeFs().truncateSync(inStore("pruned"), Math.ceil(marks.size / BLOCK));
  nodeFs().utimesSync(inStore("pruned"), new Date(), new Date());
  return "done";
}

/** Who wrote a file is remembered as long as the change is. */
function pruneAuthors(): void {
  const oldest = changeIds().at(-1) ?? Number.POSITIVE_INFINITY;
  for (const path of filesIn("authors")) {
    const lines = readAuthorships(path);
    const kept = lines.filter(({ change }) => change >= oldest);
    if (kept.length === 0) removeFile(path);
    else if (kept.length < lines.length) writeWhole(path, kept.map((line) => JSON.stringify(line)).join("\n"));
  }
}

function hashesIn(path: string): string[] {
  if (!path.startsWith(inStore("snapshots")) && !/\.\w+$/.test(path))
    return [...(readText(path, 1 << 30) ?? "").matchAll(/"content":"(\w{64})"/g)].map(([, hash]) => hash as string);
  try {
    return [...readTree(path).tree.values()].flatMap((listing) =>
      itemsIn(listing).flatMap(({ content }) => content ?? []),
    );
  } catch {
    // Nothing will be restored from a damaged tree.
    return [];
  }
}

function storedContents(): Contents {
  const contents: Contents = new Map();
  for (const folder of namesIn(inStore("contents"))) {
    for (const name of namesIn(inStore("contents", folder))) {
      const path = inStore("contents", `${folder}/${name}`);
      contents.set(hashOfName(folder, name), { path, size: sizeOf(path) });
    }
  }
  return contents;
}

function filesIn(part: "open" | "snapshots" | "changes" | "authors" | "tmp"): string[] {
  return namesIn(inStore(part)).map((name) => inStore(part, name));
}

function sizeOf(path: string): number {
  return onDisk(stat(path)?.size ?? 0);
}
