import { findCheckout } from "../checkout/checkout.ts";
import { stateDirectory } from "../session/locations.ts";
import type { SessionRecord } from "../session/record.ts";
import { realPathOrGiven } from "../system/native-files.ts";
import { homeDirectory, isWithin, temporaryFolders } from "../system/paths.ts";

// Which timeline covers a directory. A timeline is the history of one checkout, and its root is that checkout's folder.

const SYSTEM_FOLDER = /^\/(dev|proc|sys|run)(\/|$)/;

/** The folder whose timeline covers a directory: its checkout, or else the workspace. Null when there is none. */
export function rootOf(directory: string, workspace: string | null): string | null {
  const place = realPathOrGiven(directory);
  const root = findCheckout(place)?.root;
  if (root !== undefined && isProject(root)) return root;
  const isTemporary = workspace === realPathOrGiven(process.env.TMPDIR || "/tmp");
  return workspace !== null && isWithin(place, workspace) && isProject(workspace) && !isTemporary ? workspace : null;
}

/** A session that has moved to a plain folder works there as in a workspace. */
export function rootAround(directory: string, { workspace, override }: SessionRecord): string | null {
  const own = override?.directory;
  const isScratch =
    own === undefined || temporaryFolders().some((top) => isWithin(own, top) && !isWithin(workspace, top));
  return rootOf(directory, workspace) ?? (isScratch || SYSTEM_FOLDER.test(own) ? null : rootOf(directory, own));
}

function isProject(folder: string): boolean {
  return (
    !isWithin(realPathOrGiven(homeDirectory()), folder) &&
    !isWithin(realPathOrGiven("/tmp"), folder) &&
    !isWithin(folder, realPathOrGiven(stateDirectory()))
  );
}
