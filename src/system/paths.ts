/** PATH_MAX on Linux. No file can be opened by a longer path. */
export const PATH_LIMIT = 4096;

export function homeDirectory(): string {
  return process.env.HOME || process.getBuiltinModule("node:os").homedir();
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

// Loading `node:path` costs a fifteenth of a whole call, so these stand in for it.

export function basename(path: string): string {
  const trimmed = withoutEndSlashes(path);
  return trimmed.slice(trimmed.lastIndexOf("/") + 1);
}

export function dirname(path: string): string {
  const trimmed = withoutEndSlashes(path);
  const slash = trimmed.lastIndexOf("/");
  return slash < 0 ? "." : trimmed.slice(0, slash) || "/";
}

/** Each path from the one before, without `.` and `..`. The first is from the process directory. */
export function resolve(...paths: string[]): string {
  let resolved = "";
  for (const path of paths[0]?.startsWith("/") ? paths : [process.cwd(), ...paths]) {
    if (path.startsWith("/")) resolved = "";
    for (const name of path.split("/")) {
      if (name === "..") resolved = resolved.slice(0, Math.max(0, resolved.lastIndexOf("/")));
      else if (name !== "" && name !== ".") resolved += `/${name}`;
    }
  }
  return resolved || "/";
}

function withoutEndSlashes(path: string): string {
  let end = path.length;
  while (end > 1 && path[end - 1] === "/") end--;
  return path.slice(0, end);
}
