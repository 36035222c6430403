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

const FLAGS = [
  "--compile",
  "--minify",
  "--bytecode",
  "--format=esm",
  "--splitting",
  // Most calls end before compiled code would pay for the compiler's start. Lasting entries set this back.
  "--compile-jit-policy=100",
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
    const runtime = join(scratch, "runtime");
    writeFileSync(runtime, deafened(readFileSync(cross?.runtime ?? process.execPath)), { mode: 0o755 });
    const target = cross ? [`--target=${cross.target}`] : [];
    const output = join(scratch, "cdsh");
    const source = entry ?? join(ROOT, "src/main.ts");
    const command = [
      "build",
      ...FLAGS,
      ...target,
      `--compile-executable-path=${runtime}`,
      source,
      `--outfile=${output}`,
    ];
    const { success, stdout, stderr } = Bun.spawnSync([process.execPath, ...command], {
      cwd: ROOT,
      env: { ...process.env, NODE_PATH: cross?.packages },
    });
    if (!success) throw new Error(`the build failed:\n${stdout}${stderr}`);
    if ((cross?.target ?? process.platform).includes("darwin"))
      writeFileSync(output, runnableOnMacos(readFileSync(output)));
    renameSync(output, outfile);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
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
