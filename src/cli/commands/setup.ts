import { forgetLostRewrites } from "../../adapter/rewrite/lost-rewrite.ts";
import { loadInstallers } from "../../hosts/index.ts";
import type { Direction, Installer } from "../../install/contract.ts";
import { warningsFor } from "../../install/sandbox.ts";
import { diffOf, summaryOf } from "../../install/show-change.ts";
import { SWITCHES, type Switch, switchesEdit } from "../../install/switches.ts";
import {
  type FileChange,
  hostLinks,
  planEdits,
  planWiring,
  refuseReadOnly,
  wiringState,
  writeWiring,
} from "../../install/wiring.ts";
import { type Config, configOrDefaults, loadConfig } from "../../session/config.ts";
import { installedPath } from "../../session/shell-links.ts";
import { stateDirectory } from "../../session/store/locations.ts";
import { CdshError, EXIT, errorMessage } from "../../system/errors.ts";
import { homeDirectory, withTilde } from "../../system/paths.ts";
import { print, tell } from "../../system/stdio.ts";
import { printable } from "../../system/text.ts";
import { type CliCommand, CONSENT_OPTIONS, defineCommand } from "../command.ts";
import { printRows, runChecks } from "../doctor/checks.ts";
import { hostChecks } from "../doctor/hosts.ts";
import { MACHINE_CHECKS } from "../doctor/machine.ts";
import { SYSTEM_CHECKS } from "../doctor/system.ts";
import { refuseAgent } from "../permissions.ts";
import { answerTo, canAsk, NO_TERMINAL } from "../questions.ts";
import { writeAndList } from "./init.ts";

const SWITCH_HELP: Record<Switch, string> = {
  worktrees: "Agents may work and commit in their repository's worktrees",
  environment: "Commands get their directory's direnv, mise and .venv",
  fence: "An agent in a worktree cannot write the other checkouts",
};

export const setup: CliCommand = defineCommand({
  command: "setup",
  describe: "Wire up every installed agent host, and check the result",
  builder: (parser) =>
    parser
      .option("yes", CONSENT_OPTIONS.yes)
      .option("dry-run", { type: "boolean", describe: "Show the changes as a diff, and make none" })
      .option("remove", { type: "boolean", describe: "Take out the wiring, and the settings that setup changed" })
      .option("worktrees", { type: "boolean", describe: SWITCH_HELP.worktrees })
      .option("environment", { type: "boolean", describe: SWITCH_HELP.environment })
      .option("fence", { type: "boolean", describe: SWITCH_HELP.fence })
      .conflicts("remove", ["worktrees", "fence", "environment"])
      .example("cdsh setup --fence --no-environment", "A setting that is not named stays as it is"),
  handler: (options) => runSetup(options),
});

interface SetupOptions extends Partial<Record<Switch, boolean>> {
  yes?: boolean;
  dryRun?: boolean;
  remove?: boolean;
}

/** The configuration file, or one host's files. Each part is changed, or fails, by itself. */
interface Part {
  host: Installer | null;
  /** `abort` ends the whole setup, so that no host is wired for settings that could not be saved. */
  onFailure: "abort" | "skip";
  plan(): FileChange[];
}

async function runSetup(options: SetupOptions): Promise<void> {
  const { yes, dryRun, remove } = options;
  if (!dryRun) refuseAgent("a setup");
  if (!yes && !dryRun && !canAsk()) throw new CdshError(NO_TERMINAL);
  const direction = remove ? "remove" : "apply";
  const hosts = (await loadInstallers()).filter((host) => remove || wiringState(host) !== "absent");
  const config = { ...(remove ? configOrDefaults() : loadConfig()) };
  for (const name of SWITCHES) config[name] = options[name] ?? config[name];
  if (!remove) tell(describeFound(hosts));
  if (!remove && !dryRun) await requireWorkingSystem();

  const changes: FileChange[] = [];
  const parts = partsOf(hosts, direction, config);
  const plannedParts = tryEachPart(parts, ({ plan }) => {
    const found = plan();
    if (!dryRun) found.forEach(refuseReadOnly);
    changes.push(...found);
  });
  if (changes.length === 0) tell("there is nothing to change");
  if (dryRun) return printDiffs(changes);
  if (changes.length > 0 && !yes) await confirmChanges(changes, remove ? null : config);

  // Planned again, because a running host may have saved its settings while the user read the diff.
  const writtenParts = tryEachPart(plannedParts, ({ host, plan }) => {
    if (yes) writeAndList(plan(), direction);
    else writeWiring(plan(), direction);
    if (host) forgetLostRewrites(host.name);
  });
  if (remove) {
    hosts.flatMap((host) => host.leftovers?.() ?? []).forEach(tell);
    return tell(whatRemains(parts.length - writtenParts.length));
  }
  const wired = writtenParts.map(({ host }) => host).filter((host) => host !== null);
  await checkSetup(wired, config);
}

