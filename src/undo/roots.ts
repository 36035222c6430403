import { findCheckout } from "../checkout/checkout.ts";
import { stateDirectory } from "../session/store/locations.ts";
import type { SessionRecord } from "../session/store/record.ts";
import { realPathOrGiven } from "../system/native-files.ts";
import { homeDirectory, isWithin, temporaryFolders } from "../system/paths.ts";

// Which timeline covers a directory. A timeline is the history of one checkout, and its root is that checkout's folder.

const SYSTEM_FOLDER = /^\/(dev|proc|sys|run)(\/|$)/;

/** The folder whose timeline covers a directory: its checkout, or else the workspace. Null when there is none. */
export function rootOf(directory: string, workspace: string | null): string | null {
  const realPath = realPathOrGiven(directory);
  const root = findCheckout(realPath)?.root;
  if (root !== undefined && isProject(root)) return root;
  const isTemporary = workspace === realPathOrGiven(process.env.TMPDIR || "/tmp");
  return workspace !== null && isWithin(realPath, workspace) && isProject(workspace) && !isTemporary ? workspace : null;
}

/** Like `rootOf`, but a folder outside any checkout that the session has moved to counts as a workspace too. */
export function rootForSession(directory: string, { workspace, override }: SessionRecord): string | null {
  const root = rootOf(directory, workspace);
  if (root !== null || !override) return root;
  const movedTo = override.directory;
  // Temporary files need no copy, unless the user works among them.
  const isTemporary = temporaryFolders().some((top) => isWithin(movedTo, top) && !isWithin(workspace, top));
  return isTemporary || SYSTEM_FOLDER.test(movedTo) ? null : rootOf(directory, movedTo);
}

/** Whether a folder may have a timeline: it holds neither the home folder nor /tmp, and lies outside cdsh's state. */
function isProject(folder: string): boolean {
  return (
    !isWithin(realPathOrGiven(homeDirectory()), folder) &&
    !isWithin(realPathOrGiven("/tmp"), folder) &&
    !isWithin(folder, realPathOrGiven(stateDirectory()))
  );
}
