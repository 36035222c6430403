import { type ByteString, toText } from "../system/text.ts";
import { asBash } from "./as-bash.ts";
import type { Command } from "./command-type.ts";
import type { Effect } from "./effects.ts";
import { parseCommand } from "./parsed-command.ts";
import { type Dialect, loneCdTarget, openingCdOf } from "./plain-cd.ts";
import { tokensOf } from "./tokens.ts";

// Commands that are not bash: those for fish, PowerShell or another shell, and those with zsh's own syntax.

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
  const tokens = new Set(tokensOf(command.text));
  const mayBeSet = (variable: string | null): boolean => dialect !== "unknown" || tokens.has(variable ?? "");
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
