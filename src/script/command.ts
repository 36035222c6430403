import { isBourneShell } from "../system/real-shell.ts";
import type { ByteString } from "../system/text.ts";
import type { Command } from "./command-type.ts";
import { type Effect, READ_ONLY_PROGRAMS } from "./effects.ts";

export type { Command };

/** Parsing takes about 200 bytes of memory per byte of text. Linux's longest argument is an eighth of this limit. */
export const COMMAND_LIMIT: number = 1 << 20;

/** Without these characters, a text is one command that opens no file and substitutes no other command. */
const SHELL_SYNTAX = ";&|<>(){}`\n";

const UNPARSED = { leavesJob: false, mentionsFrom: (): string[] => [] };

export interface ReadOptions {
  /** `always` also parses a lone read-only program, such as `ls -l`. */
  parse?: "always" | "if-needed";
  /** By default `CDSH_SHELL` decides. */
  syntax?: "powershell";
}

/** `text` is null when cdsh does not have it, as for a script file. */
export async function readCommand(text: ByteString | null, { parse, syntax }: ReadOptions = {}): Promise<Command> {
  if (text === null || text.length > COMMAND_LIMIT) {
    const effectsFrom = (directory: string): Effect[] => [{ kind: "unknown", program: "a script", directory }];
    return { ...UNPARSED, text: "" as ByteString, script: null, effectsFrom };
  }
  const { CDSH_SHELL } = process.env;
  if (syntax || (CDSH_SHELL && !isBourneShell(CDSH_SHELL))) {
    const dialect = syntax ?? (await import("./plain-cd.ts")).dialectOf(CDSH_SHELL ?? "");
    return (await import("./other-shells.ts")).parseOtherCommand(text, dialect);
  }
  if (parse !== "always" && isLoneReadOnlyProgram(text))
    return { ...UNPARSED, text, script: { commands: [], end: null }, effectsFrom: () => [] };
  const command = (await import("./parsed-command.ts")).parseCommand(text);
  return command.script ? command : (await import("./other-shells.ts")).withGuessedEffects(command, "unknown");
}

/** The words of each simple command, with null for one that the shell expands. Null when the text is not understood. */
export function literalCommands({ text, script }: Command): (string | null)[][] | null {
  if (script === null) return null;
  if (script.tree === undefined) return [text.split(" ")];
  return script.commands.map(({ words }) => words.map(({ literal }) => literal));
}

/**
 * Whether the text is one run of a read-only program. Only such a text skips the parser, whose loading would take a
 * tenth of the call's time. No regular expression is used, since compiling one would be measurable too.
 */
export function isLoneReadOnlyProgram(text: string): boolean {
  for (const character of SHELL_SYNTAX) if (text.includes(character)) return false;
  return READ_ONLY_PROGRAMS.includes(text.split(" ", 1)[0] ?? "");
}
