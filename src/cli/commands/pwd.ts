import { loadConfig } from "../../session/config.ts";
import { sessionDirectory } from "../../session/directory.ts";
import { type Command, currentSession, defineCommand, printPath } from "../command.ts";

export const pwd: Command = defineCommand({
  command: "pwd",
  describe: "Print the session's directory",
  handler: (options) => printPath(sessionDirectory(currentSession(options).record, loadConfig())),
});
