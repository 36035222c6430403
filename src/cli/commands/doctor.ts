import { loadInstallers } from "../../hosts/index.ts";
import { EXIT } from "../../system/errors.ts";
import { type Command, defineCommand, JSON_OPTION, printJson } from "../command.ts";
import { examineHosts, examineMachine, printRows } from "../doctor/examine.ts";

export const doctor: Command = defineCommand({
  command: "doctor",
  describe: "Check the set-up, and finish interrupted moves",
  builder: (parser) => parser.option("json", JSON_OPTION),
  handler: async (options) => {
    const rows = [...(await examineMachine()), ...(await examineHosts(await loadInstallers()))];
    if (rows.some(({ ok }) => !ok)) process.exitCode = EXIT.failed;
    if (options.json) printJson(rows);
    else printRows(rows);
  },
});
