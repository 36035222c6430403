// Tries to bring back what was destroyed, as a user would, through the public commands alone.
import { isUtf8 } from "node:buffer";
import { existsSync, lstatSync, mkdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { bytesOf, holds } from "./oracle.js";
import { PROJECT, WORKTREE } from "./project.js";

const USAGE = 2;

const isWithin = (path, folder) => `${path}/`.startsWith(`${folder}/`);

/** An argument is UTF-8, so a name that is not is reached through its folder. */
function argumentFor(path) {
  return isUtf8(bytesOf(path)) ? bytesOf(path).toString() : argumentFor(dirname(path));
}

/** Removes what is at the path, or in its way, so that nothing is merged into the restored file. */
function clear(path) {
  if (dirname(path) === "/") return;
  const parent = dirname(path);
  if (!existsSync(bytesOf(`${parent}/.`)) || lstatSync(bytesOf(parent)).isSymbolicLink()) clear(parent);
  else rmSync(bytesOf(path), { recursive: true, force: true });
}

/** Returns the destroyed items that are neither there nor came back. */
export async function restoreAll({ oracle, cdsh, fault, restoresBy }) {
  let missing = [...oracle.destroyed.values()];
  const look = () => {
    const reading = oracle.read();
    missing = missing.filter((item) => !holds(reading, item));
  };
  const inCheckout = (cwd, args) => {
    mkdirSync(cwd, { recursive: true });
    return cdsh(args, { cwd });
  };
  const list = async (...args) => {
    const changes = new Map();
    for (const cwd of existsSync(WORKTREE) ? [WORKTREE, PROJECT] : [PROJECT]) {
      const { code, stdout, stderr } = await inCheckout(cwd, ["changes", "--json", ...args]);
      // The first release, which shows that this test finds losses, has no `--path`.
      if (code === USAGE && args[0] === "--path") return list("--all");
      if (code !== 0) fault(`changes ${args.join(" ")} exited ${code}: ${stderr}`);
      else for (const change of JSON.parse(stdout)) changes.set(change.id, { ...change, cwd });
    }
    return [...changes.values()].sort((a, b) => b.id - a.id);
  };
  const undo = async ({ id, cwd }, paths) => {
    await inCheckout(cwd, ["undo", String(id), ...paths.flatMap((path) => ["--path", path]), "--force", "--yes"]);
    look();
  };
  const missingPaths = () => [...new Set(missing.map(({ path }) => argumentFor(path)))];

  look();
  const changes = await list("--all");
  for (const change of changes) {
    if (missing.length === 0) break;
    const isListed = (path) => change.files.some((file) => isWithin(file.path, path) || isWithin(path, file.path));
    const paths = restoresBy === "path" ? missingPaths().filter(isListed) : [];
    if (restoresBy === "change" || paths.length > 0) await undo(change, paths);
  }
  // What is left gets every change that could hold it: first whole, then one path at a time.
  for (const change of restoresBy === "path" ? changes : []) if (missing.length > 0) await undo(change, []);
  for (const path of new Set(missing.map((item) => item.path))) {
    const isMissing = () => missing.some((item) => item.path === path);
    for (const change of isMissing() ? await list("--path", argumentFor(path)) : []) {
      if (!isMissing()) break;
      if (!path.includes("/.git")) {
        Bun.spawnSync(["chmod", "-R", "u+w", PROJECT, WORKTREE], { stderr: "ignore" });
        clear(path);
      }
      await undo(change, [argumentFor(path)]);
    }
  }
  return missing;
}
