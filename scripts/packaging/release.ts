import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import yargs from "yargs";
import { errorMessage } from "../../src/system/errors.ts";
import { compile, ROOT } from "../compile.ts";
import { writeArchive, writeInstaller } from "./release-files.ts";
import { fetchTarget, TARGETS, type Target } from "./targets.ts";

const options = yargs(process.argv.slice(2))
  .scriptName("scripts/release")
  .usage("Builds an archive for each target, with SHA256SUMS and install.sh.")
  .option("target", { type: "array", choices: Object.keys(TARGETS), default: Object.keys(TARGETS) })
  .option("out", { type: "string", default: join(ROOT, "dist/release"), defaultDescription: "dist/release" })
  .option("url", { type: "string", describe: "Where the files will be served, for install.sh to use by default" })
  .version(false)
  .strict()
  .parseSync();

try {
  const out = resolve(options.out);
  mkdirSync(out, { recursive: true });
  // Written last, so that a run which fails leaves nothing that installs.
  rmSync(join(out, "SHA256SUMS"), { force: true });
  writeInstaller(out, options.url);
  const sums: string[] = [];
  for (const target of options.target as Target[]) sums.push(await build(target, out));
  writeFileSync(join(out, "SHA256SUMS"), sums.join(""));
} catch (error) {
  console.error(`release: ${errorMessage(error)}`);
  process.exit(1);
}

async function build(target: Target, out: string): Promise<string> {
  const scratch = mkdtempSync(join(tmpdir(), "cdsh-release-"));
  try {
    await compile({ outfile: join(scratch, "cdsh"), cross: fetchTarget(target, scratch) });
    copyFileSync(join(ROOT, "LICENSE"), join(scratch, "LICENSE"));
    const sum = writeArchive(scratch, target, out);
    process.stdout.write(sum);
    return sum;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
