// npm runs this before it packs the project or installs it from git, so that the package holds the binary itself.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, unlinkSync, writeFileSync } from "node:fs";

const BUN = "node_modules/.bin/bun";

// The build's own `npm ci` runs it too.
if (!process.env.CDSH_SETTING_UP) {
  if (isPreparingGitClone()) undoGlobalLink();
  if (!existsSync("dist/cdsh"))
    announce("cdsh: fetching its build tools and compiling. This can take a few minutes.\n");
  if (spawnSync(BUN, ["--version"]).status !== 0) await import("./setup.mjs");
  process.exit(spawnSync(BUN, ["scripts/build.ts"], { stdio: ["ignore", 2, 2] }).status ?? 1);
}

/** npm hides what an installing script prints, so this goes straight to the terminal. */
function announce(line) {
  try {
    writeFileSync("/dev/tty", `\r${line}`, { flag: "r+" });
  } catch {
    process.stderr.write(line);
  }
}

function isPreparingGitClone() {
  return Boolean(process.env._PACOTE_NO_PREPARE_);
}

/**
 * `npm install --global GIT-URL` passes `--global` to the install that it runs in its temporary clone, which links the
 * clone into the package's place. npm would then unpack the package over the files that it is reading.
 */
function undoGlobalLink() {
  const place = `${process.env.npm_config_global_prefix}/lib/node_modules/${process.env.npm_package_name}`;
  if (!existsSync(place) || realpathSync(place) !== process.cwd()) return;
  unlinkSync(place);
  mkdirSync(place);
}
