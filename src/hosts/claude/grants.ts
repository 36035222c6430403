import { dirname } from "node:path";
import { findTrustedCheckout } from "../../checkout/checkout.ts";
import { entriesOf } from "../../checkout/entries.ts";
import { excludeFile, linkedWorktrees, mainCheckoutAround, withExclusion } from "../../checkout/repository.ts";
import type { FileEdit } from "../../install/contract.ts";
import { settingAt, withListItems } from "../../install/json-settings.ts";
import { renamedPath } from "../../relocate/records.ts";
import type { ProjectData, Rename } from "../../relocate/storage.ts";
import type { Config } from "../../session/config.ts";
import { callerDirectory } from "../../session/directory.ts";
import { hashedName } from "../../session/store/locations.ts";
import { stateFolder } from "../../session/store/state-folder.ts";
import { makeDirectory, makePrivateDirectory, writeAtomically } from "../../system/atomic.ts";
import { swallow } from "../../system/errors.ts";
import { namesIn, stat } from "../../system/files.ts";
import { isAbsolutePath, isPathList, parseObject } from "../../system/json.ts";
import { isWithin } from "../../system/paths.ts";
import { resolveLinks } from "../../system/resolve-links.ts";
import { printable } from "../../system/text.ts";
import { readForEditing } from "../../system/user-files.ts";
import { isRuleFor, RULE_KINDS, type Rules, rulesForWorktrees } from "./worktree-rules.ts";

// Lets a running Claude Code into a repository's worktrees, by adding them to its settings.
// Claude Code reloads the main checkout's local settings while it runs, wherever in the repository it was started.
// Each worktree is listed by itself, because its sandbox allows a commit only then.

/** The key under `permissions` of each list that cdsh adds to. */
const LISTS = { folders: "additionalDirectories", deny: "deny", ask: "ask" } as const;
const LOCAL_SETTINGS = ".claude/settings.local.json";
const EXCLUSION = `# Added by cdsh\n/${LOCAL_SETTINGS}\n`;
/** How long to wait for Claude Code to reload its settings, which no event reports. Half a second is too short. */
const RELOAD_MS = 1600;

/** What cdsh has added to each list of a repository's local settings. */
type AddedItems = Rules & { folders: string[] };
const NO_ITEMS: AddedItems = { folders: [], deny: [], ask: [] };
const LIST_NAMES = Object.keys(LISTS) as (keyof AddedItems)[];

/** What cdsh has added, with the paths of the settings file and git's exclude file. Stored so that it can be undone. */
interface Grant extends AddedItems {
  settings: string;
  exclusions: string;
}

const grants = stateFolder("grants", "claude");

export async function grantWorktrees(root: string): Promise<void> {
  const checkout = findTrustedCheckout(root);
  if (checkout === null) return;
  const mainCheckout = mainCheckoutAround(root);
  const settings = `${mainCheckout}/${LOCAL_SETTINGS}`;
  const exclusions = excludeFile(checkout);
  // An agent could have put a link there, and the hook runs outside its sandbox.
  if ([settings, exclusions].some((path) => resolveLinks(path) !== path)) return;
  const worktrees = linkedWorktrees(checkout.commonDirectory).map((worktree) => worktree.root);
  const earlier = readGrant(hashedName(settings)) ?? NO_ITEMS;
  const before = readSettings(settings);
  if (before === undefined) return;
  const listed = (name: keyof AddedItems): unknown[] => [settingAt(before, ["permissions", LISTS[name]])].flat();
  const wanted = rulesForWorktrees(root, mainCheckout, worktrees);
  // A rule may have come from the settings of another session's folder, so it stays as long as its worktree.
  const stays = (rule: string): boolean => worktrees.some((worktree) => isRuleFor(worktree, rule));
  for (const kind of RULE_KINDS)
    wanted[kind].unshift(...earlier[kind].filter((rule) => listed(kind).includes(rule) && stays(rule)));
  const folders = worktrees.filter((folder) => earlier.folders.includes(folder) || !isWithin(folder, root));
  const added: AddedItems = { ...wanted, folders };
  let hasNewItems = false;
  for (const name of LIST_NAMES) {
    const present = new Set(listed(name));
    const ours = new Set(earlier[name]);
    // An item that the user has listed is left out, so that cdsh never removes it.
    added[name] = [...new Set(added[name])].filter((item) => ours.has(item) || !present.has(item));
    hasNewItems ||= added[name].some((item) => !present.has(item));
  }
  if (!hasNewItems && LIST_NAMES.every((name) => added[name].length === earlier[name].length)) return;

  // Flushed to disk, unlike other small state: if a crash lost it, the permissions could never be removed.
  makePrivateDirectory(grants.path);
  writeAtomically(`${grants.path}/${hashedName(settings)}`, JSON.stringify({ settings, exclusions, ...added }));
  const excluded = before === null ? withExclusion(checkout, EXCLUSION) : null;
  if (excluded !== null) write(exclusions, excluded);
  write(settings, withItemsReplaced(before, added, earlier) ?? "");
  if (hasNewItems) await Bun.sleep(RELOAD_MS);
}

