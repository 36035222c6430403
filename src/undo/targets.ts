import { findCheckout, findTrustedCheckout, isLinked } from "../checkout/checkout.ts";
import { type Effect, effectsOfKind } from "../script/effects.ts";
import { stateDirectory } from "../session/locations.ts";
import { kindIn, parentOf, sizeIn, stampOf, withRealParent, writtenPath } from "../system/byte-paths.ts";
import { CdshError } from "../system/errors.ts";
import { realPath } from "../system/files.ts";
import { homeDirectory, isWithin } from "../system/paths.ts";
import { type ByteString, printable, toBytes, toText } from "../system/text.ts";
import { type Entry, entryOf, type Item } from "./entry.ts";
import { LeftOut } from "./left-out.ts";
import { copyIn, Scan, sizeOfAll, TooManyFiles, type Wanted, WHILE_WAITING } from "./scan.ts";
import { describeSize } from "./size.ts";
import type { Tree } from "./tree.ts";

// The paths that a call names.

export interface Aim {
  /** With no link in it, but perhaps at its end. */
  path: ByteString;
  /** All below it is meant too. */
  isDeep: boolean;
  /** The call destroys what is there, so it may not run without a copy. */
  isNeeded: boolean;
  /** Git will clean it, and leaves other checkouts alone. */
  isCleaned?: boolean;
}

export interface Target extends Omit<Aim, "isNeeded"> {
  entry: Entry | null;
}

/** The call would destroy something of which there is no copy. */
export class CannotKeep extends CdshError {}

const ITEM_LIMIT = 200_000;
/** Adding to a larger file's end is not worth a copy of all of it. */
const LARGEST_APPENDED = 8 << 20;
const SYSTEM = ["/dev", "/proc", "/sys"];

/** `projects` are folders that count although they may lie in a temporary one. */
export function aimsOf(effects: Effect[], projects: string[]): Aim[] {
  const named = effectsOfKind(effects, "write", "delete").filter(({ path }) => !isIn(path, SYSTEM));
  const removed = effectsOfKind(named, "delete").filter(({ movedTo }) => movedTo === undefined);
  const isLost = (to: string): boolean =>
    isPassing(toBytes(to), projects) || removed.some(({ path }) => isWithin(to, path) || isWithin(path, to));
  const aims = named.flatMap((effect): Aim[] => {
    try {
      const own = withRealParent(effect.bytes);
      if (effect.kind === "write") return aimsOfWrite(own, effect.how);
      const isNeeded = effect.movedTo === undefined || isLost(effect.movedTo);
      return [own, ...entryOfWorktree(effect)].map((path) => ({ path, isDeep: true, isNeeded }));
    } catch {
      // What cdsh cannot reach, the command cannot either.
      return [];
    }
  });
  return aims.filter(({ path }) => !isPassing(path, projects));
}

/** Git deletes its own record of a worktree too, without which the files would come back as no checkout. */
function entryOfWorktree({ program, path }: Effect & { kind: "delete" }): ByteString[] {
  const checkout = program === "git worktree remove" ? findTrustedCheckout(path) : null;
  return checkout?.root === path && isLinked(checkout) ? [toBytes(checkout.gitDirectory)] : [];
}

function aimsOfWrite(own: ByteString, how: (Effect & { kind: "write" })["how"]): Aim[] {
  return [...new Set([writtenPath(own), own])].flatMap((path): Aim[] => {
    const stamp = stampOf(path);
    if (stamp === null) return [{ path: outermostMissing(path), isDeep: true, isNeeded: false }];
    if (how === "make" || (how === "append" && sizeIn(stamp) > LARGEST_APPENDED)) return [];
    const destroys = how === "overwrite" || (how === "replace" && path === own);
    if (how === "replace" && path !== own && kindIn(stamp) === "folder") return [];
    return [{ path, isDeep: true, isNeeded: destroys && kindIn(stamp) !== "folder" }];
  });
}

export function outermostMissing(path: ByteString): ByteString {
  return path !== "/" && stampOf(parentOf(path)) === null ? outermostMissing(parentOf(path)) : path;
}

function isIn(path: string, folders: string[]): boolean {
  return folders.some((folder) => isWithin(path, folder));
}

/** Devices, cdsh's own state, and temporary files that belong to no project. */
function isPassing(bytes: ByteString, projects: string[]): boolean {
  const path = toText(bytes);
  if (isIn(path, projects) && !isWithin(path, stateDirectory())) return false;
  const real = (each: string): string => realPath(each) ?? each;
  if (isIn(path, [...SYSTEM, real(stateDirectory())])) return true;
  const temporary = ["/tmp", process.env.TMPDIR || "/tmp"].map(real);
  if (!isIn(path, temporary) || isWithin(path, real(homeDirectory()))) return false;
  return !projects.some((project) => isWithin(project, path)) && findCheckout(path) === null;
}

