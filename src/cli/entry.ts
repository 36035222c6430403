import "../hosts/index.ts";
import type { Argv } from "yargs";
import { version } from "../../package.json";
import { listSessions } from "../session/lifecycle.ts";
import { sessionFile } from "../session/store/locations.ts";
import { SHORT_ID_LENGTH } from "../session/store/record.ts";
import { isCommandName } from "../system/arguments.ts";
import { CdshError, EXIT } from "../system/errors.ts";
import { stat } from "../system/files.ts";
import { exitWith, print } from "../system/stdio.ts";
import { printable } from "../system/text.ts";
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
import { type CommandGroups, usageHint, withGroupedCommands, withHelpOptions } from "./help.ts";
import { refuseFromAnotherRepository } from "./permissions.ts";
import { escapeArguments, forAnyBash, loadYargs } from "./yargs.ts";

const USAGE = `A shell for coding agents, with a working directory that lasts. Worktrees, undo and landing are built on it.

cdsh [--session ID] [--workdir DIR] [--env NAME=VALUE] -c COMMAND
Runs a command in the session's directory, as bash would. --workdir and --env hold for that call.`;

const REPOSITORY_COMMANDS = ["worktree", "changes", "undo", "ps"];

export async function runCli(given: string[]): Promise<never> {
  const args = withHelpOptions(given);
  const helpCommand = isCommandName(args[0] ?? "") && args[0] !== "--help" ? `cdsh ${args[0]} --help` : "cdsh --help";
  const groups = commandGroups(() => parser.showCompletionScript());
  const parser: Argv = (await loadYargs())
    .scriptName("cdsh")
    .usage(USAGE)
    .option("session", {
      type: "string",
      requiresArg: true,
      describe: "The session's id [default: $CDSH_SESSION]",
    })
    .middleware((options) => {
      // `guard` may name a session that does not exist yet, so its id is never expanded as a prefix.
      if (options.session !== undefined && options._[0] !== "guard") options.session = fullSessionId(options.session);
      if (REPOSITORY_COMMANDS.includes(String(options._[0]))) refuseFromAnotherRepository(options.session);
    })
    .command(groups.flatMap(([, commands]) => commands))
    .example("cdsh -c 'cd packages/api'", "Move the session; later commands start there")
    .example("cdsh resolve src/server.ts", "Where a relative path now points")
    .example("cdsh setup", "Wire up the agent hosts that are installed")
    .example("cdsh run -- AGENT", "Start any other agent with cdsh as its shell")
    .demandCommand(1, "name a command")
    .recommendCommands()
    .strict()
    .detectLocale(false)
    .updateStrings({ "Did you mean %s?": "there is no such command. Did you mean %s?" })
    .version(version)
    .alias("help", "h")
    .wrap(100)
    .fail((message, error) => {
      throw error && error.name !== "YError"
        ? error
        : new CdshError(`${usageHint(args) ?? message.replaceAll("\0", "")}\nSee \`${helpCommand}\`.`, EXIT.usage);
    });
  const isCompleting = args[0] === "--get-yargs-completions";
  const offered: string[] = [];
  try {
    await parser.parseAsync(escapeArguments(args), {}, (_error: unknown, _options: unknown, output: string) => {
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
  // yargs's own command would print the script for --help too.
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

/**
 * Expands an id that a list has shown shortened. Lists shorten only the id of a conversation with a title, so a
 * script's new id is never taken for the start of another.
 */
function fullSessionId(given: string): string {
  if (given.length !== SHORT_ID_LENGTH || stat(sessionFile(given, "record")) !== null) return given;
  const ids = listSessions()
    .filter(({ own }) => own.adapter.title && own.id.startsWith(given))
    .map(({ own }) => own.id);
  if (ids.length <= 1) return ids[0] ?? given;
  throw new CdshError(
    `${ids.length} sessions begin with ${printable(given)}.\nGive the whole id, which \`cdsh session list\` shows.`,
    EXIT.usage,
  );
}
