import { rmSync, truncateSync, utimesSync } from "node:fs";
import { dirname } from "node:path";
import { findCheckout } from "../../checkout/checkout.ts";
import { ignoredAmong } from "../../checkout/files.ts";
import { debug } from "../../system/debug.ts";
import { isDirectory, namesIn, removeFile, stat } from "../../system/files.ts";
import { takeLock } from "../../system/lock.ts";
import { isWithin, pathBelow } from "../../system/paths.ts";
import { toBytes } from "../../system/text.ts";
import { DAY_MS, HOUR_MS } from "../../system/time.ts";
import { recorderOf } from "../recorder/address.ts";
import type { Difference } from "../scan/entry.ts";
import { itemsIn } from "../scan/tree.ts";
import { requireAccess } from "../store/access.ts";
import { append, DISK_BLOCK, growth, onDisk } from "../store/files.ts";
import { inStore, openCallFileNames, timelineFile } from "../store/layout.ts";
import { objectsSurvivingDeletion } from "../store/objects.ts";
import { lockTimeline } from "../timeline/lock.ts";
import { readRecords, rootsOfKind, type Timeline, timelines } from "../timeline/log.ts";
import { hasExpired, openCallsIn, removeCall } from "../timeline/open-calls.ts";
import { differencesOf, type StoredRecord } from "../timeline/record.ts";
import { Snapshot } from "../timeline/snapshot.ts";
import { evictionTiers, type StoredVersion, type VersionFacts, versionsIn } from "./eviction.ts";
import { Inventory } from "./inventory.ts";
import { compactMirror, dropMirrorIfUnused, mirrorSizes, mirrors } from "./mirrors.ts";
import { markMissingCopies, rewriteLog } from "./repair.ts";

// Keeps the undo store within its limits of age and size.

export const RETENTION_DAYS = 14;
/** A full store is cut to this share, so that the very next call does not fill it again. */
const SHARE_AFTER_PRUNING = 0.8;
const WAIT_MS = 30_000;

interface TimelineUsage extends Timeline {
  records: StoredRecord[];
  snapshotContents: string[];
  usedAt: number;
}

/** The length of the file `pruned` is the store's size when it was last pruned, in the same unit as its growth. */
function isPruningDue(limit: number): boolean {
  const pruned = stat(inStore("pruned"));
  if (pruned === null) append(inStore("pruned"), "");
  const size = (pruned?.size ?? 0) * DISK_BLOCK;
  // A store that cannot get below its limit is not tried again after every call.
  const hasGrown = size + growth() > limit && growth() > (limit * (1 - SHARE_AFTER_PRUNING)) / 4;
  return hasGrown || Date.now() - (pruned?.mtimeMs ?? Date.now()) > DAY_MS;
}

interface PruneOptions {
  /** How long to wait for another process that is pruning. */
  waitMs?: number;
  /** Called often, so that a recorder can serve waiting requests. */
  pause?(): void;
}

/** Drops what is older than 14 days, and then the least valuable copies until the store is within its limit. */
export function pruneIfDue(limit: number, { waitMs = WAIT_MS, pause = (): void => {} }: PruneOptions = {}): void {
  if (!isPruningDue(limit)) return;
  using lock = takeLock(inStore("locks", "pruning"), waitMs);
  // The lock's last holder may have done the work.
  if (lock && isPruningDue(limit)) pruneLocked(limit, pause);
}

