// Installs the pinned hosts into $CDSH_LAB. They run only inside the jail of rig.js.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { HOSTS } from "./hosts.js";
import { LAB } from "./lab.js";

const missing = ["unshare", "ip", "bwrap", "rg", "tmux", "direnv", "git", "npm"].filter(
  (program) => !Bun.which(program),
);
if (process.platform !== "linux" || missing.length > 0)
  fail(`the host tests need Linux, and these programs: ${missing.join(", ")}`);

/** For each folder of the lab, a program that shows it to be there, and its packages on conda-forge. */
const TOOLS = {
  node: ["node", "nodejs=24"],
  tools: ["git-lfs", "git>=2.50", "git-lfs", "pre-commit"],
  extras: ["pwsh", "powershell", "fish", "uv"],
};

for (const [folder, [program, ...packages]] of Object.entries(TOOLS)) {
  if (existsSync(join(LAB, folder, "bin", program))) continue;
  if (!Bun.which("micromamba")) fail(`the tests need ${packages.join(", ")} in ${LAB}/${folder}. Install micromamba.`);
  run("micromamba", "create", "-y", "-q", "-p", join(LAB, folder), "-c", "conda-forge", ...packages);
}

for (const { folder, name, version, args = [] } of HOSTS.map((host) => host.install)) {
  if (installedVersion(folder, name) !== version) {
    run("npm", "install", "--silent", "--ignore-scripts", "--prefix", join(LAB, folder), `${name}@${version}`, ...args);
  }
}

function installedVersion(folder, name) {
  const manifest = join(LAB, folder, "node_modules", name, "package.json");
  return existsSync(manifest) ? JSON.parse(readFileSync(manifest, "utf8")).version : null;
}

function run(...argv) {
  if (!Bun.spawnSync(argv, { stdio: ["ignore", "inherit", "inherit"] }).success) fail(`failed: ${argv.join(" ")}`);
}

function fail(message) {
  console.error(message);
  process.exit(1);
}
