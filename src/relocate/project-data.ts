import fs from "node:fs";
import { worktreeRepairs } from "../checkout/renamed.ts";
import { parseJsonSettings, settingAt, withoutSetting, withSetting } from "../install/json-settings.ts";
import { configOrDefaults } from "../session/config.ts";
import { writeAtomically } from "../system/atomic.ts";
import { isDirectory, linkTarget, namesIn, stat } from "../system/files.ts";
import { isObject } from "../system/json.ts";
import { printable } from "../system/text.ts";
import { preservingBom, readSettingsText } from "../system/user-files.ts";
import { OWNER_FILE, poolsOf } from "../worktree/create/pool.ts";
import { applyEdits } from "./edits.ts";
import { exists, makeParents, moveEntry } from "./file-tree.ts";
import { relocatedPath, renamedPath } from "./records.ts";
import type { ProjectData, Rename } from "./storage.ts";

// What hosts and git store by a project's path, and how it follows a renamed folder.

const MAX_SETTINGS_BYTES = 64 << 20;

/** Applies the edits and moves the files. Returns a remark for each file that got another name to avoid a clash. */
export function applyProjectData({ edits = [], files = [] }: Omit<ProjectData, "what">): string[] {
  applyEdits(edits);
  return files.flatMap(({ from, to, isShared }) => mergeEntry(from, to, isShared ? "copy" : "move"));
}

/** A host's memory of a project. Two folders can share one storage key, and `findSharer` names the other, which keeps it. */
export function projectMemory(
  host: string,
  project: string,
  { from, to }: { from: string; to: string },
  findSharer: () => string | undefined,
): ProjectData[] {
  if (from === to || stat(from) === null) return [];
  const sharer = findSharer();
  const how = sharer ? `is copied, since ${printable(sharer)} shares it` : "moves";
  return [
    { what: `${host}: the memory of ${printable(project)} ${how}`, files: [{ from, to, isShared: Boolean(sharer) }] },
  ];
}

function mergeEntry(from: string, to: string, how: "copy" | "move"): string[] {
  if (!exists(from)) return [];
  const isFolder = (path: string): boolean => isDirectory(path) && linkTarget(path) === null;
  // A folder is merged or copied entry by entry. Otherwise, below, one rename moves it whole.
  if (isFolder(from) && (isDirectory(to) || (how === "copy" && !exists(to)))) {
    const remarks = namesIn(from).flatMap((name) => mergeEntry(`${from}/${name}`, `${to}/${name}`, how));
    if (how === "move") fs.rmdirSync(from);
    return remarks;
  }
  const destination = freeNameFor(from, to);
  makeParents(destination, []);
  const isDuplicate = exists(destination);
  if (how === "copy") {
    if (!isDuplicate && fs.lstatSync(from).isFile()) writeAtomically(destination, fs.readFileSync(from));
  } else if (isDuplicate) fs.rmSync(from);
  else moveEntry(from, destination);
  if (destination === to) return [];
  return [`${printable(to)} was there already, so the old one is kept as ${printable(destination)}`];
}

/** Returns `to`, or else a name beside it, whichever is free or already has the content of `from`. */
function freeNameFor(from: string, to: string): string {
  const isSame = (path: string): boolean =>
    [from, path].every((each) => fs.lstatSync(each).isFile()) && fs.readFileSync(from).equals(fs.readFileSync(path));
  let candidate = to;
  for (let number = 1; exists(candidate) && !isSame(candidate); number++) {
    const suffix = number === 1 ? ".old" : `.old-${number}`;
    candidate = to.replace(/(\.\w+)?$/, `${suffix}$&`);
  }
  return candidate;
}

/**
 * Plans to rename the keys of a JSON object that is keyed by project path. `parent` is the object's key path in the
 * file. Such entries grant trust, so they are renamed only if the old folder is gone.
 */
export function settingsByPath(what: string, path: string, parent: string[], rename: Rename): ProjectData[] {
  const text = readSettingsText(path, MAX_SETTINGS_BYTES);
  const table = parent.length > 0 ? settingAt(text, parent) : parseJsonSettings(text);
  const entries = isObject(table) ? table : {};
  return Object.keys(entries).flatMap((key): ProjectData[] => {
    const renamed = renamedPath(key, rename);
    if (renamed === key) return [];
    if (!rename.isGone) return [{ what: `${what} stay with ${printable(key)}, because that folder is still there` }];
    const isTaken = Object.hasOwn(entries, renamed);
    if (isTaken && Bun.deepEquals(merged(entries[key], entries[renamed]), entries[renamed])) return [];
    const remark = isTaken ? ". The new name has its own, which win, and both entries are kept" : "";
    const rekeyed = (current: string | null): string | null => {
      const [old, own] = [key, renamed].map((name) => settingAt(current, [...parent, name]));
      if (old === undefined) return current;
      const added = withSetting(current, [...parent, renamed], merged(old, own));
      return own === undefined ? withoutSetting(added, [...parent, key]) : added;
    };
    const apply = (current: string | null): string | null => preservingBom(current, rekeyed);
    return [{ what: `${what} go from ${printable(key)} to ${printable(renamed)}${remark}`, edits: [{ path, apply }] }];
  });
}

/** Merges the old name's settings into those that the new name has of its `own`, which are never overwritten. */
function merged(old: unknown, own: unknown): unknown {
  if (own === undefined) return old;
  if (Array.isArray(old) && Array.isArray(own))
    return [...own, ...old.filter((item) => !own.some((other) => Bun.deepEquals(item, other)))];
  if (!isObject(old) || !isObject(own)) return own;
  // Nested objects are merged only one level deep, so that two MCP servers of the same name are not mixed.
  const joined = (key: string): unknown =>
    isObject(old[key]) && isObject(own[key]) ? { ...old[key], ...own[key] } : merged(old[key], own[key]);
  return Object.fromEntries(Object.keys({ ...old, ...own }).map((key) => [key, joined(key)]));
}

/** Plans to repair linked worktrees and pools (cdsh's folders of worktrees), which store their repository's path. */
export function gitRepairs(rename: Rename): ProjectData[] {
  // While the old folder is there, the worktrees are still its own.
  if (!rename.isGone) return [];
  const after = (path: string): string => renamedPath(path, rename);
  const before = (path: string): string => relocatedPath(path, { from: rename.to, to: rename.from, renamed: true });
  const repairs = worktreeRepairs(rename.to, rename.projects.map(after), { after, before });
  const pools = poolsOf(configOrDefaults()).filter(({ owner }) => after(owner) !== owner && isDirectory(after(owner)));
  return [
    ...repairs.map(({ worktree, files }) => ({
      what: `git: the linked worktree ${printable(worktree)} is repaired`,
      edits: files.map(({ path, text }) => ({ path, apply: () => text })),
    })),
    ...pools.map(({ pool, owner }) => ({
      what: `git: the pool ${printable(pool)} stays this repository's`,
      edits: [{ path: `${pool}/${OWNER_FILE}`, apply: () => after(owner) }],
    })),
  ];
}