function pruneLocked(limit: number, pause: () => void): void {
  // If a timeline could not be read, the copies that it needs would look unused.
  requireAccess(inStore("timelines"));
  removeFile(inStore("growth"));
  const cutoff = Date.now() - RETENTION_DAYS * DAY_MS;
  const inventory = new Inventory(pause);
  // Timelines are read after the inventory was taken, each under its lock. A later checkpoint touches the contents
  // that it uses, so the sweep spares them.
  const usages = timelines().flatMap((timeline) => {
    pause();
    return trimTimeline(timeline, cutoff, inventory) ?? [];
  });
  const records = usages.flatMap((each) => each.records).sort((a, b) => a.at - b.at);
  const steps = records.flatMap((record) => differencesOf(record).map((each) => ({ ...each, at: record.at })));
  const versions = [...versionsIn(steps).values()].filter(({ id }) => inventory.contents.has(id));
  const newestChangeId = records.findLast(({ id, call }) => id !== undefined && call !== null)?.id;
  const newestChange = records.filter(({ id }) => id === newestChangeId);
  // Never evicted: the contents of the newest call's change, and the objects that a printed git command needs.
  const protectedIds = [
    ...newestChange.flatMap(differencesOf).flatMap(contentsOf),
    ...records.flatMap(({ call }) => (call?.losses ?? []).flatMap(({ object }) => object ?? [])),
  ];
  // For each content, the number of reasons to keep it: being protected, and each snapshot that has it.
  const pins = new Map<string, number>();
  const changePins = (ids: string[], step: number): void => {
    for (const id of ids) pins.set(id, (pins.get(id) ?? 0) + step);
  };
  for (const ids of [protectedIds, ...usages.map(({ snapshotContents }) => snapshotContents)]) changePins(ids, 1);
  for (const id of [...pins.keys(), ...versions.map((version) => version.id)]) inventory.hold(id);

  const repositories = usages.filter(({ kind }) => kind === "repository").map(({ root }) => root);
  const keptMirrors = mirrors().filter((mirror) => !dropMirrorIfUnused(mirror, rootsOfKind("repository")));
  for (const mirror of keptMirrors) compactMirror(mirror, pause);
  const sizes = keptMirrors.map(mirrorSizes);
  const orphans = sizes.flatMap((each) => each.orphans);
  let otherBytes = sum([...sizes.map(({ copied }) => copied), ...orphans.map(({ bytes }) => bytes), timelineBytes()]);
  const targetBytes = inventory.bytesInUse + otherBytes > limit ? limit * SHARE_AFTER_PRUNING : limit;
  const isFull = (): boolean => inventory.bytesInUse + otherBytes > targetBytes;
  const evict = (tier: StoredVersion[] = []): void => {
    for (const { id } of tier) if (isFull() && !pins.get(id)) inventory.release(id);
  };
  const [inGit, rewrittenIgnored, rewrittenOthers, onlyCopies] = isFull()
    ? evictionTiers(versions, factsOf(versions, usages, repositories), Date.now())
    : [];
  evict(inGit);
  evict(rewrittenIgnored);
  // The files of a checkout that nobody works in are still there, and are saved again at its next call.
  const inRecords = new Set(versions.map(({ id }) => id));
  for (const idle of usages.filter(isIdle).sort((a, b) => a.usedAt - b.usedAt)) {
    if (!isFull() || !dropSnapshot(idle)) continue;
    changePins(idle.snapshotContents, -1);
    for (const id of idle.snapshotContents) if (!pins.get(id) && !inRecords.has(id)) inventory.release(id);
  }
  evict(rewrittenOthers);
  // Large copies go before the mirrors' orphans, and small ones after them.
  evict(onlyCopies?.filter(({ bytes }) => bytes > limit / 1000));
  const protectedSince = Math.min(...newestChange.map(({ call }) => call?.at ?? Date.now()), Date.now());
  let hasDroppedOrphans = false;
  for (const { path, bytes, at } of orphans.sort((a, b) => a.at - b.at)) {
    const isKept = at >= cutoff && (!isFull() || at >= protectedSince);
    if (isKept) continue;
    removeFile(path);
    otherBytes -= bytes;
    hasDroppedOrphans = true;
  }
  evict(onlyCopies);
  inventory.sweep(pause);
  if (hasDroppedOrphans) markMissingCopies();
  removeLeftovers();
  debug?.("prune", `the store holds ${inventory.bytesInUse + otherBytes} bytes of ${limit}`);
  const pruned = inStore("pruned");
  truncateSync(pruned, Math.ceil((inventory.bytesInUse + otherBytes) / DISK_BLOCK));
  utimesSync(pruned, new Date(), new Date());
}

function contentsOf({ before, after }: Difference): string[] {
  return [before?.content, after?.content].filter((id) => id !== undefined);
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}

