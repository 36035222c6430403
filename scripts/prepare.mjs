// npm runs this before it packs the project or installs it from git, so that the package holds the binary itself.
import { spawnSync } from "node:child_process";

// The build's own `npm ci` runs it too.
if (!process.env.CDSH_SETTING_UP) {
  await import("./setup.mjs");
  process.exit(spawnSync("node_modules/.bin/bun", ["scripts/build.ts"], { stdio: ["ignore", 2, 2] }).status ?? 1);
}
