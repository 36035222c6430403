import { loadConfig } from "../../session/config.ts";
import { sessionDirectory } from "../../session/directory.ts";
import { type CliCommand, defineCommand, peekedSession, printPath } from "../command.ts";

export const pwd: CliCommand = defineCommand({
  command: "pwd",
  describe: "Print the session's directory",
  handler: (options) => printPath(sessionDirectory(peekedSession(options).record, loadConfig())),
});
