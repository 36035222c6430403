import { type ByteString, toText } from "../system/text.ts";
import type { Command } from "./command-type.ts";
import { parseCommand } from "./parsed-command.ts";
import { parseScript } from "./parser.ts";
import { loneCdTarget, openingCdOf, statementsOf } from "./plain-cd.ts";

// Commands for fish, PowerShell and any other shell whose syntax cdsh does not know.

/**
 * Guesses a command's effects by reading each statement as bash. That is often right, as for `git reset --hard`, so
 * checkpoints and collision checks use the guess. It proves nothing, so an `unknown` effect is always added. Deletions
 * that depend on an unset variable are dropped, since the other syntax may have set it.
 */
export function parseOtherCommand(text: ByteString): Command {
  const command = { ...parseCommand(text), openingCd: openingCdOf(toText(text)) };
  if (loneCdTarget(toText(text)) !== null) return { ...command, effectsFrom: () => [] };
  const statements = statementsOf(text);
  // A shell of an unknown name may well be a Bourne shell, whose loops and here-documents span statements.
  const isBash = command.script && statements.every((each) => withBashWords(each) === each);
  const guess = parseCommand(isBash ? text : (statements.map(asBash).join("\n") as ByteString));
  return {
    ...command,
    effectsFrom: (directory) => [
      ...guess.effectsFrom(directory).filter(({ kind }) => kind !== "delete-unsettled"),
      { kind: "unknown", program: "a script", directory },
    ],
  };
}

/** Makes a statement parse as bash, if need be by replacing all from its first bracket with the unknown `$(:)`. */
function asBash(statement: string): string {
  const plain = withBashWords(statement);
  const shortened = `${plain.replace(/[^\s]*[({].*/s, "")} "$(:)"`;
  return [plain, shortened].find((each) => !each.includes("<<") && parseScript(each as ByteString)) ?? '"$(:)"';
}

function withBashWords(statement: string): string {
  return statement.replace(/^(and|or|not) +/, "").replace(/^(set-location|sl|chdir) +(-(literal)?path +)?/i, "cd ");
}
