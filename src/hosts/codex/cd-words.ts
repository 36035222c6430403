import { enteringOnFirstLine } from "../../adapter/rewrite/wording.ts";

// Codex applies its rules to each command of a script only if the whole script is plain words joined by &&, || and ;.
// A single backslash, variable or brace turns that off, so everything that the hook adds is written with these.

/**
 * Both forms bypass a `cd` function of the user's. Two are needed: a plain sh has no `builtin`, and zsh's `command`
 * runs only programs.
 */
export const CD: readonly string[] = ["builtin", "cd", "-P", "--"];
export const CD_IN_SH: readonly string[] = ["command", "cd", "-P", "--"];

export function entering(directories: string[], command: string): string {
  const isSh = /\/(d?a)?sh$/.test(process.env.SHELL ?? "");
  return enteringOnFirstLine(isSh ? CD_IN_SH : CD, directories, command);
}
