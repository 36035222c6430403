import { findCheckout } from "../checkout/checkout.ts";
import { stateDirectory } from "../session/locations.ts";
import { realPath } from "../system/files.ts";
import { homeDirectory, isWithin } from "../system/paths.ts";

const real = (path: string): string => realPath(path) ?? path;

/** The folder whose timeline covers a directory: its checkout, or else the workspace. Null when there is none. */
export function rootOf(directory: string, workspace: string | null): string | null {
  const place = real(directory);
  const root = findCheckout(place)?.root;
  if (root !== undefined && isProject(root)) return root;
  const isTemporary = workspace === real(process.env.TMPDIR || "/tmp");
  return workspace !== null && isWithin(place, workspace) && isProject(workspace) && !isTemporary ? workspace : null;
}

function isProject(folder: string): boolean {
  return (
    !isWithin(real(homeDirectory()), folder) &&
    !isWithin(real("/tmp"), folder) &&
    !isWithin(folder, real(stateDirectory()))
  );
}
