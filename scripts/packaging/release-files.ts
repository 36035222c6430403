import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellQuote } from "../../src/system/text.ts";
import { ROOT } from "../compile.ts";
import { run, type Target } from "./targets.ts";

/** Packs `cdsh` and `LICENSE` from `folder`. Returns the archive's line for SHA256SUMS. */
export function writeArchive(folder: string, target: Target, out: string): string {
  const name = `cdsh-${target}.tar.gz`;
  run(["tar", "--format=ustar", "-czf", join(out, name), "cdsh", "LICENSE"], folder);
  return `${Bun.SHA256.hash(readFileSync(join(out, name)), "hex")}  ${name}\n`;
}

export function writeInstaller(out: string, url: string | undefined): void {
  const script = readFileSync(join(ROOT, "scripts/install.sh"), "utf8");
  const stamped = url ? script.replace(/^published_at=$/m, () => `published_at=${shellQuote(url)}`) : script;
  writeFileSync(join(out, "install.sh"), stamped, { mode: 0o755 });
}
