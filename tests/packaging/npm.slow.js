// These reach the npm registry, so they are run by `npm run test:package` and not by `npm test`.
import { expect, test } from "bun:test";
import { cpSync, existsSync, readdirSync, realpathSync } from "node:fs";
import { userInfo } from "node:os";
import { ROOT } from "../../scripts/compile.ts";
import { Scratch } from "../support/scratch.js";

/** With the developer's own npm settings and cache, which name the registry. */
function npm(cwd, ...args) {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^npm_(?!config_(registry|cache|userconfig)$)/.test(name),
  );
  const PATH = process.env.PATH.split(":")
    .filter((folder) => !folder.includes("node_modules"))
    .join(":");
  const env = { ...Object.fromEntries(inherited), HOME: userInfo().homedir, PATH };
  const { exitCode, stdout, stderr } = Bun.spawnSync(["npm", ...args, "--no-audit", "--no-fund"], { cwd, env });
  expect(exitCode, `${stderr}`).toBe(0);
  return `${stdout}`.trim();
}

/** The working tree as a repository of its own, with nothing installed or built. */
function freshClone(scratch) {
  const files = scratch.git("-c", "safe.directory=*", "ls-files", "-z", "--cached", "--others", "--exclude-standard", {
    cwd: ROOT,
  });
  for (const file of files.split("\0")) {
    if (file && existsSync(`${ROOT}/${file}`)) cpSync(`${ROOT}/${file}`, `${scratch.other}/${file}`);
  }
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "all"],
  ])
    scratch.git(...args, { cwd: scratch.other });
  return scratch.other;
}

async function expectBinary(scratch, command) {
  const file = Bun.file(realpathSync(command));
  expect(await file.slice(0, 4).bytes()).toEqual(await Bun.file(process.execPath).slice(0, 4).bytes());
  expect(scratch.call([command, "-c", "cd sub"]).stderr).toBe(`cdsh: now in ${scratch.sub}\n`);
}

test("a packed tarball holds the binary itself, and needs no script or dependency", async () => {
  const scratch = new Scratch();
  const tarball = npm(freshClone(scratch), "pack", "--pack-destination", scratch.root).split("\n").at(-1);
  npm(scratch.root, "install", "--global", "--prefix", "prefix", "--ignore-scripts", "--offline", `./${tarball}`);
  await expectBinary(scratch, `${scratch.root}/prefix/bin/cdsh`);
  expect(readdirSync(`${scratch.root}/prefix/lib/node_modules/cdsh`)).not.toContain("node_modules");
});

test("a global install from a git URL builds the binary", async () => {
  const scratch = new Scratch();
  npm(scratch.root, "install", "--global", "--prefix", `${scratch.root}/prefix`, `git+file://${freshClone(scratch)}`);
  await expectBinary(scratch, `${scratch.root}/prefix/bin/cdsh`);
});

test("so does an install into a project", async () => {
  const scratch = new Scratch();
  scratch.write("ws/package.json", "{}");
  npm(scratch.ws, "install", `git+file://${freshClone(scratch)}`);
  await expectBinary(scratch, `${scratch.ws}/node_modules/.bin/cdsh`);
});
