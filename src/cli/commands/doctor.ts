import { loadInstallers } from "../../hosts/index.ts";
import { EXIT } from "../../system/errors.ts";
import { type CliCommand, defineCommand, JSON_OPTION, printJson } from "../command.ts";
import { printRows, runChecks } from "../doctor/checks.ts";
import { hostChecks } from "../doctor/hosts.ts";
import { MACHINE_CHECKS } from "../doctor/machine.ts";
import { SYSTEM_CHECKS } from "../doctor/system.ts";

export const doctor: CliCommand = defineCommand({
  command: "doctor",
  describe: "Check the set-up, and finish interrupted relocations",
  builder: (parser) => parser.option("json", JSON_OPTION),
  handler: async (options) => {
    const rows = await runChecks({ ...SYSTEM_CHECKS, ...MACHINE_CHECKS, ...hostChecks(await loadInstallers()) });
    if (rows.some(({ ok }) => !ok)) process.exitCode = EXIT.failed;
    if (options.json) printJson(rows);
    else printRows(rows);
  },
});