/** For `init`. The edits take every grant out, unless `worktrees` is on. */
export function grantEdits({ worktrees }: Config): FileEdit[] {
  const edit = (path: string, remove: FileEdit["remove"]): FileEdit => ({
    path,
    apply: worktrees ? (text) => text : remove,
    remove,
  });
  return storedGrants()
    .map(followingRename)
    .flatMap((grant) => [
      edit(grant.settings, (text) => withItemsReplaced(text, NO_ITEMS, grant)),
      edit(grant.exclusions, (text) => text?.replace(EXCLUSION, "") ?? null),
    ]);
}

/** For `--remove`: the grants whose project is gone, and was not found under another name. */
export function describeLostGrants(): string[] {
  return storedGrants()
    .map((grant) => projectOf(followingRename(grant)))
    .filter((project) => stat(project) === null)
    .map(
      (project) =>
        `${printable(project)} is gone, so what cdsh added to its ${LOCAL_SETTINGS} was not taken out.\n` +
        "If you moved that project, run this command again in it.",
    );
}

function storedGrants(): Grant[] {
  return grants.names().flatMap((name) => readGrant(name) ?? []);
}

function projectOf({ settings }: Grant): string {
  return settings.slice(0, -`/${LOCAL_SETTINGS}`.length);
}

/**
 * The grant as it applies now, if its project was renamed with no `relink`. The project is looked for around the caller
 * and beside its old place, and is known by its worktrees, whose entries still name the granted folders.
 */
function followingRename(grant: Grant): Grant {
  const project = projectOf(grant);
  if (stat(project) !== null) return grant;
  const neighbours = namesIn(dirname(project)).map((name) => `${dirname(project)}/${name}`);
  const renamed = [mainCheckoutAround(callerDirectory()), ...neighbours].find((folder) =>
    entriesOf(`${folder}/.git`).some(({ root }) => grant.folders.includes(root)),
  );
  if (renamed === undefined) return grant;
  return {
    ...grant,
    settings: `${renamed}/${LOCAL_SETTINGS}`,
    exclusions: excludeFile({ commonDirectory: `${renamed}/.git` }),
  };
}

/** A grant's record names the project's files by path, so it follows a rename. */
export function renamedGrants(rename: Rename): ProjectData[] {
  return grants.names().flatMap((name): ProjectData[] => {
    const grant = readGrant(name);
    if (!rename.isGone || !grant) return [];
    const settings = renamedPath(grant.settings, rename);
    if (settings === grant.settings) return [];
    const renamed = JSON.stringify({ ...grant, settings, exclusions: renamedPath(grant.exclusions, rename) });
    const edits = [
      { path: `${grants.path}/${hashedName(settings)}`, apply: (now: string | null) => mergedGrants(renamed, now) },
      { path: `${grants.path}/${name}`, apply: () => null },
    ];
    return [{ what: `claude: the record of what cdsh added to ${printable(settings)} follows`, edits }];
  });
}

/** A session in the renamed project may have added more before the relink. */
function mergedGrants(renamed: string, present: string | null): string {
  const old = { ...NO_ITEMS, ...parseObject(renamed) };
  const now = { ...NO_ITEMS, ...parseObject(present ?? "") };
  const lists = LIST_NAMES.map((name) => [name, [...new Set([...(old[name] ?? []), ...(now[name] ?? [])])]]);
  return JSON.stringify({ ...old, ...Object.fromEntries(lists) });
}

function withItemsReplaced(text: string | null, added: AddedItems, earlier: AddedItems): string | null {
  return LIST_NAMES.reduce(
    (result, name) =>
      withListItems(result, ["permissions", LISTS[name]], added[name], (item) =>
        earlier[name].includes(item as string),
      ),
    text,
  );
}

/** Null for a missing file. Undefined for a broken or half-edited one: Claude Code then asks, as without cdsh. */
function readSettings(path: string): string | null | undefined {
  try {
    const text = readForEditing(path)?.replace(/^\ufeff/, "") ?? null;
    const isWellFormed = LIST_NAMES.every((name) => Array.isArray(settingAt(text, ["permissions", LISTS[name]]) ?? []));
    return isWellFormed ? text : undefined;
  } catch (error) {
    swallow(error);
    return undefined;
  }
}

function write(path: string, text: string): void {
  if (stat(dirname(path)) === null) makeDirectory(dirname(path));
  writeAtomically(path, text);
}

function readGrant(name: string): Grant | null {
  const grant = parseObject(grants.read(name) ?? "");
  const isSound = grant && [grant.settings, grant.exclusions].every(isAbsolutePath) && isPathList(grant.folders);
  return isSound ? ({ ...NO_ITEMS, ...grant } as unknown as Grant) : null;
}
