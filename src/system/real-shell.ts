import { CdshError, EXIT } from "./errors.ts";
import { factsOf, isExecutable, realPath } from "./files.ts";
import { printable } from "./text.ts";

/** No shell is this large, and every build of cdsh is. */
const SUSPECT_SIZE = 20 << 20;

/** `CDSH_SHELL`, else the shell that the link names, else bash; never cdsh. */
export function findRealShell(linkName: string | null): { name: string; path: string } {
  const chosen = process.env.CDSH_SHELL;
  const namesCdsh = chosen === "cdsh" || (chosen?.includes("/") && isCdsh(chosen, factsOf(chosen)?.size ?? 0));
  const name = chosen && !namesCdsh ? chosen : (linkName ?? "bash");
  if (name.includes("/")) {
    if (isShell(name)) return { name, path: name.startsWith("/") ? name : (realPath(name) ?? name) };
  } else {
    for (const folder of `${process.env.PATH}:/bin:/usr/bin`.split(":")) {
      // Only absolute entries: a `bash` in the visited folder must not run.
      if (folder.startsWith("/") && isShell(`${folder}/${name}`)) return { name, path: `${folder}/${name}` };
    }
  }
  throw new CdshError(
    `cannot find the real shell, ${printable(name)}.\nInstall it, or set CDSH_SHELL to a shell's path.`,
    EXIT.refused,
  );
}

function isShell(path: string): boolean {
  const facts = isExecutable(path) ? factsOf(path) : null;
  return facts?.kind === "file" && !isCdsh(path, facts.size);
}

/** Links to and copies of any version count, or two of them on PATH would call each other for ever. */
function isCdsh(path: string, size: number): boolean {
  if (size < SUSPECT_SIZE) return false;
  return size === factsOf(process.execPath)?.size || /\/cdsh[^/]*$/.test(realPath(path) ?? "");
}
