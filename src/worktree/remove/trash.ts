import { existsSync, renameSync } from "node:fs";
import { dirname } from "node:path";
import type { ListedCheckout } from "../../checkout/listing.ts";
import { uniqueName } from "../../system/atomic.ts";
import { errorCode } from "../../system/errors.ts";
import { namesIn } from "../../system/files.ts";
import { spawnDaemon } from "../../system/spawn.ts";

// A removed worktree is renamed into a trash, and deleted later. A rename is atomic, and is fast whatever the size.

const TRASH_PREFIX = ".cdsh-removed-";
const WAIT_MS = 150;
/** Makes folders writable first, since some tools make theirs read-only. `-xdev` leaves a mount inside alone. */
const DELETE_SCRIPT = 'find "$@" -xdev -type d ! -perm -700 -exec chmod u+rwx {} \\; ; find "$@" -xdev -delete';

/**
 * Takes the worktree's folder and then its entry out of git's sight. If the second fails, the first comes back. Returns
 * where the folder is now.
 */
export function moveToTrash(
  { root, gitDirectory, commonDirectory }: ListedCheckout,
  hasFolder: boolean,
): string | null {
  const folder = hasFolder ? moveAside(root, commonDirectory) : null;
  try {
    moveAside(gitDirectory, commonDirectory);
  } catch (error) {
    if (folder) renameSync(folder, root);
    throw error;
  }
  return folder;
}

/** Deletes the trash, also what an earlier removal left, in a process that outlives this one. */
export async function emptyTrash({ root, commonDirectory }: ListedCheckout): Promise<void> {
  const paths = [commonDirectory, dirname(root)].flatMap((folder) =>
    namesIn(folder).flatMap((name) => (name.startsWith(TRASH_PREFIX) ? `${folder}/${name}` : [])),
  );
  if (paths.length === 0) return;
  spawnDaemon(["/bin/sh", "-c", DELETE_SCRIPT, "sh", ...paths], { env: { PATH: `/usr/bin:/bin:${process.env.PATH}` } });
  // A small worktree is gone by the time the command ends.
  const deadline = performance.now() + WAIT_MS;
  while (paths.some((path) => existsSync(path)) && performance.now() < deadline) await Bun.sleep(5);
}

/** Moves a folder into the repository, where no checkout shows it as new. A folder on another mount is only renamed. */
function moveAside(path: string, commonDirectory: string): string {
  const name = TRASH_PREFIX + uniqueName();
  try {
    renameSync(path, `${commonDirectory}/${name}`);
    return `${commonDirectory}/${name}`;
  } catch (error) {
    if (errorCode(error) !== "EXDEV") throw error;
    renameSync(path, `${dirname(path)}/${name}`);
    return `${dirname(path)}/${name}`;
  }
}
