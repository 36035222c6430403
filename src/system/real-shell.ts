import { basename } from "node:path";
import { CdshError, EXIT } from "./errors.ts";
import { factsOf, realPath } from "./files.ts";
import { findProgram } from "./search-path.ts";
import { printable } from "./text.ts";

/** No shell is this large, and every build of cdsh is. */
const SUSPECT_SIZE = 20 << 20;

/** `CDSH_SHELL`, else the shell that the link names, else bash; never cdsh. */
export function findRealShell(linkName: string | null): { name: string; path: string } {
  const chosen = process.env.CDSH_SHELL;
  // Only absolute entries: a `bash` in the visited folder must not run.
  const folders = (process.env.PATH ?? "").split(":").filter((folder) => folder.startsWith("/"));
  const path = [...folders, "/bin", "/usr/bin"].join(":");
  const namesCdsh =
    chosen !== undefined && isCdsh(chosen.includes("/") ? chosen : chosen === "cdsh" ? process.execPath : "");
  const name = chosen && !namesCdsh ? chosen : (linkName ?? "bash");
  const found = findProgram(name, path, (candidate) => !isCdsh(candidate));
  if (found) return { name, path: found.startsWith("/") ? found : (realPath(found) ?? found) };
  throw new CdshError(
    `cannot find the real shell, ${printable(name)}.\nInstall it, or set CDSH_SHELL to a shell's path.`,
    EXIT.refused,
  );
}

/** Links to and copies of any version count, or two of them on PATH would call each other for ever. */
function isCdsh(path: string): boolean {
  const size = factsOf(path)?.size ?? 0;
  if (size < SUSPECT_SIZE) return false;
  return size === factsOf(process.execPath)?.size || basename(realPath(path) ?? "").startsWith("cdsh");
}
