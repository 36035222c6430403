import { isCommandName } from "../system/arguments.ts";
import type { CliCommand } from "./command.ts";

export type CommandGroups = [heading: string, commands: CliCommand[]][];

/** Replaces the help's flat list of commands with sections, since yargs can group only options. */
export function withGroupedCommands(help: string, groups: CommandGroups): string {
  const usage = ({ command }: CliCommand): string => `cdsh ${String([command].flat()[0]).replace(/ .*/, "")}`;
  const width = Math.max(...groups.flatMap(([, commands]) => commands.map((each) => usage(each).length)));
  const sections = groups.map(([heading, commands]) =>
    [`${heading}:`, ...commands.map((each) => `  ${usage(each).padEnd(width)}  ${each.describe}`)].join("\n"),
  );
  return help.replace(/^Commands:\n.*?\n\n/ms, () => `${sections.join("\n\n")}\n\n`);
}

/** Turns `help undo` into `undo --help`, and `version` into `--version`. */
export function withHelpOptions(args: string[]): string[] {
  const [first, ...rest] = args;
  if (first === "help") return isCommandName(rest[0] ?? "help") ? [...rest, "--help"] : rest;
  return first === "version" ? ["--version"] : args;
}

/** Commands of other tools, and what they may mean here. yargs suggests by spelling, and would pick the wrong one. */
// biome-ignore format: one guess a line
const GUESSES: [words: string[], commands: string[]][] = [
  [["ls", "list"], ["worktree list", "session list"]],
  [["log"], ["history", "changes"]],
  [["diff", "show"], ["worktree diff", "changes ID"]],
  [["land", "merge"], ["worktree land"]],
  [["remove", "rm"], ["worktree remove"]],
  [["add", "new", "switch", "checkout"], ["worktree add"]],
  [["restore", "revert"], ["undo"]],
];

/** The first argument that is not `--session` or its value. */
function commandWord(args: string[]): string {
  const [first = "", second = "", third = ""] = args;
  if (first === "--session") return third;
  return first.startsWith("--session=") ? second : first;
}

/** Advice for a usage error that people often make, or null. */
export function usageHint(args: string[]): string | null {
  const word = commandWord(args);
  const [, commands] = GUESSES.find(([words]) => words.includes(word)) ?? [];
  if (commands)
    return `there is no command ${word}. Did you mean ${commands.map((each) => `\`cdsh ${each}\``).join(" or ")}?`;
  return word === "run" && !args.includes("--") ? "put -- before the agent's name, as in `cdsh run -- AGENT`." : null;
}
