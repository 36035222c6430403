// Runs on Node, because Bun is one of the things that it installs.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";

const lockfile = readFileSync("package-lock.json", "utf8");
const installedFrom = "node_modules/.cdsh-lockfile";

if (!existsSync(installedFrom) || readFileSync(installedFrom, "utf8") !== lockfile) {
  const { status } = spawnSync("npm", ["ci", "--include=dev", "--no-audit", "--no-fund", "--loglevel=error"], {
    stdio: ["ignore", 2, 2],
  });
  if (status !== 0) process.exit(status ?? 1);
  writeFileSync(installedFrom, lockfile);
}
