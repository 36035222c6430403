import { loadConfig } from "../../session/config.ts";
import { describeStatus, statusOf } from "../../session/status.ts";
import { print } from "../../system/output.ts";
import { type Command, currentSession, defineCommand, JSON_OPTION, printJson } from "../command.ts";

export const status: Command = defineCommand({
  command: "status",
  describe: "Show where the session is, and why",
  builder: (parser) => parser.option("json", JSON_OPTION),
  handler: (options) => {
    const current = statusOf(currentSession(options), loadConfig());
    if (options.json) printJson(current);
    else print(describeStatus(current));
  },
});
