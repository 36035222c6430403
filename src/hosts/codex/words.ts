// Codex applies its rules to each command of a script only if the whole script is plain words joined by &&, || and ;.
// One backslash, variable or brace turns that off, so everything that the hook adds is written with these.

export const ENTER: readonly string[] = ["cd", "-P", "--"];
export const GIVE_UP: readonly string[] = ["exit", "125"];
export const REPORT_FLAG = "--cdsh-reached";

export function plainCommand(...words: string[]): string {
  return words.map((word) => (/^[\w/.-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`)).join(" ");
}

/** Not `&&`, which would bind only the script's first command, and with `&` not even the shell. */
export function orGiveUp(command: string): string {
  return `${command} || ${plainCommand(...GIVE_UP)}; `;
}

/** The link that Codex called, which is the name that the installed rules know. */
export function ownProgram(): string {
  return process.argv0.startsWith("/") ? process.argv0 : process.execPath;
}
