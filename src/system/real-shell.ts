import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { attempt, CdshError, EXIT } from "./errors.ts";
import { isExecutable, stat } from "./files.ts";
import { isLinux } from "./libc.ts";
import { realPath, realPathOrGiven } from "./native-files.ts";
import { printable } from "./text.ts";

// Finds the shell that really runs a command, after cdsh has changed directory.

/** No shell is this large, and every build of cdsh is. */
const MIN_CDSH_SIZE = 20 << 20;
const BASH_MARK = "@(#)Bash";

/** Finds `CDSH_SHELL`, else `linkName` (as when cdsh runs through a link named `zsh`), else bash. Never cdsh. */
export function findRealShell(
  linkName: string | null,
  chosen: string | undefined = process.env.CDSH_SHELL,
): { name: string; path: string } {
  const namesCdsh = chosen === "cdsh" || (chosen?.includes("/") && isCdsh(chosen, stat(chosen)?.size ?? 0));
  const name = chosen && !namesCdsh ? chosen : (linkName ?? "bash");
  if (name.includes("/")) {
    if (isShell(name)) return { name, path: name.startsWith("/") ? name : realPathOrGiven(name) };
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

/** Whether a shell of this name or path takes the code that cdsh adds. fish and PowerShell do not. */
export function isBourneShell(shell: string): boolean {
  const isBourne = (path: string): boolean => /^(r?bash|zsh|sh|dash|ash|busybox|cdsh)(?![a-z])/.test(basename(path));
  return isBourne(shell) || (shell.includes("/") && isBourne(realPath(shell) ?? ""));
}

function isShell(path: string): boolean {
  const stats = isExecutable(path) ? stat(path) : null;
  return stats?.isFile() === true && !isCdsh(path, stats.size);
}

/** Whether a file is any version of cdsh, linked or copied. Two of them on PATH would call each other for ever. */
function isCdsh(path: string, size: number): boolean {
  if (size < MIN_CDSH_SIZE) return false;
  return size === stat(process.execPath)?.size || /\/cdsh[^/]*$/.test(realPath(path) ?? "");
}

/** Whether the shell takes OLDPWD from the environment. zsh does not, nor does bash before 4.4, which macOS has. */
export function inheritsOldPwd(path: string): boolean {
  if (basename(path).startsWith("zsh")) return false;
  const [, major, minor] = /^ version (\d+)\.(\d+)/.exec(bashVersionText(path)) ?? [];
  return major === undefined ? isLinux : Number(major) * 100 + Number(minor) >= 404;
}

/** What follows bash's mark for `what(1)` in the program. Reading it is quicker than asking the shell. */
function bashVersionText(path: string): string {
  const program = attempt(() => readFileSync(path));
  if (program === null) return "";
  const at = program.indexOf(BASH_MARK);
  return at < 0 ? "" : program.toString("latin1", at + BASH_MARK.length, at + 40);
}
