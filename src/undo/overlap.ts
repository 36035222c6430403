import { isWithin } from "../system/paths.ts";
import { type ByteString, toBytes } from "../system/text.ts";
import type { Change } from "./changes.ts";
import { hasChangedSince } from "./differences.ts";
import { type Difference, type Entry, isSame } from "./entry.ts";
import { namedTree, type OpenCall } from "./open-call.ts";
import { TICK_MS } from "./scan.ts";
import { targetAround } from "./targets.ts";
import { finderIn } from "./tree.ts";

// Comparing two states cannot tell who wrote. So a call gives up what other calls that ran beside it account for.

/** What another call did to a path. */
export interface Account extends Omit<Difference, "path"> {
  /** It began after the call that is being closed. */
  isLater: boolean;
}

/** What is left of a difference for this call, given the other calls' in the order that they ended. */
export function ownPart(own: Difference, others: Account[]): Difference | null {
  // Those that left the path as this call found it came before.
  const between = others.slice(others.findLastIndex(({ after }) => isSame(after, own.before)) + 1);
  const [first, last] = [between[0], between.at(-1)];
  if (first === undefined || last === undefined) return own;
  const [wroteFirst, wroteLast] = [!isSame(first.before, own.before), !isSame(last.after, own.after)];
  if (!wroteFirst) return wroteLast ? { ...own, before: last.after } : null;
  // In doubt the whole difference stays, since nothing else records the first state.
  return wroteLast || !first.isLater ? own : { ...own, after: first.before };
}

/** `seenUpTo` is the newest change when the call's files were read. A later one may not show in them. */
export function withoutClosed(
  call: OpenCall,
  differences: Difference[],
  closed: Change[],
  seenUpTo: number,
): Difference[] {
  const own = new Map(differences.map((each) => [each.path, each]));
  const accounts = new Map<ByteString, Account[]>();
  for (const change of closed) {
    for (const { path, before, after } of change.differences) {
      const mine = own.get(path);
      if (mine && (change.id <= seenUpTo || isSame(after, mine.after)))
        accounts.set(path, [...(accounts.get(path) ?? []), { before, after, isLater: change.at >= call.at }]);
    }
  }
  return differences.flatMap((each) => ownPart(each, accounts.get(each.path) ?? []) ?? []);
}

/** A call that is still open, and names a path, will account for it from what it kept. */
export function withoutOpen(call: OpenCall, differences: Difference[], open: OpenCall[]): Difference[] {
  const named = new Map(call.targets.map((target) => [target.path, target]));
  let left = differences;
  for (const other of open) {
    const isLater = other.at > call.at;
    if (isLater) left = withoutLater(call, left, other);
    // An earlier call of the same session has most likely been refused.
    if (other.targets.length === 0 || (!isLater && other.session === call.session)) continue;
    const keptBy = keptEntries(other);
    left = left.flatMap((each) => {
      const kept = keptBy(each.path);
      if (kept === undefined) return [each];
      if (!isSame(kept, each.before)) return [isLater ? { ...each, after: kept } : each];
      return targetAround(named, each.path) ? [each] : [];
    });
  }
  return left;
}

/** A large checkout is scanned in the background, perhaps when the next call has begun from the same snapshot. */
function withoutLater(call: OpenCall, differences: Difference[], later: OpenCall): Difference[] {
  const shared = later.checkouts.filter(({ keptAt }) => keptAt !== undefined && keptAt <= call.at);
  if (call.endedAt === undefined || later.isWatch || shared.length === 0) return differences;
  const isTheirs = (path: ByteString): boolean =>
    shared.some(({ root }) => isWithin(path, toBytes(root))) && hasChangedSince(path, later.at + TICK_MS);
  const named = new Map(call.targets.map((target) => [target.path, target]));
  return differences.filter(({ path }) => targetAround(named, path) || !isTheirs(path));
}

function keptEntries(call: OpenCall): (path: ByteString) => Entry | null | undefined {
  const targets = new Map(call.targets.map((target) => [target.path, target]));
  let find: ReturnType<typeof finderIn> | undefined;
  return (path) => {
    const target = targetAround(targets, path);
    if (target === null || target.path === path) return target?.entry;
    if (target.entry?.kind !== "folder") return null;
    try {
      find ??= finderIn(namedTree(call));
    } catch {
      find = () => undefined;
    }
    return find(path);
  };
}
