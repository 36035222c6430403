import { type ByteString, toText } from "../system/text.ts";
import { asBash } from "./as-bash.ts";
import type { Command } from "./command-type.ts";
import type { Effect } from "./effects.ts";
import { parseCommand } from "./parsed-command.ts";
import { type Dialect, loneCdTarget, openingCdOf } from "./plain-cd.ts";
import { tokensOf } from "./tokens.ts";

// Commands that are not bash: those for fish, PowerShell or another shell, and those with zsh's own syntax.

/** Variables that PowerShell or fish sets by itself. */
const SET_BY_SHELL = /^(_.*|ps.*|args|argv|input|matches|profile|fish_.*|hostname|status)$/i;

export function parseOtherCommand(text: ByteString, dialect: Dialect = "unknown"): Command {
  const command = { ...parseCommand(text), openingCd: openingCdOf(toText(text)) };
  if (loneCdTarget(toText(text)) !== null) return { ...command, effectsFrom: () => [] };
  return withGuessedEffects(command, dialect);
}

/**
 * Guesses a command's effects from a rewriting as bash. That is often right, as for `git reset --hard`, so checkpoints,
 * refusals and collision checks use the guess. It proves nothing, so an `unknown` effect is always added.
 */
export function withGuessedEffects(command: Command, dialect: Dialect): Command {
  const guess = parseCommand(asBash(command.text, dialect) as ByteString);
  // A variable that looks unset may have been set by syntax that the rewriting has dropped.
  const names = namesMaybeSet(command.text, dialect);
  const mayBeSet = (variable: string | null): boolean =>
    variable === null || names.has(variable.toLowerCase()) || (dialect !== "unknown" && SET_BY_SHELL.test(variable));
  const withoutUnsetPath = (effect: Effect): Effect =>
    effect.kind === "delete-unsettled" && mayBeSet(effect.variable) ? { ...effect, ifUnset: null } : effect;
  return {
    ...command,
    effectsFrom: (directory) => [
      ...guess.effectsFrom(directory).map(withoutUnsetPath),
      { kind: "unknown", program: "a script", directory },
    ],
    mentionsFrom: (directory) => [...new Set([command, guess].flatMap((each) => each.mentionsFrom(directory)))],
  };
}

/** In lower case, each word that could be the name in an assignment, a loop or a list of parameters. */
function namesMaybeSet(text: string, dialect: Dialect): Set<string> {
  const withDollar = dialect === "powershell" ? text.matchAll(/\$(?:\w+:)?(\w+)(?=\s*[=,)]|\s+in\b)/gi) : [];
  const names = [...tokensOf(text), ...Array.from(withDollar, ([, name = ""]) => name)];
  return new Set(names.map((name) => name.toLowerCase()));
}
