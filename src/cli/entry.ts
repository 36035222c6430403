import "../hosts/index.ts";
import type { Argv } from "yargs";
import { version } from "../../package.json";
import { fullSessionId } from "../session/short-ids.ts";
import { exitWith, print } from "../system/stdio.ts";
import { defineCommand } from "./command.ts";
import { cd } from "./commands/cd.ts";
import { changes } from "./commands/changes.ts";
import { context } from "./commands/context.ts";
import { doctor } from "./commands/doctor.ts";
import { hook, mcp } from "./commands/entry-points.ts";
import { exec } from "./commands/exec.ts";
import { guard } from "./commands/guard.ts";
import { history } from "./commands/history.ts";
import { init } from "./commands/init.ts";
import { ps } from "./commands/ps.ts";
import { pwd } from "./commands/pwd.ts";
import { relink } from "./commands/relink.ts";
import { relocate } from "./commands/relocate.ts";
import { resolve } from "./commands/resolve.ts";
import { run } from "./commands/run.ts";
import { session } from "./commands/session.ts";
import { setup } from "./commands/setup.ts";
import { status } from "./commands/status.ts";
import { turn } from "./commands/turn.ts";
import { ui } from "./commands/ui.ts";
import { undo } from "./commands/undo.ts";
import { worktree } from "./commands/worktree.ts";
import { completions } from "./completion.ts";
import { type CommandGroups, withGroupedCommands, withHelpOptions } from "./help.ts";
import { refuseFromAnotherRepository } from "./permissions.ts";
import { commandWords, usageError } from "./usage-errors.ts";
import { escapeArguments, forAnyBash, loadYargs, withPlainOperands } from "./yargs.ts";

const USAGE = `A shell for coding agents, with a working directory that lasts. Worktrees, undo and landing are built on it.

cdsh [--session ID] [--workdir DIR] [--env NAME=VALUE] -c COMMAND
Runs a command in the session's directory, as bash would. --workdir and --env hold for that call.`;

const REPOSITORY_COMMANDS = ["worktree", "changes", "undo", "ps"];
/** The commands for which the words after `--` are a program or paths. For the others, `--` only ends the options. */
const WITH_TRAILING_WORDS = ["run", "exec", "changes", "undo"];

export async function runCli(given: string[]): Promise<never> {
  const args = withHelpOptions(given);
  const groups = commandGroups(() => parser.showCompletionScript());
  const commands = groups.flatMap(([, ofGroup]) => ofGroup);
  const parser: Argv = (await loadYargs())
    .scriptName("cdsh")
    .usage(USAGE)
    .option("session", {
      type: "string",
      requiresArg: true,
      describe: "The session's id [default: $CDSH_SESSION]",
    })
    .middleware((options) => {
      // `guard set` makes a session that does not exist yet, so it takes only whole ids.
      if (options.session !== undefined && options._.join(" ") !== "guard set")
        options.session = fullSessionId(options.session);
      if (REPOSITORY_COMMANDS.includes(String(options._[0]))) refuseFromAnotherRepository(options.session);
    })
    .command(commands)
    .example("cdsh -c 'cd packages/api'", "Move the session; later commands start there")
    .example("cdsh resolve src/server.ts", "Where a relative path now points")
    .example("cdsh setup", "Wire up the agent hosts that are installed")
    .example("cdsh run -- AGENT", "Start any other agent with cdsh as its shell")
    .demandCommand(1)
    .strict()
    .detectLocale(false)
    .version(version)
    .alias("help", "h")
    .wrap(100)
    .fail((message, error) => {
      // yargs names its own errors YError. Any other comes from a command's handler or a middleware.
      if (error && error.name !== "YError") throw error;
      throw usageError(args, commands, message.replaceAll("\0", ""));
    });
  const isCompleting = args[0] === "--get-yargs-completions";
  const takesTrailingWords = isCompleting || WITH_TRAILING_WORDS.includes(commandWords(args)[0] ?? "");
  const escaped = takesTrailingWords ? escapeArguments(args) : withPlainOperands(args);
  const offered: string[] = [];
  try {
    await parser.parseAsync(escaped, {}, (_error: unknown, _options: unknown, output: string) => {
      if (isCompleting) offered.push(...output.split("\n").filter(Boolean));
      else if (output) print(finishOutput(args, output, groups));
    });
    if (isCompleting) completions(args.slice(1), [...new Set(offered)]).forEach(print);
  } catch (error) {
    exitWith(error);
  }
  process.exit();
}

function finishOutput(args: string[], output: string, groups: CommandGroups): string {
  const isMainHelp = output.startsWith(USAGE.slice(0, 20));
  if (isMainHelp) return withGroupedCommands(output, groups);
  return args[0] === "completion" ? forAnyBash(output) : output;
}

/** The commands under their headings, in the order of `--help`. */
function commandGroups(printScript: () => void): CommandGroups {
  // yargs's built-in `completion` command would print the script even for `completion --help`.
  const completion = defineCommand({
    command: "completion",
    describe: "Print a completion script for bash or zsh",
    builder: (parser) => parser.example('eval "$(cdsh completion)"', "In ~/.bashrc or ~/.zshrc"),
    handler: () => void printScript(),
  });
  return [
    ["Get started", [setup, run, doctor, completion]],
    ["The working directory", [cd, pwd, status, history, ui, relocate, relink]],
    ["Worktrees and undo", [worktree, changes, undo, ps]],
    ["For orchestrators", [session, guard, exec, resolve, context, turn]],
    ["For hosts", [init, hook, mcp]],
  ];
}
