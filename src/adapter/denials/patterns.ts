import { dirname, resolve } from "node:path";
import type { Access } from "../../guard/check.ts";
import type { Denial, PathTest } from "../../guard/host-denials.ts";
import { absolutePath, isWithin, pathBelow } from "../../system/paths.ts";
import { resolveLinks } from "../../system/resolve-links.ts";

// The forms of path pattern that hosts' rules share.

/** A glob below a folder. The folder's name is not read as a pattern. */
export interface Pattern {
  folder: string;
  glob: string;
}

/** The folders at the start of a glob, up to the first name that holds a wildcard. */
export function fixedPartOf(glob: string): string {
  return glob.replace(/[^/]*[*?[{].*/s, "");
}

/** Splits `text`, such as `~/keys/*.pem`, into its folder and its glob. A relative `text` starts from `base`. */
export function patternAt(base: string, text: string): Pattern {
  const fixed = fixedPartOf(text);
  const folder = resolveLinks(resolve(absolutePath(fixed || ".", () => base)));
  return { folder, glob: text.slice(fixed.length).replace(/(^|\/)\*\*$|\/$/, "") };
}

/** As `patternAt`, for permission rules in which `/x` is relative to `base`, and `//x` is absolute. */
export function rulePatternAt(base: string, text: string): Pattern {
  return patternAt(base, text.replace(/^\//, ""));
}

/** A pattern that matches a folder covers all that is in it. */
export function covers({ folder, glob }: Pattern, path: string): boolean {
  if (!isWithin(path, folder)) return false;
  const matcher = new Bun.Glob(glob);
  return glob === "" || withAncestors(pathBelow(path, folder)).some((each) => matcher.match(each));
}

/** Tests for the files that these lines of a `.gitignore` in `folder` would ignore. */
export function ignoredBy(folder: string, lines: string[]): PathTest {
  const rules = lines
    .map((line) => line.replace(/\r$/, "").replace(/(?<!\\) +$/, ""))
    .filter((line) => line !== "" && !line.startsWith("#"))
    .map((line) => {
      const text = line.replace(/^!/, "");
      const glob = text.replace(/^\/|\/$/g, "").replace(/[{}]|^!/g, "\\$&");
      const isAnchored = /\/./.test(text);
      const matcher = new Bun.Glob(isAnchored ? glob : `**/${glob}`);
      return { matcher, isException: text !== line, needsFolder: text.endsWith("/") };
    });
  return (path) =>
    isWithin(path, folder) &&
    withAncestors(pathBelow(path, folder)).some((each, levelsUp) => {
      const last = rules.findLast(({ matcher, needsFolder }) => (levelsUp > 0 || !needsFolder) && matcher.match(each));
      return last?.isException === false;
    });
}

/**
 * Turns a sandbox's deny and allow lists into denials; the longest matching pattern decides. A pattern that covers the
 * whole project is left out, since the project and its worktrees are let in.
 */
export function sandboxDenials(
  { source, access, project }: { source: string; access: Access; project: string },
  denied: Pattern[],
  allowed: Pattern[] = [],
): Denial[] {
  const applicable = denied.filter((pattern) => !covers(pattern, project));
  const longestMatch = (patterns: Pattern[], path: string): number =>
    Math.max(0, ...patterns.filter((each) => covers(each, path)).map(({ folder, glob }) => (folder + glob).length));
  const matches: PathTest = (path) => longestMatch(applicable, path) >= Math.max(longestMatch(allowed, path), 1);
  return applicable.length === 0 ? [] : [{ source, access, against: ["command", "program"], matches }];
}

/** Extends a sandbox's denial to the file tools, for a host that applies it to both. */
export function alsoForFileTools(denial: Denial): Denial {
  return { ...denial, against: [...denial.against, "file-tool"] };
}

/** For `a/b/c`: `a/b/c`, `a/b` and `a`. */
function withAncestors(path: string): string[] {
  if (path === "") return [];
  return path.includes("/") ? [path, ...withAncestors(dirname(path))] : [path];
}
