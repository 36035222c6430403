import { forgetLostRewrites } from "../../adapter/rewrite/lost-rewrite.ts";
import { loadInstallers } from "../../hosts/index.ts";
import type { FileEdit, Host } from "../../install/contract.ts";
import { warningsFor } from "../../install/sandbox.ts";
import { editToml } from "../../install/toml-settings.ts";
import {
  type Direction,
  type FileChange,
  hostLinks,
  planEdits,
  planWiring,
  wiringState,
} from "../../install/wiring.ts";
import { type Config, configOrDefaults, loadConfig } from "../../session/config.ts";
import { isInsideCommand } from "../../session/identity.ts";
import { configFile, stateDirectory } from "../../session/locations.ts";
import { installedPath } from "../../session/shell-links.ts";
import { CdshError, EXIT, errorMessage } from "../../system/errors.ts";
import { print, tell } from "../../system/stdio.ts";
import { printable } from "../../system/text.ts";
import { parseToml } from "../../system/user-files.ts";
import { type Command, defineCommand } from "../command.ts";
import { agrees, canAsk, NO_TERMINAL } from "../questions.ts";
import { examineHosts, examineMachine, printRows } from "./doctor.ts";
import { diffOf, writeAndList } from "./init.ts";

export const setup: Command = defineCommand({
  command: "setup",
  describe: "Wire up every installed agent host, choose the settings, and check the result",
  builder: (parser) =>
    parser
      .option("yes", {
        type: "boolean",
        alias: "y",
        describe: "Do not ask; settings that are not named stay as they are",
      })
      .option("dry-run", { type: "boolean", describe: "Show the changes as a diff, and make none" })
      .option("remove", { type: "boolean", describe: "Take the wiring and these settings out again" })
      .option("worktrees", { type: "boolean", describe: "Let agents work in their repository's worktrees unasked" })
      .option("fence", { type: "boolean", describe: "Keep an agent in a worktree out of the other checkouts" })
      .option("environment", { type: "boolean", describe: "Give each command its directory's direnv, mise and .venv" })
      .conflicts("remove", ["worktrees", "fence", "environment"])
      .example("cdsh setup --yes --worktrees --no-fence", ""),
  handler: (options) => runSetup(options),
});

interface SetupOptions extends Partial<Switches> {
  yes?: boolean;
  dryRun?: boolean;
  remove?: boolean;
}

/** The configuration file, or one host's files. Each is changed, or fails, by itself. */
interface Part {
  host?: Host;
  /** No host is wired for settings that could not be saved. */
  isNeeded?: boolean;
  plan(): FileChange[];
}

const QUESTIONS: Record<keyof Switches, string> = {
  worktrees: "Let agents work and commit in their repository's worktrees without being asked?",
  fence: "While an agent is in a worktree, stop it from writing in the other checkouts?",
  environment: "Give each command the direnv, mise and .venv environment of its directory?",
};

async function runSetup(options: SetupOptions): Promise<void> {
  const { yes, dryRun, remove } = options;
  if (!dryRun && isInsideCommand())
    throw new CdshError("a setup inside an agent's command is not the user's.\nRun it from a terminal of your own.");
  if (!yes && !dryRun && !canAsk()) throw new CdshError(NO_TERMINAL);
  const direction = remove ? "remove" : "apply";
  const hosts = (await loadInstallers()).filter((host) => remove || wiringState(host) !== "absent");
  const stored = remove ? configOrDefaults() : loadConfig();
  if (!remove) tell(describeFound(hosts));
  const config = remove ? stored : await withChoices(stored, options);

  const changes: FileChange[] = [];
  const parts = partsOf(hosts, direction, config);
  const planned = eachPart(parts, ({ plan }) => changes.push(...plan()));
  for (const change of changes) print(shortDiffOf(change));
  if (changes.length === 0) tell("there is nothing to change");
  if (dryRun) return;
  if (
    changes.length > 0 &&
    !yes &&
    !(await agrees(`Make these changes to ${changes.length === 1 ? "one file" : `${changes.length} files`}?`))
  )
    throw new CdshError("", EXIT.cancelled);

  // Planned again, because a running host may have saved its settings while the user read the diff.
  const written = eachPart(planned, ({ host, plan }) => {
    writeAndList(plan(), direction);
    if (host) forgetLostRewrites(host.name);
  });
  if (remove) tell(whatRemains(written.length === parts.length));
  else
    await prove(
      written.flatMap(({ host }) => host ?? []),
      config,
    );
}

