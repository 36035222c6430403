import { resolve } from "node:path";
import { realPathOrGiven } from "./native-files.ts";

/** PATH_MAX on Linux. No file can be opened by a longer path. */
export const PATH_LIMIT = 4096;

export function homeDirectory(): string {
  // Importing `node:os` would add most of a millisecond to every call.
  return process.env.HOME || process.getBuiltinModule("node:os").homedir();
}

/** Resolves a path that is absolute, starts with `~`, or is relative to `base`. Only the last kind calls `base`. */
export function absolutePath(path: string, base: () => string): string {
  if (path === "~" || path.startsWith("~/")) return resolve(homeDirectory(), `.${path.slice(1)}`);
  return path.startsWith("/") ? resolve(path) : resolve(base(), path);
}

/** Whether `path` is `root` or lies under it, by whole components. */
export function isWithin(path: string, root: string): boolean {
  return path === root || path.startsWith(root === "/" ? root : `${root}/`);
}

/** An XDG base directory. The specification says to ignore a relative value. */
export function xdgDirectory(variable: string, fallback: string): string {
  const value = process.env[variable];
  return value?.startsWith("/") ? value : `${homeDirectory()}/${fallback}`;
}

/** The folders for temporary files, as real paths. */
export function temporaryFolders(): string[] {
  return ["/tmp", process.env.TMPDIR || "/tmp"].map(realPathOrGiven);
}

/** The part of `path` below `root`, which it lies within. */
export function pathBelow<Path extends string>(path: Path, root: string): Path {
  return path.slice(root === "/" ? 1 : root.length + 1) as Path;
}

/** The path as people read it, with `~` for the home folder. */
export function withTilde(path: string, home: string): string {
  return home !== "/" && isWithin(path, home) ? `~${path.slice(home.length)}` : path;
}
