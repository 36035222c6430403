import { forgetLostRewrites } from "../../adapter/rewrite/lost-rewrite.ts";
import { HOSTS, loadInstallers } from "../../hosts/index.ts";
import type { Direction, Installer } from "../../install/contract.ts";
import { warningsFor } from "../../install/sandbox.ts";
import { diffOf } from "../../install/show-change.ts";
import { type FileChange, hostLinks, planWiring, wiringState, writeWiring } from "../../install/wiring.ts";
import { loadConfig } from "../../session/config.ts";
import { CdshError, EXIT } from "../../system/errors.ts";
import { print, tell } from "../../system/stdio.ts";
import { printable } from "../../system/text.ts";
import { type CliCommand, defineCommand } from "../command.ts";
import { refuseAgent } from "../permissions.ts";

export const init: CliCommand = defineCommand({
  command: "init [host]",
  describe: "Wire up an agent host; with none, list them",
  builder: (parser) =>
    parser
      .positional("host", { type: "string", choices: HOSTS.map(({ name }) => name) })
      .option("dry-run", { type: "boolean", describe: "Show the changes as a diff, and make none" })
      .option("remove", { type: "boolean", describe: "Take the wiring out again" })
      .example("cdsh init HOST --dry-run", ""),
  handler: async (options) => {
    const hosts = await loadInstallers();
    const host = hosts.find(({ name }) => name === options.host);
    if (host === undefined && options.remove) throw new CdshError("--remove needs a host.", EXIT.usage);
    if (host === undefined) return listHosts(hosts);
    if (!options.dryRun) refuseAgent("a change to a host's wiring");
    const direction = options.remove ? "remove" : "apply";
    const changes = planWiring(host, direction, options.remove ? undefined : loadConfig());
    if (options.dryRun) {
      for (const change of changes) print(diffOf(change));
    } else {
      writeAndList(changes, direction);
      forgetLostRewrites(host.name);
    }
    if (changes.length === 0) tell(`${host.title} is ${options.remove ? "not" : "already"} wired up`);
    if (options.remove) host.leftovers?.().forEach(tell);
    else [...host.notes(hostLinks(), loadConfig()), ...warningsFor(host)].forEach(tell);
  },
});

function listHosts(hosts: Installer[]): void {
  const describe = (host: Installer): string =>
    ({
      absent: "not found",
      unwired: `found; run \`cdsh init ${host.name}\``,
      partial: "wiring is out of date; see `cdsh doctor`",
      wired: "wired up",
    })[wiringState(host)];
  for (const host of hosts) print(`${host.name.padEnd(10)}${host.title.padEnd(18)}${describe(host)}`);
}

export function writeAndList(changes: FileChange[], direction: Direction): void {
  writeWiring(changes, direction);
  for (const { path, after } of changes) print(`${after === null ? "removed" : "wrote"} ${printable(path)}`);
}