export interface KeptTargets {
  targets: Target[];
  tree: Tree;
}

export interface KeepOptions {
  limit: number;
  /** Keeps what it can, where it would otherwise throw `CannotKeep`. */
  mayLose: boolean;
  /** For a second look at the same targets: what the first one found. */
  earlier?: Tree;
  onProgress?(done: number, total: number): void;
}

/** Hold `usingContents` around it. */
export function keepTargets(aims: Aim[], { limit, mayLose, earlier, onProgress }: KeepOptions): KeptTargets {
  const leftOut = new LeftOut();
  let current: Aim;
  const scan = new Scan(earlier ?? new Map(), {
    gapOf: (path, stamp) => leftOut.whenNamed(path, stamp, current.isCleaned),
    itemLimit: ITEM_LIMIT,
  });
  const found: (Aim & { item: Item | null })[] = [];
  const [needed, others]: [Wanted[], Wanted[]] = [[], []];
  let largest = { path: "", size: -1 };
  for (current of earlier ? aims : distinct(aims)) {
    const { path, isDeep } = current;
    let item: Item | null;
    let isNeeded = current.isNeeded;
    try {
      // What is reached through a link that has appeared since is another file.
      const stamp = (earlier || !isDeep) && withRealParent(path) !== path ? null : stampOf(path);
      const isBuilt = stamp !== null && isDeep && (isNeeded || kindIn(stamp) === "folder") && leftOut.isInRemade(path);
      isNeeded &&= !isBuilt;
      if (isBuilt && kindIn(stamp) === "folder") item = { name: "", stamp, isRecent: false, gap: "remade" };
      else item = stamp && scan.look(path, isDeep);
    } catch (error) {
      if (!(error instanceof TooManyFiles)) continue;
      if (isNeeded && !mayLose) throw tooMuch(path, `more than ${ITEM_LIMIT.toLocaleString("en")} files`);
      scan.forget(path);
      item = scan.look(path, false);
      if (item) item.gap = "large";
    }
    found.push({ ...current, item });
    const wanted = scan.wanted.splice(0);
    if (isNeeded && sizeOfAll(wanted) > largest.size) largest = { path, size: sizeOfAll(wanted) };
    for (const each of wanted) (isNeeded ? needed : others).push(each);
  }

  if (sizeOfAll(needed) > limit && !mayLose)
    throw tooMuch(largest.path, `${describeSize(sizeOfAll(needed))}, and undo keeps at most ${describeSize(limit)}`);
  let done = 0;
  const onEach = onProgress && (() => onProgress(++done, needed.length));
  const failure = copyIn(smallestFirst(needed), { files: needed.length, bytes: limit }, "large", onEach);
  const missed = needed.find(({ path, item }) => item.gap && stampOf(path));
  if (missed && !mayLose) {
    const cause = missed.item.gap === "failed" ? failure : "it cannot be read";
    throw new CannotKeep(`${printable(toText(missed.path))} could not be kept for undo: ${cause}.`);
  }
  copyIn(smallestFirst(others), { ...WHILE_WAITING, bytes: Math.min(WHILE_WAITING.bytes, limit) }, "large");
  const targets = found.map(({ item, isNeeded: _, ...aim }) => ({ ...aim, entry: item && entryOf(item) }));
  return { targets, tree: scan.tree() };
}

/** Those that are needed come first. One that lies in another is left to that, unless it needs more. */
function distinct(aims: Aim[]): Aim[] {
  const taken = new Map<ByteString, Aim>();
  const rank = ({ isNeeded, path }: Aim): number => (isNeeded ? 0 : 1e6) + path.length;
  for (const aim of aims.toSorted((a, b) => rank(a) - rank(b)))
    if (!targetAround(taken, aim.path)) taken.set(aim.path, aim);
  return [...taken.values()];
}

export function targetAround<Each extends { isDeep: boolean }>(
  byPath: Map<ByteString, Each>,
  path: ByteString,
): Each | null {
  for (let each = path; ; each = parentOf(each)) {
    const target = byPath.get(each);
    if (target && (target.isDeep || each === path)) return target;
    if (each === "/") return null;
  }
}

function smallestFirst(wanted: Wanted[]): Wanted[] {
  return wanted.toSorted((a, b) => sizeIn(a.item.stamp) - sizeIn(b.item.stamp));
}

function tooMuch(path: string, amount: string): CannotKeep {
  return new CannotKeep(`this would destroy ${printable(toText(path))} for good: it is ${amount}.`);
}
