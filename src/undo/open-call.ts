import { findCheckout } from "../checkout/checkout.ts";
import { uniqueName } from "../system/atomic.ts";
import { parentOf } from "../system/byte-paths.ts";
import { readText } from "../system/files.ts";
import { parseObject } from "../system/json.ts";
import { isWithin } from "../system/paths.ts";
import { livePid, type ProcessMark } from "../system/processes.ts";
import { toBytes, toText } from "../system/text.ts";
import { lastChangeId, type Origin } from "./changes.ts";
import type { GitState } from "./git-state.ts";
import type { Keeper } from "./keeper.ts";
import { commandPrefix, namePrefix, openNames } from "./open-calls.ts";
import { holdSnapshot, type Snapshot } from "./snapshot.ts";
import { inStore, removeFile, writeWhole } from "./store.ts";
import type { KeptTargets, Target } from "./targets.ts";
import { encodeTree, readTree, type Tree } from "./tree.ts";

/** What was kept before a call. It becomes a change once the call has ended. */
export interface OpenCall extends Origin {
  name: string;
  /** The newest change when it began. Later ones ran beside it. */
  lastChange: number;
  /** It has ended when this process has: the command's shell, or the host. */
  process: ProcessMark | null;
  /** Set when an adapter will report its end, by this name. */
  token?: string;
  /** It was announced by a process that ends before it runs. */
  isForetold?: boolean;
  /** It has ended, and waits for a scan in the background. */
  endedAt?: number;
  /** It is no call, but watches a checkout for what happens outside any. */
  isWatch?: boolean;
  /** It leaves a program running. */
  leavesRunning?: boolean;
  /** It tells git to throw uncommitted work away. */
  discards?: boolean;
  targets: Target[];
  /** The checkouts that were kept whole. `keptAt` is set where an earlier snapshot had to do. */
  checkouts: { root: string; keptAt?: number }[];
  git: GitState[];
  /** What its guard lets it write. Null for anything. */
  writable: string[] | null;
  notes: string[];
}

const OLDEST_SNAPSHOT_MS = 10 * 60_000;
const COMMAND_LIMIT = 4000;
const FEW = 100;
const LONGEST_CALL_MS = 24 * 3_600_000;

export function newCall(
  { session, owners, command, directory }: Pick<Origin, "session" | "owners" | "command" | "directory">,
  process: ProcessMark | null,
  isWatch?: true,
): OpenCall {
  const checkout = findCheckout(directory);
  return {
    // Marked, so that a command which only reads is not held up by a watch.
    name: `${isWatch ? "watch-" : ""}${commandPrefix(session, toBytes(command))}${uniqueName()}`,
    isWatch,
    session,
    owners,
    at: Date.now(),
    command: command.length > COMMAND_LIMIT ? `${command.slice(0, COMMAND_LIMIT)}…` : command,
    directory,
    checkout: checkout?.root ?? null,
    repositories: checkout ? [checkout.commonDirectory] : [],
    lastChange: lastChangeId(),
    process,
    targets: [],
    checkouts: [],
    git: [],
    writable: null,
    notes: [],
  };
}

/**
 * Adds a checkout's state. A slow one gives its last snapshot, and null is returned, unless the call needs the exact
 * state or that snapshot is old.
 */
export function addCheckout(call: OpenCall, keeper: Keeper, root: string, needsExact: boolean): Snapshot | null {
  const file = treeFile(call, call.checkouts.length);
  addRepository(call, root);
  const earlier = !needsExact && keeper.isSlow(root) ? holdSnapshot(root, null, file) : null;
  if (earlier && call.at - earlier.at < OLDEST_SNAPSHOT_MS) {
    call.checkouts.push({ root, keptAt: earlier.at });
    call.lastChange = Math.min(call.lastChange, earlier.lastChange);
    return null;
  }
  if (earlier) removeFile(file);
  const snapshot = keeper.snapshot(root);
  holdSnapshot(root, snapshot, file);
  call.checkouts.push({ root });
  return snapshot;
}

export function addTargets(call: OpenCall, { targets, tree }: KeptTargets): void {
  call.targets = targets;
  if (tree.size > 0) writeWhole(treeFile(call, "named"), encodeTree({}, tree));
  const folders = targets.map(({ path, entry }) => (entry?.kind === "folder" ? path : parentOf(path)));
  const own = toBytes(call.checkout ?? "//");
  for (const folder of new Set(folders)) if (!isWithin(folder, own)) addRepository(call, toText(folder));
}

export function namedTree(call: OpenCall): Tree {
  const hasFolders = call.targets.some(({ entry, isDeep }) => isDeep && entry?.kind === "folder" && !entry.gap);
  return hasFolders ? readTree(treeFile(call, "named")).tree : new Map();
}

function addRepository({ repositories }: OpenCall, folder: string): void {
  const repository = findCheckout(folder)?.commonDirectory;
  if (repository && !repositories.includes(repository)) repositories.push(repository);
}

/** Whether it works on any of these paths, or in a checkout that holds one. */
export function concerns(call: OpenCall, paths: string[]): boolean {
  const own = [...call.checkouts.map(({ root }) => root), call.checkout ?? call.directory];
  const all =
    call.targets.length > FEW || paths.length > FEW ? own : [...own, ...call.targets.map(({ path }) => toText(path))];
  return all.some((each) => paths.some((path) => isWithin(path, each) || isWithin(each, path)));
}

/** The tree of the folders that it names, or with a number, of that checkout. */
export function treeFile({ name }: OpenCall, which: "named" | number): string {
  return inStore("open", `${name}.${which}`);
}

/** Last, so that a call is open only once all that it needs is there. */
export function saveCall(call: OpenCall): void {
  writeWhole(inStore("open", call.name), JSON.stringify(call));
}

export function readCall(name: string): OpenCall | null {
  const value = parseObject(readText(inStore("open", name), 1 << 30) ?? "");
  return value?.name === name ? (value as unknown as OpenCall) : null;
}

export function removeCall(call: OpenCall): void {
  removeFile(inStore("open", call.name));
  removeFile(treeFile(call, "named"));
  for (const index of call.checkouts.keys()) removeFile(treeFile(call, index));
}

/** Newest first. */
export function openCalls(session?: string): OpenCall[] {
  const names = openNames().filter((name) => session === undefined || name.includes(namePrefix(session)));
  return names.flatMap((name) => readCall(name) ?? []).sort((a, b) => b.at - a.at);
}

export function hasEnded({ endedAt, process, at }: OpenCall): boolean {
  if (endedAt !== undefined || Date.now() - at > LONGEST_CALL_MS) return true;
  return process !== null && process.pid !== null && livePid(process) === null;
}
