// Times shell mode and hooks beside their yardsticks. The commands take turns, so that load weighs on all alike.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { parseArgs } from "node:util";
import { sessionFile, sessionFolder } from "../../src/session/store/locations.ts";
import { newRecord } from "../../src/session/store/record.ts";
import { compile, ROOT } from "../compile.ts";
import { toolEvents } from "../support/tool-events.ts";
import { dropFromPageCache, type Launch, medianTimes } from "./spawn-timer.ts";

const { values: options } = parseArgs({
  options: {
    rounds: { type: "string", default: "1000" },
    sessions: { type: "string", default: "100000" },
    binary: { type: "string", default: `${ROOT}/dist/cdsh` },
    // Another build, such as the last release, to time in the same run.
    beside: { type: "string" },
  },
});
const BUILDS = options.beside ? [options.binary, options.beside] : [options.binary];
const BESIDE = "beside: ";
const FLOOR = `${ROOT}/dist/floor`;

const home = realpathSync(mkdtempSync(`${tmpdir()}/cdsh-bench-`));
const workspace = `${home}/shop`;
const baseEnv = { HOME: home, PATH: "/usr/bin:/bin", LANG: "C.UTF-8" };
try {
  await compile({ entry: "scripts/bench/floor.ts", outfile: FLOOR });
  mkdirSync(`${workspace}/packages/api`, { recursive: true });
  mkdirSync(`${home}/.config/cdsh`, { recursive: true });
  writeFileSync(`${home}/.config/cdsh/config.toml`, 'follow = "last"\nconsent = "user"\n');
  run(launch(["git", "init", "-q"]));
  const crowded = fillStore(`${home}/crowded`);
  const [own, beside = {}] = BUILDS.map((cdsh) => ({
    ...shellCalls(cdsh, crowded),
    ...environmentCalls(cdsh),
    ...hookCalls(cdsh),
  }));
  const launches = { ...yardsticks(), ...own };
  for (const [name, each] of Object.entries(beside)) launches[BESIDE + name] = each;
  for (const program of [...BUILDS, FLOOR]) dropFromPageCache(program);
  report(medianTimes(launches, Number(options.rounds)));
} finally {
  for (const path of [home, FLOOR]) rmSync(path, { recursive: true, force: true });
}

function launch(argv: string[], env: Record<string, string> = {}, stdin?: string): Launch {
  const state = `${home}/state${argv[0] === options.beside ? "-beside" : ""}`;
  return { argv, env: { ...baseEnv, CDSH_HOME: state, ...env }, cwd: workspace, stdin };
}

function run({ argv, env, cwd, stdin }: Launch): void {
  const { success, stderr } = Bun.spawnSync(argv, { env, cwd, stdin: stdin ? Bun.file(stdin) : "ignore" });
  if (!success) throw new Error(`${argv.join(" ")}: ${stderr}`);
}

function yardsticks(): Record<string, Launch> {
  const bash = ["/bin/bash", "-c", "true"];
  const [direnv, bwrap] = [Bun.which("direnv"), Bun.which("bwrap")];
  return {
    bash: launch(bash),
    floor: launch([FLOOR]),
    // With no .envrc, which is its fastest case.
    ...(direnv && { "direnv exec": launch([direnv, "exec", home, ...bash]) }),
    ...(bwrap && {
      bubblewrap: launch([bwrap, "--ro-bind", "/", "/", "--dev", "/dev", "--bind", workspace, workspace, ...bash]),
    }),
  };
}

