import { type ByteString, toText } from "../system/text.ts";
import type { Command } from "./command-type.ts";
import { parseCommand } from "./parsed-command.ts";
import { parseScript } from "./parser.ts";
import { loneCdTarget, openingCdOf, statementsOf } from "./plain-cd.ts";

// Commands for fish, PowerShell and any other shell whose syntax cdsh does not know.

/**
 * What bash would make of each statement is often right, as for `git reset --hard`, and so adds to the checkpoint and
 * counts for collisions. Nothing is proven by it, and another syntax may have set any variable.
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

/** Of a statement that is not bash, the words before its first bracket remain, and a word that is not known. */
function asBash(statement: string): string {
  const plain = withBashWords(statement);
  const shortened = `${plain.replace(/[^\s]*[({].*/s, "")} "$(:)"`;
  return [plain, shortened].find((each) => !each.includes("<<") && parseScript(each as ByteString)) ?? '"$(:)"';
}

function withBashWords(statement: string): string {
  return statement.replace(/^(and|or|not) +/, "").replace(/^(set-location|sl|chdir) +(-(literal)?path +)?/i, "cd ");
}
