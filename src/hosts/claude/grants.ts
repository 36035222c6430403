import { findTrustedCheckout } from "../../checkout/checkout.ts";
import { excludeFile, linkedWorktrees, mainCheckoutAround, withExclusion } from "../../checkout/repository.ts";
import type { FileEdit } from "../../install/contract.ts";
import { settingAt, withListItems } from "../../install/json-settings.ts";
import { hashedName } from "../../session/locations.ts";
import { StateFolder } from "../../session/state-folder.ts";
import { makeDirectory, makePrivateDirectory, writeAtomically } from "../../system/atomic.ts";
import { stat } from "../../system/files.ts";
import { isAbsolutePath, isPathList, parseObject } from "../../system/json.ts";
import { landingPath } from "../../system/landing.ts";
import { dirname, isWithin } from "../../system/paths.ts";
import { readForEditing } from "../../system/user-files.ts";

// Claude Code reloads the main checkout's local settings while it runs, wherever in the repository it was started.
// Each worktree is listed by itself, because its sandbox allows a commit only then.

const LIST = ["permissions", "additionalDirectories"];
const LOCAL_SETTINGS = ".claude/settings.local.json";
const EXCLUSION = `# Added by cdsh\n/${LOCAL_SETTINGS}\n`;
/** No event tells when the file has been read again. Half a second is too short. */
const RELOAD_MS = 1600;

/** What cdsh has added for one repository, so that it can be taken out again. */
interface Grant {
  settings: string;
  exclusions: string;
  folders: string[];
}

const grants = new StateFolder("grants/claude");

export async function grantWorktrees(root: string): Promise<void> {
  const checkout = findTrustedCheckout(root);
  if (checkout === null) return;
  const home = mainCheckoutAround(root);
  const settings = `${home}/${LOCAL_SETTINGS}`;
  const exclusions = excludeFile(checkout);
  // An agent could have put a link there, and this runs outside its sandbox.
  if ([settings, exclusions].some((path) => landingPath(path) !== path)) return;
  const worktrees = linkedWorktrees(checkout.commonDirectory).map((worktree) => worktree.root);
  const earlier = readGrant(hashedName(settings))?.folders ?? [];
  const before = readSettings(settings);
  if (before === undefined) return;
  const listed = [settingAt(before, LIST)].flat();
  const folders = worktrees.filter(
    (folder) => earlier.includes(folder) || !(listed.includes(folder) || isWithin(folder, root)),
  );
  const isNew = folders.some((folder) => !listed.includes(folder));
  if (!isNew && folders.length === earlier.length) return;

  // Synced, unlike other small state: if a crash lost it, the permissions could never be taken out again.
  makePrivateDirectory(grants.path);
  writeAtomically(`${grants.path}/${hashedName(settings)}`, JSON.stringify({ settings, exclusions, folders }));
  const excluded = before === null ? withExclusion(checkout, EXCLUSION) : null;
  if (excluded !== null) write(exclusions, excluded);
  write(settings, withFolders(before, folders, earlier) ?? "");
  if (isNew) await Bun.sleep(RELOAD_MS);
}

/** For `init`. They take every grant out, unless the setting is on. */
export function grantEdits(isOn: boolean): FileEdit[] {
  const stored = grants.names().flatMap((name) => readGrant(name) ?? []);
  const edit = (path: string, remove: FileEdit["remove"]): FileEdit => ({
    path,
    apply: isOn ? (text) => text : remove,
    remove,
  });
  return stored.flatMap(({ settings, exclusions, folders }) => [
    edit(settings, (text) => withFolders(text, [], folders)),
    edit(exclusions, (text) => text?.replace(EXCLUSION, "") ?? null),
  ]);
}

function withFolders(text: string | null, folders: string[], earlier: string[]): string | null {
  return withListItems(text, LIST, folders, (item) => earlier.includes(item as string));
}

/** Undefined for a file that is being edited, or is broken. Claude Code then asks, as it would without cdsh. */
function readSettings(path: string): string | null | undefined {
  try {
    const text = readForEditing(path)?.replace(/^\ufeff/, "") ?? null;
    return Array.isArray(settingAt(text, LIST) ?? []) ? text : undefined;
  } catch {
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
  return isSound ? (grant as unknown as Grant) : null;
}
