import { loadConfig } from "../../session/config.ts";
import { sessionDirectory } from "../../session/directory.ts";
import { type Command, defineCommand, peekedSession, printPath } from "../command.ts";

export const pwd: Command = defineCommand({
  command: "pwd",
  describe: "Print the session's directory",
  handler: (options) => printPath(sessionDirectory(peekedSession(options).record, loadConfig())),
});
