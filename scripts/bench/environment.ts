// What the environment costs a call: with nothing to load beside `environment = false`, and from the cache beside direnv.
// CDSH_RELEASED names an earlier binary, whose cached call is then timed too.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { parseArgs } from "node:util";
import { ROOT } from "../compile.ts";
import { type Launch, medianTimes } from "./spawn-timer.ts";

const { values: options } = parseArgs({ options: { rounds: { type: "string", default: "500" } } });
const CDSH = `${ROOT}/dist/cdsh`;
const home = realpathSync(mkdtempSync(`${tmpdir()}/cdsh-bench-`));
const workspace = `${home}/shop`;

try {
  mkdirSync(`${workspace}/web`, { recursive: true });
  writeFileSync(`${workspace}/web/.envrc`, "export DB=web\nPATH_add bin\n");
  const identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"];
  run(["git", "init", "-q"]);
  run(["git", ...identity, "commit", "-q", "--allow-empty", "-m", "start"]);
  run(["git", "worktree", "add", "-q", `${home}/fix`]);
  run(["direnv", "allow", "web"]);

  const { CDSH_RELEASED } = process.env;
  const pairs: Record<string, [Launch, Launch]> = {
    "No file, beside off": [call(CDSH, true, "."), call(CDSH, false, ".")],
    "No file in a worktree, beside off": [call(CDSH, true, "../fix"), call(CDSH, false, "../fix")],
    "A cached .envrc, beside direnv exec": [
      call(CDSH, true, "web"),
      launch(["direnv", "exec", "web", "bash", "-c", ":"]),
    ],
    ...(CDSH_RELEASED && {
      "A cached .envrc, beside the earlier binary": [call(CDSH, true, "web"), call(CDSH_RELEASED, true, "web")],
    }),
  };
  const launches = Object.entries(pairs).flatMap(([name, pair]) => pair.map((each, at) => [`${name}${at}`, each]));
  const medians = medianTimes(Object.fromEntries(launches), Number(options.rounds));
  console.log("| Call | Median, ms | Yardstick, ms | Ratio |\n|---|--:|--:|--:|");
  for (const name in pairs) {
    const [own = 0, other = 0] = [0, 1].map((at) => medians.get(`${name}${at}`));
    console.log(`| ${name} | ${own.toFixed(2)} | ${other.toFixed(2)} | ${(own / other).toFixed(3)} |`);
  }
} finally {
  rmSync(home, { recursive: true, force: true });
}

function launch(argv: string[], env: Record<string, string> = {}): Launch {
  const [program = "", ...rest] = argv;
  const path = Bun.which(program) ?? program;
  return { argv: [path, ...rest], env: { HOME: home, PATH: "/usr/bin:/bin", LANG: "C.UTF-8", ...env }, cwd: workspace };
}

function run(argv: string[], env: Record<string, string> = {}): void {
  const { success, stderr } = Bun.spawnSync(argv, { ...launch(argv, env), stdin: "ignore" });
  if (!success) throw new Error(`${argv.join(" ")}: ${stderr}`);
}

/** Both sides read a configuration file, so that only the setting differs. */
function call(program: string, isOn: boolean, directory: string): Launch {
  const own = mkdtempSync(`${home}/own-`);
  mkdirSync(`${own}/cdsh`);
  writeFileSync(`${own}/cdsh/config.toml`, `environment = ${isOn}\n`);
  const env = { CDSH_SESSION: "bench", CDSH_HOME: `${own}/state`, XDG_CONFIG_HOME: own };
  run([program, "cd", directory], env);
  if (directory === "web") run([program, "-c", 'test "$DB" = web'], env);
  return launch([program, "-c", "true"], env);
}
