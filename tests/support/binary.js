import { chmodSync, copyFileSync, existsSync, linkSync, mkdtempSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";

export const BUILT = resolve(import.meta.dir, "../../dist/cdsh");

/**
 * Where cdsh lies changes what it does: hosts' sandboxes hide /tmp, and it says so. The tests therefore run it from a
 * place of their own, wherever the clone is. Returns the folder to remove afterwards, if it made one.
 */
export function installBinary() {
  if (process.env.CDSH_TEST_BINARY || !existsSync(BUILT)) return null;
  const folder = realpathSync(mkdtempSync("/var/tmp/cdsh-binary-"));
  chmodSync(folder, 0o755);
  const binary = join(folder, "cdsh");
  try {
    linkSync(BUILT, binary);
  } catch {
    // The clone is on another file system.
    copyFileSync(BUILT, binary);
  }
  process.env.CDSH_TEST_BINARY = binary;
  return folder;
}
