import { HOSTS } from "../../hosts/index.ts";
import { CdshError, EXIT } from "../../system/errors.ts";
import { type CliCommand, defineCommand } from "../command.ts";

// `hook` and `mcp` have entry points of their own, in main.ts. These definitions are for `--help`, completion and usage
// errors.

export const hook: CliCommand = defineCommand({
  command: "hook <host>",
  describe: "Answer one of a host's events, given as JSON on stdin",
  builder: (parser) => parser.positional("host", { type: "string", choices: HOSTS.map(({ name }) => name) }),
  handler: () => {
    throw new CdshError("hook takes no options: the event names the session.", EXIT.usage);
  },
});

export const mcp: CliCommand = defineCommand({
  command: "mcp",
  describe: "Serve the cd, resolve and execute_shell_command tools over MCP, on stdio",
  builder: (parser) =>
    parser.option("host", { type: "string", describe: "For a host that `init` wired up: no shell tool" }),
  handler: () => {
    throw new CdshError("put the options after `mcp`.", EXIT.usage);
  },
});
