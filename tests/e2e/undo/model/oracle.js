// What calls have destroyed, worked out from plain readings of the disk. Nothing here knows cdsh.
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { DOCUMENTS, PROJECT, WORKTREE } from "./project.js";

/** A build remakes `node_modules`, cdsh edits `.claude` to let that host into worktrees, and `many` only adds size. */
const SKIPPED = ["node_modules", ".claude", "many"];

/** Paths are latin1, so that any bytes fit. */
export const bytesOf = (path) => Buffer.from(path, "latin1");

function git(directory, ...args) {
  const { stdout } = Bun.spawnSync(["git", `--git-dir=${directory}`, ...args], { cwd: "/", stderr: "ignore" });
  return stdout.toString().split("\n").filter(Boolean);
}

/**
 * An item is `{ kind, path, state }`: a file, a link, an empty folder, a git object or a ref. A reading is a map of
 * items, under keys that are equal when the items are.
 */
export class Oracle {
  /** The items that a call destroyed, each with `by`, the number of the step. */
  destroyed = new Map();
  /** The objects that a ref, a reflog or an index has led to. Others are git's garbage. */
  #reached = new Set();

  read() {
    const reading = new Map();
    const add = (item, key = `${item.path}\0${item.state}`) => reading.set(key, item);
    const visit = (path) => {
      const facts = lstatSync(bytesOf(path), { throwIfNoEntry: false });
      if (!facts) return;
      const mode = (facts.mode & 0o777).toString(8);
      if (facts.isSymbolicLink()) add({ kind: "link", path, state: `to ${readlinkSync(bytesOf(path), "latin1")}` });
      else if (facts.isFile()) {
        const state = `mode ${mode}, ${facts.size} bytes, hash ${Bun.hash(readFileSync(bytesOf(path))).toString(36)}`;
        // The names of a hard link are one file, which may come back under any of them.
        add({ kind: "file", path, state, isLinked: facts.nlink > 1 });
      } else if (path.endsWith("/.git")) {
        for (const name of ["config", "hooks/pre-push"]) visit(`${path}/${name}`);
        this.#readRepository(path, add);
      } else {
        const names = readdirSync(bytesOf(path), "latin1");
        if (names.length === 0 && !ROOTS.includes(path)) add({ kind: "folder", path, state: `mode ${mode}` });
        for (const name of names) if (!SKIPPED.includes(name)) visit(`${path}/${name}`);
      }
    };
    ROOTS.forEach(visit);
    return reading;
  }

  #readRepository(path, add) {
    const reachable = git(path, "rev-list", "--objects", "--all", "--reflog", "--indexed-objects");
    for (const line of reachable) if (!line.includes(" many/")) this.#reached.add(line.slice(0, 40));
    for (const line of git(path, "cat-file", "--batch-all-objects", "--unordered", "--batch-check")) {
      const [id, type] = line.split(" ");
      if (this.#reached.has(id)) add({ kind: "object", path, state: `${type} ${id}` });
    }
    for (const line of git(path, "show-ref")) add({ kind: "ref", path, state: line });
  }

  /** Notes the items that went between two readings, of those that the call is `answerable` for. */
  noteDestroyed(before, after, answerable, by) {
    const repositories = new Set(after.values().flatMap(({ kind, path }) => (kind === "object" ? [path] : [])));
    for (const [key, item] of before) {
      if (!answerable.has(key) || holds(after, item)) continue;
      // Undo moves no branch, so a ref counts only when its whole repository went.
      if (item.kind === "ref" && (repositories.has(item.path) || isFolder(item.path))) continue;
      this.destroyed.set(key, { ...item, by });
    }
  }
}

const ROOTS = [PROJECT, WORKTREE, DOCUMENTS];

function isFolder(path) {
  try {
    return lstatSync(bytesOf(path)).isDirectory();
  } catch (error) {
    if (!["ENOENT", "ENOTDIR", "ELOOP"].includes(error.code)) throw error;
    return false;
  }
}

/** Whether a reading, which must be the newest, has the item. An empty folder that has been filled is still there. */
export function holds(reading, { kind, path, state, isLinked }) {
  if (reading.has(`${path}\0${state}`)) return true;
  if (kind === "folder") return isFolder(path) && readdirSync(bytesOf(path)).length > 0;
  return Boolean(isLinked) && reading.values().some((other) => other.state === state);
}
