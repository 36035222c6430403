import { tmpdir } from "node:os";
import { createTwoFilesPatch } from "diff";
import { forgetLostRewrites } from "../../adapter/lost-rewrite.ts";
import { HOSTS, loadInstallers } from "../../hosts/index.ts";
import type { Host } from "../../install/contract.ts";
import { hiddenBySandbox } from "../../install/sandbox.ts";
import { type FileChange, hostLinks, planWiring, wiringState, writeWiring } from "../../install/wiring.ts";
import { findCheckout } from "../../session/checkout.ts";
import { loadConfig } from "../../session/config.ts";
import { installedPath } from "../../session/shell-links.ts";
import { CdshError, EXIT } from "../../system/errors.ts";
import { print, tell } from "../../system/output.ts";
import { isWithin } from "../../system/paths.ts";
import { printable } from "../../system/text.ts";
import { type Command, defineCommand } from "../command.ts";
import { refuseUnderGuard } from "../under-guard.ts";

export const init: Command = defineCommand({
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
    const direction = options.remove ? "remove" : "apply";
    const changes = planWiring(host, direction, options.remove ? undefined : loadConfig());
    if (options.dryRun) {
      for (const change of changes) print(diffOf(change));
    } else {
      refuseUnderGuard("change a host's wiring");
      writeWiring(changes, direction);
      forgetLostRewrites(host.name);
      for (const { path, after } of changes) print(`${after === null ? "removed" : "wrote"} ${printable(path)}`);
    }
    if (changes.length === 0) tell(`${host.title} is ${options.remove ? "not" : "already"} wired up`);
    if (!options.remove) [...host.notes(hostLinks(), loadConfig()), ...warnings(host)].forEach(tell);
  },
});

function listHosts(hosts: Host[]): void {
  const describe = (host: Host): string =>
    ({
      absent: "not found",
      unwired: `found; run \`cdsh init ${host.name}\``,
      partial: "wiring is out of date; see `cdsh doctor`",
      wired: "wired up",
    })[wiringState(host)];
  for (const host of hosts) print(`${host.name.padEnd(10)}${host.title.padEnd(18)}${describe(host)}`);
}

function diffOf({ path, before, after }: FileChange): string {
  const name = (text: string | null): string => (text === null ? "/dev/null" : printable(path));
  return createTwoFilesPatch(name(before), name(after), before ?? "", after ?? "")
    .replace(/^=+\n/, "")
    .trimEnd();
}

function warnings(host: Host): string[] {
  const hidden = hiddenBySandbox(host).map(({ message, fix }) => `warning: ${message}.\n${fix}`);
  return hidden.length > 0 ? hidden : exposureWarnings();
}

/** Hooks run outside the host's sandbox, so what they run must be out of the sandbox's reach. */
function exposureWarnings(): string[] {
  const paths = new Set([installedPath(), process.execPath, hostLinks().cdsh]);
  const isExposed = (path: string): boolean =>
    [tmpdir(), "/tmp"].some((root) => isWithin(path, root)) ||
    isWithin(path, findCheckout(process.cwd())?.root ?? "/tmp");
  return [...paths]
    .filter(isExposed)
    .map(
      (path) =>
        `warning: a sandboxed agent may be able to replace ${printable(path)}, which runs outside the sandbox.\nKeep cdsh and its state outside projects and temporary folders, and run \`cdsh init\` again.`,
    );
}
