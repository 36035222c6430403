import { HOSTS } from "../../hosts/index.ts";
import type { Finding } from "../../install/contract.ts";
import { EXIT } from "../../system/errors.ts";
import { print } from "../../system/output.ts";
import { printable } from "../../system/text.ts";
import { type Command, defineCommand, JSON_OPTION, printJson } from "../command.ts";
import { checkHost } from "../doctor/host-checks.ts";
import {
  checkConfig,
  checkEnvironment,
  checkGuardBackEnd,
  checkRelocations,
  checkRename,
  checkShell,
  checkState,
  faultFrom,
} from "../doctor/machine-checks.ts";
import { checkRoundTrip } from "../doctor/round-trip.ts";

const CHECKS: Record<string, () => Finding[] | Promise<Finding[]>> = {
  shell: checkShell,
  config: checkConfig,
  state: checkState,
  guard: checkGuardBackEnd,
  environment: checkEnvironment,
  moves: checkRelocations,
  rename: checkRename,
  "round trip": checkRoundTrip,
  ...Object.fromEntries(HOSTS.map(({ name, install }) => [name, async () => checkHost((await install()).installer)])),
};

export const doctor: Command = defineCommand({
  command: "doctor",
  describe: "Check the set-up, and finish interrupted moves",
  builder: (parser) => parser.option("json", JSON_OPTION),
  handler: async (options) => {
    const rows = [];
    for (const [check, run] of Object.entries(CHECKS)) {
      const findings = await Promise.try(run).catch((error) => [faultFrom(error)]);
      rows.push(...findings.map(({ ok, message, fix }) => ({ check, ok, message, fix: fix ?? null })));
    }
    if (rows.some(({ ok }) => !ok)) process.exitCode = EXIT.failed;
    if (options.json) return printJson(rows);
    for (const { check, ok, message, fix } of rows) {
      print(`${ok ? "ok   " : "FAULT"}  ${check.padEnd(12)}${printable(message)}`);
      if (fix) print(`${"".padEnd(19)}${printable(fix)}`);
    }
  },
});
