import "../hosts/index.ts";
import { version } from "../../package.json";
import { isCommandName } from "../system/arguments.ts";
import { CdshError, EXIT } from "../system/errors.ts";
import { exitWith, print } from "../system/stdio.ts";
import { COMMANDS } from "./commands.ts";
import { forAnyBash, loadYargs, shielded } from "./yargs.ts";

const USAGE = `A shell for coding agents that remembers where each session is.

  cdsh -c COMMAND    Run a command in the session's directory, as bash would
  cdsh COMMAND       One of the commands below`;

export async function runCli(args: string[]): Promise<never> {
  const help = isCommandName(args[0] ?? "") && args[0] !== "--help" ? `cdsh ${args[0]} --help` : "cdsh --help";
  const parser = (await loadYargs())
    .scriptName("cdsh")
    .usage(USAGE)
    .option("session", {
      type: "string",
      requiresArg: true,
      describe: "The session's id [default: $CDSH_SESSION]",
    })
    .command(COMMANDS)
    .completion("completion", "Print a completion script for bash or zsh")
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
  try {
    await parser.parseAsync(shielded(args), {}, (_error: unknown, _options: unknown, output: string) => {
      if (output) print(args[0] === "completion" ? forAnyBash(output) : output);
    });
  } catch (error) {
    exitWith(error);
  }
  process.exit();
}
