import { isCommandName } from "../system/arguments.ts";
import { type CliCommand, nameOf } from "./command.ts";

export type CommandGroups = [heading: string, commands: CliCommand[]][];

/** Replaces the help's flat list of commands with sections, since yargs can group only options. */
export function withGroupedCommands(help: string, groups: CommandGroups): string {
  const usage = (command: CliCommand): string => `cdsh ${nameOf(command)}`;
  const width = Math.max(...groups.flatMap(([, commands]) => commands.map((each) => usage(each).length)));
  const sections = groups.map(([heading, commands]) =>
    [`${heading}:`, ...commands.map((each) => `  ${usage(each).padEnd(width)}  ${each.describe}`)].join("\n"),
  );
  return help.replace(/^Commands:\n.*?\n\n/ms, () => `${sections.join("\n\n")}\n\n`);
}

/** Turns `help undo` into `undo --help`, and the other ways to ask for help or the version into those options. */
export function withHelpOptions(args: string[]): string[] {
  const [first, ...rest] = args;
  if (first === "help") return isCommandName(rest[0] ?? "help") ? [...rest, "--help"] : rest;
  if (first === "-help") return ["--help"];
  return ["version", "-version", "-v", "-V"].includes(first ?? "") ? ["--version"] : args;
}