/** Drops a timeline's records from before `cutoff`. If it has been unused since then, deletes it and returns null. */
function trimTimeline(timeline: Timeline, cutoff: number, inventory: Inventory): TimelineUsage | null {
  const { root } = timeline;
  using _ = lockTimeline(root);
  for (const call of openCallsIn(root)) if (call.origin.at < cutoff && hasExpired(call)) removeCall(call);
  const usedAt = Math.max(
    ...(["log", "snapshot", "about"] as const).map((name) => stat(timelineFile(root, name))?.mtimeMs ?? 0),
  );
  if (usedAt < cutoff && openCallsIn(root).length === 0) {
    rmSync(dirname(timelineFile(root, "log")), { recursive: true, force: true });
    return null;
  }
  const snapshot = new Snapshot(root);
  const all = readRecords(root);
  const records = all.filter(({ at }) => at >= cutoff);
  if (records.length < all.length)
    rewriteLog(
      snapshot,
      records.map((each) => ({ ...each, differences: differencesOf(each) })),
    );
  const contents = snapshot.tree
    .values()
    .flatMap((listing) => itemsIn(listing).flatMap(({ content }) => content ?? []));
  return {
    ...timeline,
    records,
    usedAt,
    snapshotContents: [...new Set(contents.filter((id) => inventory.contents.has(id)))],
  };
}

function isIdle({ root, kind, usedAt }: TimelineUsage): boolean {
  return kind === "files" && Date.now() - usedAt > HOUR_MS && isDirectory(root) && recorderOf(root) === null;
}

function dropSnapshot({ root }: TimelineUsage): boolean {
  using _ = lockTimeline(root);
  const isUnused = openCallsIn(root).length === 0;
  if (isUnused) removeFile(timelineFile(root, "snapshot"));
  return isUnused;
}

function factsOf(versions: StoredVersion[], usages: TimelineUsage[], repositories: string[]): VersionFacts {
  const ids = versions.map(({ id }) => id);
  const inGit = new Set(repositories.flatMap((repository) => [...objectsSurvivingDeletion(repository, ids)]));
  const rewritten = [...new Set(versions.filter(({ isRewritten }) => isRewritten).map(({ path }) => path))];
  const ignored = new Set<string>();
  for (const { root, kind } of usages) {
    if (kind !== "files" || findCheckout(root)?.root !== root) continue;
    const top = toBytes(root);
    const names = rewritten.filter((path) => isWithin(path, top)).map((path) => pathBelow(path, top));
    if (names.length > 0) for (const name of ignoredAmong(root, names)) ignored.add(`${top}/${name}`);
  }
  return { isInGit: ({ id }) => inGit.has(id), isIgnored: ({ path }) => ignored.has(path) };
}

function timelineBytes(): number {
  return sum(
    timelines().flatMap(({ root }) =>
      (["log", "snapshot"] as const).map((name) => onDisk(stat(timelineFile(root, name))?.size ?? 0)),
    ),
  );
}

/** Removes what killed processes left. */
function removeLeftovers(): void {
  // The ids are listed first, since a call is open before it has one.
  const callsWithId = namesIn(inStore("ids"));
  const open = openCallFileNames();
  for (const name of callsWithId) if (!open.some((each) => each.includes(name))) removeFile(inStore("ids", name));
  for (const part of ["tmp", "pipes"] as const)
    for (const name of namesIn(inStore(part)))
      if (Date.now() - (stat(inStore(part, name))?.mtimeMs ?? 0) > HOUR_MS) removeFile(inStore(part, name));
}

/** What the store takes on the disk. A link to an object that its repository still has takes nothing. */
export function storeSize(): number {
  const ofMirrors = mirrors()
    .map(mirrorSizes)
    .flatMap(({ copied, orphans }) => [copied, ...orphans.map(({ bytes }) => bytes)]);
  return sum([
    ...[...new Inventory(() => {}).contents.values()].map(({ bytes }) => bytes),
    ...ofMirrors,
    timelineBytes(),
  ]);
}
