import { loadConfig } from "../../session/config.ts";
import { ownWorkdir } from "../../session/directory.ts";
import { isInsideCommand } from "../../session/identity.ts";
import { describeStatus, statusOf } from "../../session/status.ts";
import { print, tell } from "../../system/output.ts";
import { printable } from "../../system/text.ts";
import { type Command, defineCommand, JSON_OPTION, peekedSession, printJson } from "../command.ts";

export const status: Command = defineCommand({
  command: "status",
  describe: "Show where the session is, and why",
  builder: (parser) => parser.option("json", JSON_OPTION),
  handler: (options) => {
    const session = peekedSession(options);
    const current = statusOf(session, loadConfig());
    const workdir = isInsideCommand() ? undefined : ownWorkdir(session.record);
    if (!options.json && workdir !== undefined && ![".", current.directory].includes(workdir)) {
      tell(`a command called from here starts in ${printable(workdir)} instead: the call's own workdir comes first`);
    }
    if (options.json) printJson(current);
    else print(describeStatus(current));
  },
});
