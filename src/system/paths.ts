import { homedir } from "node:os";
import { resolve } from "node:path";

/** PATH_MAX on Linux. No file can be opened by a longer path. */
export const PATH_LIMIT = 4096;

export function homeDirectory(): string {
  return process.env.HOME || homedir();
}

/** Absolute, relative to `base`, or starting with `~`. The base is asked for only when it is needed. */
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

/** The part of `path` below `root`, which it lies within. */
export function pathBelow(path: string, root: string): string {
  return path.slice(root === "/" ? 1 : root.length + 1);
}

/** With `~` for the home, as people read it. */
export function withTilde(path: string, home: string): string {
  return home !== "/" && isWithin(path, home) ? `~${path.slice(home.length)}` : path;
}
