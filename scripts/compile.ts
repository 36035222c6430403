import { mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { runnableOnMacos } from "./packaging/signature.ts";

export const ROOT: string = dirname(import.meta.dir);

export interface Compilation {
  /** Another program than cdsh, to be built the same way. */
  entry?: string;
  outfile: string;
  /** Another platform: Bun's name for it, its runtime, and a `node_modules` that holds its native packages. */
  cross?: { target: string; runtime: string; packages: string };
}

/**
 * Machine code starts a millisecond or two sooner. Bun's compiler for it is experimental and cannot cross-compile, so it
 * is used only for the platform that all tests run on. `CDSH_BUILD=bytecode` builds that like the others.
 */
const MACHINE_CODE = { target: "bun-linux-x64", flags: ["--aot", "--no-compile-function-source"] };
// Most calls end before compiled code would pay for the compiler's start. Lasting entries set this back.
const BYTECODE_FLAGS = ["--bytecode", "--splitting", "--compile-jit-policy=100"];

const FLAGS = [
  "--compile",
  "--minify",
  "--format=esm",
  // The visited folder's files must not configure the shell.
  "--no-compile-autoload-dotenv",
  "--no-compile-autoload-bunfig",
  // Any exec argument makes the runtime start in a deleted directory instead of exiting.
  "--compile-exec-argv=--smol",
  '--define=process.env.NODE_ENV="production"',
  // With DEV=true in the user's environment, Ink would connect to React's developer tools.
  '--define=process.env.DEV="false"',
  // yargs reads this as it loads, and opening that stream makes a pipe non-blocking for everyone who shares it.
  "--define=process.stdout.columns=undefined",
];

/** Compiles to a scratch name first, so that a running copy is never half replaced. */
export async function compile({ entry, outfile, cross }: Compilation): Promise<void> {
  mkdirSync(dirname(outfile), { recursive: true });
  const scratch = mkdtempSync(join(dirname(outfile), ".build-"));
  try {
    const ownTarget = `bun-${process.platform}-${process.arch}`;
    const target = cross?.target ?? ownTarget;
    const isMachineCode =
      [target, ownTarget].every((each) => each === MACHINE_CODE.target) && process.env.CDSH_BUILD !== "bytecode";
    const [runtime, output] = [join(scratch, "runtime"), join(scratch, "cdsh")];
    const plugins = `--define=BUNDLED_PLUGINS=${JSON.stringify(bundledPlugins())}`;
    const args = [...FLAGS, plugins, entry ?? "src/main.ts", `--outfile=${output}`];
    if (isMachineCode) {
      build([...args, ...MACHINE_CODE.flags], ROOT);
      writeFileSync(output, deafened(readFileSync(output)));
    } else {
      // Before the build, which signs the result for macOS.
      writeFileSync(runtime, deafened(readFileSync(cross?.runtime ?? process.execPath)), { mode: 0o755 });
      const platform = [...(cross ? [`--target=${target}`] : []), `--compile-executable-path=${runtime}`];
      build([...args, ...BYTECODE_FLAGS, ...platform], ROOT, cross?.packages);
    }
    if (target.includes("darwin")) writeFileSync(output, runnableOnMacos(readFileSync(output)));
    renameSync(output, outfile);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function bundledPlugins(): Record<string, string> {
  const cwd = join(ROOT, "src/hosts");
  const installers = [...new Bun.Glob("*/install.ts").scanSync({ cwd, absolute: true })].sort();
  const entries = installers.flatMap((file) => readFileSync(file, "utf8").match(/(?<=bundledPlugin\(")[^"]+/g) ?? []);
  return Object.fromEntries(entries.map((entry) => [entry, build(["--target=node", "--format=esm", entry], cwd)]));
}

function build(args: string[], cwd: string, packages?: string): string {
  const env = { ...process.env, NODE_PATH: packages };
  const { success, stdout, stderr } = Bun.spawnSync([process.execPath, "build", ...args], { cwd, env });
  if (!success) throw new Error(`the build failed:\n${stdout}${stderr}`);
  return stdout.toString();
}

/**
 * These variables act before any of our code, and no flag turns them off. Renamed in the runtime, they no longer
 * steer the shell, and still reach the user's own Bun programs.
 */
function deafened(runtime: Buffer): Buffer {
  for (const name of ["BUN_OPTIONS", "BUN_BE_BUN", "BUN_INSPECT"]) {
    if (!runtime.includes(name)) throw new Error(`this Bun runtime does not hold the name ${name}`);
    for (let at = runtime.indexOf(name); at >= 0; at = runtime.indexOf(name, at)) runtime.write("CDZ", at);
  }
  return runtime;
}
