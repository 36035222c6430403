import type { SimpleCommand } from "../../script/parser.ts";
import { ECHO_START } from "../../session/relay.ts";
import type { ByteString } from "../../system/text.ts";

/** The words that a host's permission rules let through. */
export interface Wording {
  /** The command, started after going through these directories. There is at least one. */
  entering(stops: string[], command: string): string;
  /** A command that prints where the shell is, for the hook after the call. */
  report(secret: string): string;
  /** The host asks about any path outside its project, so cdsh is called by its name where PATH has it. */
  avoidsPaths?: boolean;
  /** The host's shell reads the login profile, which may reset the PATH that the host inherited. */
  readsProfile?: boolean;
  /** For a command that the host takes apart itself, and that must keep its shape. Null for any other. */
  keepShape?(script: ByteString, commands: SimpleCommand[], start: string): string | null;
}

/** With no backslash, variable or brace, which some hosts' rules cannot see past. */
export function plainCommand(...words: string[]): string {
  return words.map((word) => (/^[\w/.-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`)).join(" ");
}

/** A report that needs no program but the shell. */
export function echoReport(secret: string): string {
  return `echo ${ECHO_START}${secret} "$PWD"`;
}

/** The link that the host called, which is the name that its rules know. */
export function ownProgram(): string {
  return process.argv0.startsWith("/") ? process.argv0 : process.execPath;
}
