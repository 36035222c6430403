import "../hosts/index.ts";
import type { Argv } from "yargs";
import { version } from "../../package.json";
import { isCommandName } from "../system/arguments.ts";
import { CdshError, EXIT } from "../system/errors.ts";
import { exitWith, print } from "../system/stdio.ts";
import { type Command, refuseFromAnotherRepository } from "./command.ts";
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
import { forAnyBash, loadYargs, shielded } from "./yargs.ts";

const USAGE = `A shell for coding agents that remembers where each session is.

cdsh [--session ID] [--workdir DIR] [--env NAME=VALUE] -c COMMAND
Runs a command in the session's directory, as bash would. --workdir and --env hold for that call.`;

const ON_A_REPOSITORY = ["worktree", "changes", "undo", "ps"];

export async function runCli(args: string[]): Promise<never> {
  const help = isCommandName(args[0] ?? "") && args[0] !== "--help" ? `cdsh ${args[0]} --help` : "cdsh --help";
  const parser: Argv = (await loadYargs())
    .scriptName("cdsh")
    .usage(USAGE)
    .option("session", {
      type: "string",
      requiresArg: true,
      describe: "The session's id [default: $CDSH_SESSION]",
    })
    .middleware(({ _: [name], session }) => {
      if (ON_A_REPOSITORY.includes(String(name))) refuseFromAnotherRepository(session);
    })
    .command(COMMANDS)
    // yargs's own command would print the script for --help too.
    .command(
      "completion",
      "Print a completion script for bash or zsh",
      (inner) => inner.example('eval "$(cdsh completion)"', "In ~/.bashrc or ~/.zshrc"),
      (): void => void parser.showCompletionScript(),
    )
    .example("cdsh -c 'cd packages/api'", "Move the session; later commands start there")
    .example("cdsh resolve src/server.ts", "Where a relative path now points")
    .example("cdsh setup", "Wire up the agent hosts that are installed")
    .example("cdsh run -- AGENT", "Start any other agent with cdsh as its shell")
    .demandCommand(1, "name a command")
    .recommendCommands()
    .strict()
    .detectLocale(false)
    .version(version)
    .alias("help", "h")
    .wrap(100)
    .fail((message, error) => {
      throw error && error.name !== "YError"
        ? error
        : new CdshError(`${message.replaceAll("\0", "")}\nSee \`${help}\`.`, EXIT.usage);
    });
  const isCompleting = args[0] === "--get-yargs-completions";
  const offered: string[] = [];
  try {
    await parser.parseAsync(shielded(args), {}, (_error: unknown, _options: unknown, output: string) => {
      if (isCompleting) offered.push(...output.split("\n").filter(Boolean));
      else if (output) print(args[0] === "completion" ? forAnyBash(output) : output);
    });
    if (isCompleting) completions(args.slice(1), [...new Set(offered)]).forEach(print);
  } catch (error) {
    exitWith(error);
  }
  process.exit();
}

/** In the order of `--help`. */
// biome-ignore format: grouped by subject
const COMMANDS: Command[] = [
  cd, worktree, pwd, status, history, ui,
  changes, undo, ps,
  resolve, context, exec, session, turn,
  relocate, relink, guard,
  setup, init, doctor, run, hook, mcp,
];
