import { findCheckout } from "../checkout/checkout.ts";
import { stateDirectory } from "../session/locations.ts";
import type { SessionRecord } from "../session/record.ts";
import { realPath } from "../system/native-files.ts";
import { homeDirectory, isWithin } from "../system/paths.ts";

const SYSTEM_FOLDER = /^\/(dev|proc|sys|run)(\/|$)/;

const real = (path: string): string => realPath(path) ?? path;

/** The folder whose timeline covers a directory: its checkout, or else the workspace. Null when there is none. */
export function rootOf(directory: string, workspace: string | null): string | null {
  const place = real(directory);
  const root = findCheckout(place)?.root;
  if (root !== undefined && isProject(root)) return root;
  const isTemporary = workspace === real(process.env.TMPDIR || "/tmp");
  return workspace !== null && isWithin(place, workspace) && isProject(workspace) && !isTemporary ? workspace : null;
}

/** A session that has moved to a plain folder works there as in a workspace. */
export function rootAround(directory: string, { workspace, override }: SessionRecord): string | null {
  const own = override?.directory;
  const isScratch =
    own === undefined ||
    [process.env.TMPDIR || "/tmp", "/tmp"].some((top) => isWithin(own, real(top)) && !isWithin(workspace, real(top)));
  return rootOf(directory, workspace) ?? (isScratch || SYSTEM_FOLDER.test(own) ? null : rootOf(directory, own));
}

function isProject(folder: string): boolean {
  return (
    !isWithin(real(homeDirectory()), folder) &&
    !isWithin(real("/tmp"), folder) &&
    !isWithin(folder, real(stateDirectory()))
  );
}
