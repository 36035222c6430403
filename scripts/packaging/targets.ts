import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Compilation, ROOT } from "../compile.ts";

/** Each release target, with the npm packages that hold its runtime and its zstd addon. */
export const TARGETS = {
  "linux-x64": { runtime: "@oven/bun-linux-x64", addon: "@mongodb-js/zstd-linux-x64-gnu" },
  "linux-arm64": { runtime: "@oven/bun-linux-aarch64", addon: "@mongodb-js/zstd-linux-arm64-gnu" },
  "darwin-x64": { runtime: "@oven/bun-darwin-x64", addon: "@mongodb-js/zstd-darwin-x64" },
  "darwin-arm64": { runtime: "@oven/bun-darwin-aarch64", addon: "@mongodb-js/zstd-darwin-arm64" },
};

export type Target = keyof typeof TARGETS;

/** npm installs only this platform's packages, so a target's are unpacked into `scratch`. */
export function fetchTarget(target: Target, scratch: string): Required<Compilation>["cross"] {
  const { runtime, addon } = TARGETS[target];
  const packages = join(scratch, "node_modules");
  for (const name of [runtime, addon]) unpack(name, scratch, join(packages, name));
  return { target: `bun-${target}`, runtime: join(packages, runtime, "bin/bun"), packages };
}

function unpack(name: string, scratch: string, folder: string): void {
  const lockfile = JSON.parse(readFileSync(join(ROOT, "package-lock.json"), "utf8"));
  const { version, integrity } = lockfile.packages[`node_modules/${name}`];
  const tarball = join(scratch, run(["npm", "pack", "--loglevel=error", `${name}@${version}`], scratch).trim());
  if (`sha512-${Bun.SHA512.hash(readFileSync(tarball), "base64")}` !== integrity) {
    throw new Error(`${name}@${version} does not match package-lock.json`);
  }
  mkdirSync(folder, { recursive: true });
  run(["tar", "-xzf", tarball, "--strip-components=1"], folder);
}

export function run(command: string[], cwd: string): string {
  const { success, stdout, stderr } = Bun.spawnSync(command, { cwd });
  if (!success) throw new Error(`${command.join(" ")} failed:\n${stderr}`);
  return stdout.toString();
}
