import { lstatSync, type Stats } from "node:fs";
import { namesBelow, raw } from "../system/byte-paths.ts";
import { attempt } from "../system/errors.ts";
import { type ByteString, toText } from "../system/text.ts";

// Matches a shell's pattern against the files on disk. All strings here hold bytes.

export interface GlobScope {
  directory: string | null;
  matchesDotFiles: boolean;
  /** Counts work that the text's length does not bound. False once there has been too much. */
  spend(steps: number): boolean;
}

/** The most entries that `**` looks at, since bash would look at none of them. */
const RECURSION_LIMIT = 20_000;

/**
 * The paths that match, sorted. Null if they cannot be known. `pattern` is for `Bun.Glob`. A `**` descends, as in zsh
 * and fish, so the result also covers what bash matches.
 */
export function globMatches(pattern: string, scope: GlobScope): string[] | null {
  if (scope.directory === null && !pattern.startsWith("/")) return null;
  const base = pattern.startsWith("/") ? "" : `${scope.directory}/`;
  // fish's `**.txt` descends too. A closing `**` is covered by the folders that `*` matches.
  const segments = pattern.replace(/(?<=^|\/)\*\*(?=[^/*])/g, "**/*").split("/");
  let paths: string[] | null = [""];
  for (const [index, segment] of segments.entries()) {
    const isLast = index === segments.length - 1;
    if (segment === "**" && !isLast) paths = withFoldersBelow(base, paths, scope);
    else paths = matchesIn(base, paths, segment, scope)?.map((path) => (isLast ? path : `${path}/`)) ?? null;
    if (paths === null) return null;
  }
  return paths.filter((path) => exists(base + path)).sort();
}

function matchesIn(base: string, folders: string[], segment: string, scope: GlobScope): string[] | null {
  const glob = /[*?[{]/.test(segment.replace(/\\./gs, "")) ? new Bun.Glob(toText(segment)) : null;
  const isShown = (name: string): boolean => scope.matchesDotFiles || /^\{?\./.test(segment) || !name.startsWith(".");
  const found: string[] = [];
  for (const folder of folders) {
    const names = glob ? namesIn(base + folder) : [segment.replace(/\\(.)/gs, "$1")];
    if (!scope.spend(names.length)) return null;
    for (const name of names) if (!glob || (isShown(name) && glob.match(toText(name)))) found.push(folder + name);
  }
  return found;
}

/** Like the shells, it follows no link and enters no hidden folder. Nor does it enter packages, which undo leaves out. */
function withFoldersBelow(base: string, tops: string[], scope: GlobScope): string[] | null {
  const folders = [...tops];
  let seen = 0;
  for (const folder of folders) {
    const names = namesIn(base + folder).filter((name) => !name.startsWith(".") && name !== "node_modules");
    seen += names.length;
    if (seen > RECURSION_LIMIT || !scope.spend(names.length)) return null;
    for (const name of names) if (entryAt(base + folder + name)?.isDirectory()) folders.push(`${folder}${name}/`);
  }
  return folders;
}

function namesIn(folder: string): string[] {
  return attempt(() => namesBelow(folder as ByteString)) ?? [];
}

function entryAt(path: string): Stats | null {
  return attempt(() => lstatSync(raw(path), { throwIfNoEntry: false })) ?? null;
}

export function exists(path: string): boolean {
  return entryAt(path) !== null;
}
