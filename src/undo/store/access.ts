import { accessSync, constants, readdirSync } from "node:fs";
import { withStateErrors } from "../../session/store/errors.ts";
import { isMissing } from "../../system/errors.ts";
import { inStore, timelineFile } from "./layout.ts";

// Finds the parts of the store that permissions or a mount have put out of reach, as a command run with sudo can.

const { R_OK, W_OK, X_OK } = constants;

/** Throws unless a folder of the store, and all below it, can be read and changed. */
export function requireAccess(folder: string): void {
  // Stored contents and git's objects are never written again.
  const isImmutable = [inStore("contents"), inStore("objects")].some((each) => folder.startsWith(each));
  unlessMissing(() => {
    accessSync(folder, R_OK | W_OK | X_OK);
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = `${folder}/${entry.name}`;
      if (entry.isDirectory()) requireAccess(path);
      else if (entry.isFile() && !isImmutable) unlessMissing(() => accessSync(path, R_OK | W_OK));
    }
  });
}

/** Throws if a timeline exists and cannot be read. Readers would skip it silently, as if it had no changes. */
export function requireReadable(root: string): void {
  for (const name of ["about", "log"] as const) unlessMissing(() => accessSync(timelineFile(root, name), R_OK));
}

function unlessMissing(check: () => void): void {
  withStateErrors(() => {
    try {
      check();
    } catch (error) {
      if (!isMissing(error)) throw error;
    }
  });
}
