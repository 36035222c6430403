import { filteredPaths } from "../checkout/files.ts";
import { changeTimeIn, parentOf, type Stamp, stampOf } from "../system/byte-paths.ts";
import { errorMessage } from "../system/errors.ts";
import { isDirectory } from "../system/files.ts";
import { isWithin, pathBelow } from "../system/paths.ts";
import { type ByteString, printable, toBytes } from "../system/text.ts";
import { type Difference, type Entry, isSame } from "./entry.ts";
import { storeBlobs } from "./git-state.ts";
import type { Keeper } from "./keeper.ts";
import { namedTree, type OpenCall, treeFile } from "./open-call.ts";
import { tickAt } from "./scan.ts";
import { readHead } from "./snapshot.ts";
import { keepTargets } from "./targets.ts";
import { compare, readTree } from "./tree.ts";

const FOLDER: Entry = { kind: "folder", mode: 0, size: 0, identity: "" };

/** How what was kept for a call differs from the disk now. What cannot be compared goes into `notes`. */
export function differencesOf(call: OpenCall, keeper: Keeper, notes: string[]): Difference[] {
  const found = new Map<ByteString, Difference>();
  call.checkouts.forEach(({ root, keptAt }, index) => {
    try {
      const all = inCheckout(root, treeFile(call, index), keeper);
      // Where the snapshot is older than the call, what changed in between is not the call's.
      const own = keptAt === undefined ? all : all.filter(({ path }) => hasChangedSince(path, call.at));
      if (keptAt !== undefined && own.length > 0) notes.push(staleNote(call.at - keptAt));
      for (const difference of own) found.set(difference.path, difference);
    } catch (error) {
      notes.push(`${printable(root)} could not be compared: ${errorMessage(error)}.`);
    }
  });
  try {
    for (const named of inTargets(call, keeper))
      if (!named.before?.gap || !found.get(named.path)?.before?.content) found.set(named.path, named);
  } catch (error) {
    notes.push(`What it names could not be compared: ${errorMessage(error)}.`);
  }
  const writable = call.writable?.map(toBytes);
  const all = [...found.values()].filter(({ path }) => writable?.some((root) => isWithin(path, root)) ?? true);
  return withoutNoise(all).filter(({ before, after }) => !isSame(before, after));
}

function inCheckout(root: string, file: string, keeper: Keeper): Difference[] {
  // A checkout that is gone has lost all of its files.
  const now = isDirectory(root) ? keeper.snapshot(root) : null;
  const id = readHead(file)?.id;
  if (now && now.head.id === id) return [];
  const found = new Map<ByteString, Difference>();
  const top = { path: toBytes(root), before: { ...FOLDER, mode: 0o755 }, after: now && { ...FOLDER, mode: 0o755 } };
  const old = now?.previous && now.previous.head.id === id ? now.previous : readTree(file);
  compare(top, old.tree, now?.tree ?? new Map(), found);
  takeFromGit(root, [...found.values()]);
  return [...found.values()];
}

function inTargets(call: OpenCall, { limit }: Keeper): Iterable<Difference> {
  const earlier = namedTree(call);
  const aims = call.targets.map(({ entry: _, ...aim }) => ({ ...aim, isNeeded: false }));
  const now = keepTargets(aims, { limit, mayLose: true, earlier });
  const entries = new Map(now.targets.map(({ path, entry }) => [path, entry]));
  const found = new Map<ByteString, Difference>();
  for (const { path, entry: before, isDeep } of call.targets) {
    const after = entries.get(path);
    if (after === undefined) continue;
    if (isDeep) compare({ path, before, after }, earlier, now.tree, found);
    else found.set(path, { path, before, after });
  }
  return found.values();
}

/** For files that changed before their first copy was made. Git's version counts only if no conversion lies between. */
function takeFromGit(root: string, differences: Difference[]): void {
  const waiting = differences.filter(({ before }) => before?.blob && !before.content);
  if (waiting.length === 0 || !isDirectory(root)) return;
  const below = (path: ByteString): ByteString => pathBelow(path, toBytes(root)) as ByteString;
  const filtered = filteredPaths(
    root,
    waiting.map(({ path }) => below(path)),
  );
  const stored = storeBlobs(
    root,
    waiting.map(({ before }) => before?.blob as string),
  );
  for (const difference of waiting) {
    const before = difference.before as Entry;
    const copy = stored.get(before.blob as string);
    if (copy?.size === before.size && !filtered.has(below(difference.path)))
      difference.before = { ...before, content: copy.content, gap: undefined, blob: undefined };
  }
}

/** For a path that is gone, its folder's time has to do. */
export function hasChangedSince(path: ByteString, time: number): boolean {
  let stamp: Stamp | null = null;
  for (let each = path; stamp === null; each = parentOf(each)) stamp = stampOf(each);
  return changeTimeIn(stamp) >= time - tickAt(changeTimeIn(stamp));
}

/** A folder that a build remakes comes and goes unremarked, unless it was only moved. */
function withoutNoise(differences: Difference[]): Difference[] {
  const isRemade = (entry: Entry | null): boolean => entry?.gap === "remade";
  const identities = (side: "before" | "after"): Set<string | undefined> =>
    new Set(differences.filter((each) => isRemade(each[side])).map((each) => each[side]?.identity));
  const [gone, come] = [identities("before"), identities("after")];
  return differences.filter(({ before, after }) => {
    if (isRemade(before) && after === null) return come.has(before?.identity);
    return isRemade(after) && before === null ? gone.has(after?.identity) : true;
  });
}

function staleNote(ageMs: number): string {
  return `The checkout is large, so it was kept as of ${Math.ceil(ageMs / 1000)} s before the call.`;
}
