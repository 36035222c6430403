import { plainCommand } from "../../adapter/rewrite/wording.ts";

// Codex applies its rules to each command of a script only if the whole script is plain words joined by &&, || and ;.
// One backslash, variable or brace turns that off, so everything that the hook adds is written with these.

/** Both pass over a `cd` function of the user's. A plain sh has no `builtin`, and zsh's `command` runs only programs. */
export const ENTER: readonly string[] = ["builtin", "cd", "-P", "--"];
export const ENTER_IN_SH: readonly string[] = ["command", "cd", "-P", "--"];
export const GIVE_UP: readonly string[] = ["exit", "125"];

/**
 * Puts a line that enters each directory above the command. It does not join them with `&&`, which would cover only
 * the script's first command, and would run in a subshell if that ended in `&`.
 */
export function entering(stops: string[], command: string): string {
  const isSh = /\/(d?a)?sh$/.test(process.env.SHELL ?? "");
  const enter = isSh ? ENTER_IN_SH : ENTER;
  return `${stops.map((stop) => `${plainCommand(...enter, stop)} || ${plainCommand(...GIVE_UP)}`).join("; ")}\n${command}`;
}