function shellCalls(cdsh: string, crowdedState: string): Record<string, Launch> {
  const moved = { CDSH_SESSION: "moved" };
  const guarded = { CDSH_SESSION: "guarded" };
  const crowded = { ...moved, CDSH_HOME: crowdedState };
  for (const env of [moved, guarded, crowded]) run(launch([cdsh, "cd", `${workspace}/packages/api`], env));
  run(launch([cdsh, "guard", "set", "--write", "."], guarded));
  run(launch([cdsh, "session", "alias", "alias"], moved));
  const toggling = { CDSH_SESSION: "toggling" };
  run(launch([cdsh, "cd", "packages"], toggling));
  return {
    "cdsh, no session": launch([cdsh, "-c", "true"]),
    "cdsh, after a cd": launch([cdsh, "-c", "true"], moved),
    [`cdsh, among ${options.sessions} sessions`]: launch([cdsh, "-c", "true"], crowded),
    "cdsh, an alias": launch([cdsh, "-c", "true"], { CDSH_SESSION: "alias" }),
    "cdsh, a workdir": launch([cdsh, "-c", "true"], { ...moved, CDSH_WORKDIR: ".." }),
    "cdsh, guarded": launch([cdsh, "-c", "true"], guarded),
    "cdsh, a git command": launch([cdsh, "-c", "true || git commit -m x"], moved),
    [`cdsh, a git command among ${options.sessions}`]: launch([cdsh, "-c", "true || git commit -m x"], crowded),
    "cdsh, a visit": launch([cdsh, "-c", "cd .. && true"], moved),
    "cdsh, a move": launch([cdsh, "-c", "cd -"], toggling),
  };
}

function environmentCalls(cdsh: string): Record<string, Launch> {
  const direnv = Bun.which("direnv");
  if (direnv === null) return {};
  const env = { CDSH_SESSION: "loading", XDG_CONFIG_HOME: `${home}/loading` };
  const project = `${workspace}/packages/web`;
  for (const folder of [project, `${home}/loading/cdsh`]) mkdirSync(folder, { recursive: true });
  writeFileSync(`${home}/loading/cdsh/config.toml`, "environment = true\n");
  writeFileSync(`${project}/.envrc`, "export DB=web\nPATH_add bin\n");
  run(launch([direnv, "allow", project]));
  run(launch([cdsh, "cd", project], env));
  return {
    "direnv exec, with an .envrc": launch([direnv, "exec", project, "/bin/bash", "-c", "true"]),
    "cdsh, with that .envrc cached": launch([cdsh, "-c", 'test "$DB" = web'], env),
  };
}

function hookCalls(cdsh: string): Record<string, Launch> {
  const rows = Object.entries(toolEvents(workspace)).map(([host, event]) => {
    const input = `${home}/${host}-${BUILDS.indexOf(cdsh)}.json`;
    writeFileSync(input, JSON.stringify(event));
    const hook = launch([cdsh, "hook", host], {}, input);
    run(hook);
    run(launch([cdsh, "cd", "packages/api", "--session", host]));
    // Claude Code keeps a directory itself, and by the next call it has followed.
    if (host === "claude") writeFileSync(input, JSON.stringify({ ...event, cwd: `${workspace}/packages/api` }));
    return [`hook ${host}`, hook];
  });
  return Object.fromEntries(rows);
}

function fillStore(state: string): string {
  process.env.CDSH_HOME = state;
  for (let number = 0; number < Number(options.sessions); number++) {
    const id = `session-${number}`;
    mkdirSync(sessionFolder(id), { recursive: true });
    writeFileSync(sessionFile(id, "record"), JSON.stringify(newRecord(id, null, workspace)));
  }
  Bun.spawnSync(["sync"]);
  return state;
}

function report(medians: Map<string, number>): void {
  const units = ["bash", "floor", ...(options.beside ? ["beside"] : [])];
  console.log(`| Command | Median, ms | x ${units.join(" | x ")} |\n|---|--:|${"--:|".repeat(units.length)}`);
  for (const [name, median] of medians) {
    if (name.startsWith(BESIDE)) continue;
    const figures = [1, ...units.map((unit) => medians.get(unit === "beside" ? BESIDE + name : unit))];
    console.log(`| ${[name, ...figures.map((unit) => (unit ? (median / unit).toFixed(2) : ""))].join(" | ")} |`);
  }
}
