import type { Proof } from "./proof.ts";
import type { ShellState } from "./shell-state.ts";
import type { Argument } from "./words.ts";

// The shell's builtins that write no file. Some of them limit how much of a script's effects can be proven (proof.ts).

const READ_INTO_VARIABLES = ["getopts", "mapfile", "read", "readarray"];
const WITHOUT_EFFECT = ["break", "continue", "return", "ulimit", "umask"];
/** Builtins that change what later words mean. */
const REDEFINE = ["alias", "hash", "setopt", "unalias"];
/** `set` with these can only end the script early, or make it print more. */
const PLAIN_OPTION = /^([-+][eEuxv]*o?|errexit|nounset|pipefail|xtrace)$/;

/** Simulates a builtin that only changes the shell's state, and says what can still be proven. Null for any other. */
export function runBuiltin(name: string, args: Argument[], shell: ShellState): Proof | null {
  if (REDEFINE.includes(name)) return "none";
  if (WITHOUT_EFFECT.includes(name)) return "exact";
  if (READ_INTO_VARIABLES.includes(name)) {
    for (const variable of args) shell.set(variable ?? "", null);
    return name === "read" ? "exact" : "none";
  }
  switch (name) {
    case "exit":
      shell.hasExited = true;
      return "exact";
    case "shift":
      shell.parameters = [null];
      return "exact";
    case "unset":
      for (const variable of args) {
        const [array, subscript] = variable?.split("[") ?? [];
        if (subscript === undefined) shell.remove(variable ?? "");
        else shell.set(array ?? "", null);
      }
      return "exact";
    case "set":
      shell.parameters = [null];
      // From here on the shell stops at an unset variable.
      if (args.some((word) => /^-\w*u|^nounset$/.test(word ?? ""))) shell.unset.means = "unknown";
      return args.every((word) => PLAIN_OPTION.test(word ?? "")) ? "exact" : "none";
    case "shopt":
      shell.matchesDotFiles ||= args.includes("dotglob");
      return "none";
    default:
      return null;
  }
}