function describeFound(hosts: Host[]): string {
  return hosts.length > 0
    ? `found ${hosts.map(({ title }) => title).join(", ")}`
    : "found no agent host that it knows; `cdsh init` lists them. Start any other with `cdsh run -- AGENT`";
}

async function withChoices(stored: Config, options: SetupOptions): Promise<Config> {
  const config = { ...stored };
  const asks = !options.yes && !options.dryRun;
  for (const name of SWITCHES)
    config[name] = options[name] ?? (asks ? await agrees(QUESTIONS[name], stored[name]) : stored[name]);
  return config;
}

function partsOf(hosts: Host[], direction: Direction, config: Config): Part[] {
  return [
    { isNeeded: direction === "apply", plan: () => planEdits([switchesEdit(config)], direction) },
    ...hosts.map((host) => ({ host, plan: () => planWiring(host, direction, config) })),
  ];
}

/** Returns the parts that could be read and acted on. */
function eachPart(parts: Part[], act: (part: Part) => void): Part[] {
  return parts.filter((part) => {
    try {
      act(part);
      return true;
    } catch (error) {
      if (part.isNeeded) throw error;
      tell(`${part.host?.title ?? "the configuration"} is skipped: ${errorMessage(error)}`);
      process.exitCode = EXIT.failed;
      return false;
    }
  });
}

/** A plugin is hundreds of generated lines, which would bury the changes to the user's own files. */
function shortDiffOf(change: FileChange): string {
  if (!/\.m?[jt]s$/.test(change.path)) return diffOf(change);
  const verb = change.before === null ? "new" : change.after === null ? "removed" : "updated";
  return `=== ${printable(change.path)}: cdsh's plugin, ${verb}`;
}

/** What only the user can do in a host, such as trusting a hook, is no failure of the setup. */
async function prove(hosts: Host[], config: Config): Promise<void> {
  const machine = await examineMachine();
  const inHosts = await examineHosts(hosts);
  if (machine.some(({ ok }) => !ok)) process.exitCode = EXIT.failed;
  print("");
  printRows([...machine, ...inHosts.filter(({ ok }) => ok)]);
  for (const host of hosts) {
    const faults = inHosts.filter(({ check, ok }) => check === host.name && !ok);
    const advice = host.notes(hostLinks(), config);
    const open = faults.filter(({ fix }) => !advice.some((line) => fix && line.includes(fix)));
    const lines = [...advice, ...open.map(({ message, fix }) => printable(`${message}. ${fix ?? ""}`))];
    print([`\n${host.title}:`, ...lines.map((line) => `- ${line.replaceAll("\n", "\n  ")}`)].join("\n"));
  }
  new Set(hosts.flatMap(warningsFor)).forEach(tell);
}

function whatRemains(isWhole: boolean): string {
  const ending = isWhole
    ? `To finish, delete that folder and ${printable(installedPath())}.`
    : "Keep it, and cdsh, until what was skipped is out too: a wired host depends on both.";
  return `restart any agent that is running.\nSessions and guards are still in ${printable(stateDirectory())}. ${ending}`;
}

/** The settings that `setup` asks about. */
const SWITCHES = ["worktrees", "fence", "environment"] as const;
type Switches = Pick<Config, (typeof SWITCHES)[number]>;

function switchesEdit(wanted: Switches): FileEdit {
  const setting = (isOn: (name: keyof Switches) => boolean) => (text: string | null) => {
    const result = SWITCHES.reduce((toml, name) => switched(toml, name, isOn(name)), text ?? "");
    return result === (text ?? "") ? text : result.trim() === "" ? null : result;
  };
  return { path: configFile(), apply: setting((name) => wanted[name]), remove: setting(() => false) };
}

function switched(text: string, name: keyof Switches, isOn: boolean): string {
  if ((String(parseToml(text)[name]).trim().toLowerCase() === "true") === isOn) return text;
  if (text === "") return `${name} = true\n`;
  const assigned = editToml(text, (settings) => Object.assign(settings, { [name]: isOn }));
  if (isOn) return assigned;
  // Off is the default, so the key can go, unless it would take a comment along.
  const without = editToml(text, (settings) => delete settings[name]);
  return without.split("#").length === text.split("#").length ? without : assigned;
}
