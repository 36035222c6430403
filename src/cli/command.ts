import { isatty } from "node:tty";
import type { ArgumentsCamelCase, Argv, CommandModule } from "yargs";
import { HOSTS } from "../hosts/index.ts";
import { requireIdentity } from "../session/identity.ts";
import { openSession, peekSession } from "../session/session.ts";
import type { Session } from "../session/types.ts";
import { print } from "../system/stdio.ts";
import { printable } from "../system/text.ts";

// What the files in commands/ share: how a command is defined, common options, and printing.

export interface GlobalOptions {
  session: string | undefined;
}

export type CliCommand = CommandModule<GlobalOptions, GlobalOptions> & { subcommands?: CliCommand[] };

export function nameOf({ command }: CliCommand): string {
  return String([command].flat()[0]).replace(/ .*/, "");
}

/** Infers the handler's argument type from the builder. */
export function defineCommand<Options>(command: {
  command: string | string[];
  describe: string | false;
  builder?: (parser: Argv<GlobalOptions>) => Argv<Options>;
  handler: (options: ArgumentsCamelCase<Options & GlobalOptions>) => void | Promise<void>;
}): CliCommand {
  return command as unknown as CliCommand;
}

/** A command that only holds subcommands. */
export function defineGroup(command: string, describe: string, subcommands: CliCommand[]): CliCommand {
  const group = defineCommand({
    command,
    describe,
    builder: (parser) => parser.command(subcommands).demandCommand(1),
    handler: () => {},
  });
  return { ...group, subcommands };
}

export const JSON_OPTION = { type: "boolean", describe: "Print JSON" } as const;
export const HOST_OPTION = { type: "string", requiresArg: true, choices: HOSTS.map(({ name }) => name) } as const;
export const CONSENT_OPTIONS = {
  yes: { type: "boolean", alias: "y", describe: "Do not ask" },
  "dry-run": { type: "boolean", describe: "Show the plan, and change nothing" },
} as const;

export function currentSession({ session }: GlobalOptions): Session {
  return openSession(requireIdentity(session));
}

/** As `currentSession`, but records nothing. For read-only commands. */
export function peekedSession({ session }: GlobalOptions): Session {
  return peekSession(requireIdentity(session));
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

/** The words after `--`. */
export function trailingWords(options: object): string[] {
  return (options as { "--"?: string[] })["--"] ?? [];
}

/** Prints a path exactly for a program, and with control characters escaped on a terminal. */
export function printPath(path: string): void {
  print(isatty(1) ? printable(path) : path);
}
