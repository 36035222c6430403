import type { SimpleCommand } from "../../script/parser.ts";
import { ECHO_START } from "../../session/move/relay.ts";
import type { ByteString } from "../../system/text.ts";

/** How a hook writes what it adds to a command, in words that the host's permission rules let through. */
export interface Wording {
  /** Puts a `cd` to each of these directories in front of the command. The list is never empty. */
  entering(directories: string[], command: string): string;
  /** A command that prints where the shell is, for the hook after the call. */
  report(secret: string): string;
  /** The host asks about any path outside its project, so cdsh is called by its name where PATH has it. */
  avoidsPaths: boolean;
  /** The host's shell reads the login profile, which may reset the PATH that the host inherited. */
  readsProfile: boolean;
  /** Makes a command that the host parses itself run in `start`, keeping its shape. Null for any other command. */
  placeAsIs?(script: ByteString, commands: SimpleCommand[], start: string): string | null;
}

/** A command with no backslash, variable or brace, which some hosts' rules cannot see past. */
export function plainCommand(...words: string[]): string {
  return words.map((word) => (/^[\w/.-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`)).join(" ");
}

/** What runs when a `cd` that cdsh has added fails. */
export const EXIT_ON_FAILURE: readonly string[] = ["exit", "125"];

/**
 * Puts a line above the command that runs `cd` for each directory. The two are not joined with `&&`, which would cover
 * only the script's first command, and would run in a subshell if that ended in `&`.
 */
export function enteringOnFirstLine(cd: readonly string[], directories: string[], command: string): string {
  const steps = directories.map((each) => `${plainCommand(...cd, each)} || ${plainCommand(...EXIT_ON_FAILURE)}`);
  return `${steps.join("; ")}\n${command}`;
}

/** A report that needs no program but the shell. */
export function echoReport(secret: string): string {
  return `echo ${ECHO_START}${secret} "$PWD"`;
}

/** The path of cdsh: the link that the host called, if absolute, since the host's permission rules know that name. */
export function ownProgram(): string {
  return process.argv0.startsWith("/") ? process.argv0 : process.execPath;
}
