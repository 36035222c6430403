// Times calls with undo on and off, in a generated repository. They take turns, so that load weighs on all alike.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { parseArgs } from "node:util";
import { ROOT } from "../compile.ts";
import { dropFromPageCache, type Launch, timerFor } from "./spawn-timer.ts";

const { values: options } = parseArgs({
  options: {
    files: { type: "string", default: "10000" },
    rounds: { type: "string", default: "100" },
    binary: { type: "string", default: `${ROOT}/dist/cdsh` },
  },
});
const FILES_A_FOLDER = 20;
const LARGE_FILE = 1 << 30;
const COMMANDS = {
  "only reads": "cat notes",
  "names what it writes": "echo $RANDOM$RANDOM > notes",
  "any other, changes nothing": "./idle",
  "any other, changes a file": "./busy",
  "a git discard": "git checkout -q -- idle",
};

const home = realpathSync(mkdtempSync(`${tmpdir()}/cdsh-bench-`));
const workspace = `${home}/shop`;
try {
  makeRepository(Number(options.files));
  dropFromPageCache(options.binary);
  timerFor(call("off", "./idle"))();
  const status = timerFor(launch(["/usr/bin/git", "status", "--porcelain"]));
  console.log(`${options.files} files; medians of ${options.rounds} rounds, in ms`);
  const [first, firstOff] = ["on", "off"].map((mode) => timerFor(call(mode, "./idle"))());
  const rows = [{ call: "the very first", off: round(firstOff), on: round(first) } as object];
  await backgroundCopy();
  for (const [name, command] of Object.entries(COMMANDS)) {
    const [on = 0, off = 0, git = 0] = medians([timerFor(call("on", command)), timerFor(call("off", command)), status]);
    rows.push({
      call: name,
      off: round(off),
      on: round(on),
      ratio: round(on / off),
      added: round(on - off),
      "git status": round(git),
    });
    await backgroundCopy();
  }
  console.table(rows);
  console.log(`peak memory to keep 1 MB: ${peakMemory(1 << 20)} MB; 1 GB: ${peakMemory(LARGE_FILE)} MB`);
} finally {
  rmSync(home, { recursive: true, force: true });
}

function launch(argv: string[], env: Record<string, string> = {}): Launch {
  return { argv, env: { HOME: home, PATH: "/usr/bin:/bin", LANG: "C.UTF-8", ...env }, cwd: workspace };
}

function call(mode: string, command: string): Launch {
  const env = { CDSH_SESSION: "one", CDSH_HOME: `${home}/state-${mode}`, XDG_CONFIG_HOME: `${home}/${mode}` };
  return launch([options.binary, "-c", command], env);
}

function makeRepository(count: number): void {
  for (let number = 0; number < count; number++) {
    const index = Math.floor(number / FILES_A_FOLDER);
    const folder = `${workspace}/package-${Math.floor(index / FILES_A_FOLDER)}/module-${index}`;
    if (number % FILES_A_FOLDER === 0) mkdirSync(folder, { recursive: true });
    writeFileSync(`${folder}/file-${number}.ts`, `export const value = ${number};\n`.repeat(20));
  }
  writeFileSync(`${workspace}/notes`, "");
  writeFileSync(`${workspace}/idle`, "#!/bin/sh\n", { mode: 0o755 });
  writeFileSync(`${workspace}/busy`, "#!/bin/sh\necho $$ > notes\n", { mode: 0o755 });
  for (const mode of ["on", "off"]) {
    mkdirSync(`${home}/${mode}/cdsh`, { recursive: true });
    writeFileSync(`${home}/${mode}/cdsh/config.toml`, `undo = ${mode === "on"}\n`);
  }
  const commit = "git -c gc.auto=0 -c user.name=t -c user.email=t@example.invalid commit -qm files";
  timerFor(launch(["/bin/sh", "-c", `git init -q && git add -A && ${commit} && sleep 1 && git status`]))();
}

/** Waits until no process that a call left behind is scanning or copying. */
async function backgroundCopy(): Promise<void> {
  while (Bun.spawnSync(["pgrep", "-f", `cdsh-upkeep .*${home}`]).success) await Bun.sleep(100);
}

function medians(timers: (() => number)[]): number[] {
  const rows = timers.map((time) => ({ time, samples: [] as number[] }));
  for (let count = 0; count < Number(options.rounds); count++)
    for (const row of rows.toSorted(() => Math.random() - 0.5)) row.samples.push(row.time());
  return rows.map(({ samples }) => samples.sort((a, b) => a - b)[samples.length >> 1] ?? 0);
}

function peakMemory(size: number): number {
  timerFor(launch(["/usr/bin/truncate", "-s", String(size), "large"]))();
  const { argv, env, cwd } = call("on", "rm large");
  return Math.round(Bun.spawnSync(argv, { env, cwd }).resourceUsage.maxRSS / (1 << 20));
}

function round(value = 0): number {
  return Number(value.toFixed(2));
}