/** Every command of a wired host goes through cdsh, so a cdsh that misreads this system must not be put there. */
async function requireWorkingSystem(): Promise<void> {
  const faults = (await runChecks(SYSTEM_CHECKS)).filter(({ ok }) => !ok);
  if (faults.length === 0) return;
  printRows(faults);
  throw new CdshError("cdsh does not work on this system, so nothing was changed.");
}

function describeFound(hosts: Installer[]): string {
  return hosts.length > 0
    ? `found ${hosts.map(({ title }) => title).join(", ")}`
    : "found no agent host that it knows; `cdsh init` lists them. Start any other with `cdsh run -- AGENT`";
}

/** Throws unless the user agrees. */
async function confirmChanges(changes: FileChange[], config: Config | null): Promise<void> {
  const names = changes.map(({ path }) => printable(withTilde(path, homeDirectory())));
  const width = Math.max(...names.map(({ length }) => length));
  const files = changes.map((change, index) => `  ${names[index]?.padEnd(width)}  ${summaryOf(change)}`);
  tell(["these files will change:", ...files].join("\n"));
  if (config) {
    const row = (name: Switch): string => `  ${name.padEnd(13)}${config[name] ? "on " : "off"}  ${SWITCH_HELP[name]}`;
    tell(["with these settings (--NAME or --no-NAME changes one):", ...SWITCHES.map(row)].join("\n"));
  }
  for (;;) {
    const answer = (await answerTo("Go ahead? [Y/n, or d for the diff] ")).toLowerCase();
    if (/^(y|yes|)$/.test(answer)) return;
    if (/^(n|no|q)$/.test(answer)) throw new CdshError("", EXIT.cancelled);
    if (/^d(iff)?$/.test(answer)) printDiffs(changes);
  }
}

function printDiffs(changes: FileChange[]): void {
  for (const change of changes) print(shortDiffOf(change));
}

function partsOf(hosts: Installer[], direction: Direction, config: Config): Part[] {
  return [
    {
      host: null,
      onFailure: direction === "apply" ? "abort" : "skip",
      plan: () => planEdits([switchesEdit(config)], direction),
    },
    ...hosts.map((host): Part => ({ host, onFailure: "skip", plan: () => planWiring(host, direction, config) })),
  ];
}

/** Calls `act` on each part, and returns those for which it succeeded. */
function tryEachPart(parts: Part[], act: (part: Part) => void): Part[] {
  return parts.filter((part) => {
    try {
      act(part);
      return true;
    } catch (error) {
      if (part.onFailure === "abort") throw error;
      tell(`${part.host?.title ?? "the configuration"} is skipped: ${errorMessage(error)}`);
      process.exitCode = EXIT.failed;
      return false;
    }
  });
}

/** The diff, or one line for a plugin, whose generated code would bury the changes to the user's own files. */
function shortDiffOf(change: FileChange): string {
  if (!/\.m?[jt]s$/.test(change.path)) return diffOf(change);
  const heading = `=== ${printable(change.path)}: cdsh's plugin`;
  if (change.before === null) return `${heading}, new`;
  return `${heading}, ${change.after === null ? "removed" : "updated"}`;
}

/** Runs doctor's checks. A host's faults do not fail the setup: some wait for the user, such as to trust a hook. */
async function checkSetup(hosts: Installer[], config: Config): Promise<void> {
  const machine = await runChecks(MACHINE_CHECKS);
  const hostRows = await runChecks(hostChecks(hosts));
  if (machine.some(({ ok }) => !ok)) process.exitCode = EXIT.failed;
  print("");
  printRows([...machine, ...hostRows.filter(({ ok }) => ok)]);
  for (const host of hosts) {
    const faults = hostRows.filter(({ check, ok }) => check === host.name && !ok);
    const advice = host.notes(hostLinks(), config);
    const unadvisedFaults = faults.filter(({ fix }) => !advice.some((line) => fix && line.includes(fix)));
    const lines = [...advice, ...unadvisedFaults.map(({ message, fix }) => printable(`${message}. ${fix ?? ""}`))];
    print([`\n${host.title}:`, ...lines.map((line) => `- ${line.replaceAll("\n", "\n  ")}`)].join("\n"));
  }
  new Set(hosts.flatMap(warningsFor)).forEach(tell);
}

function whatRemains(skipped: number): string {
  const removal = process.execPath.includes("/node_modules/")
    ? "run `npm uninstall --global cdsh`"
    : printable(installedPath());
  const ending =
    skipped === 0
      ? `To finish, delete that folder and ${removal}.`
      : "Keep it, and cdsh, until what was skipped is out too: a wired host depends on both.";
  return `restart any agent that is running.\nSessions, guards and undo's copies of your files are still in ${printable(stateDirectory())}. ${ending}`;
}
