// Installs the pinned hosts into $CDSH_LAB. They run only inside the jail of rig.js.
import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { DSH_ARGUMENTS, DSH_VERSION } from "./dsh-install.js";

const lab = process.env.CDSH_LAB ?? join(homedir(), ".cache/cdsh-lab");

const PACKAGES = {
  "claude-code": ["@anthropic-ai/claude-code", "2.1.358"],
  codex: ["@openai/codex", "0.177.3"],
  "gemini-cli": ["@google/gemini-cli", "0.72.0"],
  "opencode-ai": ["opencode-ai", "1.19.5"],
  "pi-coding-agent": ["@earendil-works/pi-coding-agent", "1.10.0"],
};

const missing = ["unshare", "ip", "bwrap", "rg", "git", "npm"].filter((program) => !Bun.which(program));
if (process.platform !== "linux" || missing.length > 0)
  fail(`the host tests need Linux, and these programs: ${missing.join(", ")}`);

if (!existsSync(join(lab, "node/bin/node"))) {
  if (!Bun.which("micromamba")) fail(`the hosts need Node 24. Install micromamba, or unpack Node into ${lab}/node.`);
  run("micromamba", "create", "-y", "-q", "-p", join(lab, "node"), "-c", "conda-forge", "nodejs=24");
}

for (const [folder, [name, version]] of Object.entries(PACKAGES)) {
  if (installedVersion(folder, name) !== version) {
    run("npm", "install", "--silent", "--ignore-scripts", "--prefix", join(lab, folder), `${name}@${version}`);
  }
}

if (installedVersion("dsh", "@deepseek-ai/dsh") !== DSH_VERSION) {
  run("npm", "install", "--silent", "--ignore-scripts", "--prefix", join(lab, "dsh"), ...DSH_ARGUMENTS);
}

function installedVersion(folder, name) {
  const manifest = join(lab, folder, "node_modules", name, "package.json");
  return existsSync(manifest) ? JSON.parse(readFileSync(manifest, "utf8")).version : null;
}

function run(...argv) {
  if (!Bun.spawnSync(argv, { stdio: ["ignore", "inherit", "inherit"] }).success) fail(`failed: ${argv.join(" ")}`);
}

function fail(message) {
  console.error(message);
  process.exit(1);
}
