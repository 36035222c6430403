import { isCommandName } from "../system/arguments.ts";
import type { Command } from "./command.ts";

export type CommandGroups = [heading: string, commands: Command[]][];

/** yargs can group options, but lists all commands in one run. */
export function withGroupedCommands(help: string, groups: CommandGroups): string {
  const usage = ({ command }: Command): string => `cdsh ${String([command].flat()[0]).replace(/ .*/, "")}`;
  const width = Math.max(...groups.flatMap(([, commands]) => commands.map((each) => usage(each).length)));
  const sections = groups.map(([heading, commands]) =>
    [`${heading}:`, ...commands.map((each) => `  ${usage(each).padEnd(width)}  ${each.describe}`)].join("\n"),
  );
  return help.replace(/^Commands:\n.*?\n\n/ms, () => `${sections.join("\n\n")}\n\n`);
}

/** `help undo` and `version`, as the options that they stand for. */
export function withHelpOptions(args: string[]): string[] {
  const [first, ...rest] = args;
  if (first === "help") return isCommandName(rest[0] ?? "help") ? [...rest, "--help"] : rest;
  return first === "version" ? ["--version"] : args;
}

const ON_A_WORKTREE = ["land", "diff", "remove", "add", "list"];

/** The way out of a usage error that people often make, or null. */
export function usageHint([first = "", ...rest]: string[], message: string): string | null {
  if (ON_A_WORKTREE.includes(first)) return `there is no command ${first}. Did you mean \`cdsh worktree ${first}\`?`;
  if (first === "run" && !rest.includes("--") && message.startsWith("Unknown"))
    return "put -- before the agent's name, as in `cdsh run -- AGENT`.";
  return null;
}
