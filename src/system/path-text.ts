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
