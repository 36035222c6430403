// Runs on Node, because Bun is one of the things that it installs.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";

const lockfile = readFileSync("package-lock.json", "utf8");
const installedFrom = "node_modules/.cdsh-lockfile";

if (!existsSync(installedFrom) || readFileSync(installedFrom, "utf8") !== lockfile) {
  // A global install from git passes its own settings down, and they would send these packages elsewhere.
  const here = ["--global=false", "--location=project", "--prefix=.", "--dry-run=false"];
  const { status } = spawnSync("npm", ["ci", ...here, "--include=dev", "--no-audit", "--no-fund", "--loglevel=error"], {
    env: { ...process.env, CDSH_SETTING_UP: "1" },
    stdio: ["ignore", 2, 2],
  });
  if (status !== 0) process.exit(status ?? 1);
  writeFileSync(installedFrom, lockfile);
}
