import { listSessions } from "../session/lifecycle.ts";
import { hashedName, stateDirectory } from "../session/locations.ts";
import { readText, realPath, stat } from "../system/files.ts";
import { dirname } from "../system/paths.ts";

/** Holds the old name while a relink is unfinished, since the records that showed it may all have moved by then. */
export function unfinishedFile(to: string): string {
  return `${stateDirectory()}/moves/relink-${hashedName(to)}`;
}

/** It no longer exists, or only as a link to the new name. */
export function isGone(old: string, now: string): boolean {
  return stat(old) === null || realPath(old) === now;
}

/** The names that this folder has had, going by the inodes that sessions recorded in it. A copy has others. */
export function oldNamesOf(here: string): string[] {
  const known = new Map<string, string>();
  for (const { own } of listSessions()) {
    if (own.workspaceIdentity) known.set(own.workspace, own.workspaceIdentity);
    if (own.override?.checkout) known.set(`${own.override.checkout.root}/.git`, own.override.checkout.identity);
  }
  const names = [readText(unfinishedFile(here))];
  for (const [path, identity] of known) {
    for (let top = path; top !== "/"; top = dirname(top)) {
      if (top !== here && stat(here + path.slice(top.length))?.identity === identity) names.push(top);
    }
  }
  // The same folder may be seen at two places, through a mount. And another may have taken the old name.
  const isAnother = (name: string): boolean => isGone(name, here) || stat(name)?.identity !== stat(here)?.identity;
  return [...new Set(names)]
    .filter((name) => name !== null)
    .filter(isAnother)
    .sort();
}
