import { plainCommand } from "../../adapter/rewrite/wording.ts";
import { readText } from "../../system/files.ts";
import { codexHome } from "./rollouts.ts";

// Codex applies its rules to each command of a script only if the whole script is plain words joined by &&, || and ;.
// One backslash, variable or brace turns that off, so everything that the hook adds is written with these.

/** Both pass over a `cd` function of the user's. A plain sh has no `builtin`, and zsh's `command` runs only programs. */
export const ENTER: readonly string[] = ["builtin", "cd", "-P", "--"];
export const ENTER_IN_SH: readonly string[] = ["command", "cd", "-P", "--"];
export const GIVE_UP: readonly string[] = ["exit", "125"];
export const REPORT_FLAG = "--cdsh-reached";

export function rulesFile(): string {
  return `${codexHome()}/rules/cdsh.rules`;
}

/**
 * A line that goes through these directories, so that the agent's command stands on its own in a prompt. Not `&&`,
 * which would bind only the script's first command, and with `&` not even the shell.
 */
export function entering(stops: string[], command: string): string {
  const isSh = /\/(d?a)?sh$/.test(process.env.SHELL ?? "");
  // Rules from an earlier `init` allow only the bare form, and any other would cost a prompt for each command.
  const enter = readText(rulesFile())?.includes('["cd",') ? ENTER.slice(1) : isSh ? ENTER_IN_SH : ENTER;
  return `${stops.map((stop) => `${plainCommand(...enter, stop)} || ${plainCommand(...GIVE_UP)}`).join("; ")}\n${command}`;
}
