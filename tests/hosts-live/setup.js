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

if (!existsSync(join(LAB, "node/bin/node"))) {
  if (!Bun.which("micromamba")) fail(`the hosts need Node 24. Install micromamba, or unpack Node into ${LAB}/node.`);
  run("micromamba", "create", "-y", "-q", "-p", join(LAB, "node"), "-c", "conda-forge", "nodejs=24");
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
