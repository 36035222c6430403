import { copyFileSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { uniqueName } from "../system/atomic.ts";
import { pathBelow } from "../system/paths.ts";
import { type ByteString, toText } from "../system/text.ts";
import type { Checkout } from "./checkout.ts";
import { assumedUnchanged } from "./files.ts";
import { type Git, withFilterlessGit } from "./filterless.ts";
import { items, listOf } from "./git.ts";

export interface DirtyFile {
  /** From the checkout's root. It ends in a slash for an ignored folder, and for another repository. */
  path: ByteString;
  /** A tracked file may have both. */
  is: ("staged" | "unstaged" | "untracked" | "ignored")[];
  /** Git's id for its content, where HEAD or the index has the file. */
  inHead?: string;
  inIndex?: string;
}

export interface StatusOptions {
  withIgnored?: boolean;
  /** Also the files that git is told to assume unchanged, as all are with `core.ignoreStat`. A discard overwrites them. */
  withAssumed?: boolean;
}

const BYTES = { encoding: "latin1" } as const;
const TRACKED = /^1 (.)(.) \S+ \d+ \d+ \d+ (\w+) (\w+) (.*)/s;
const UNMERGED = /^u (?:\S+ ){9}(.*)/s;

/** One `git status`, which runs no filter and takes no lock. `folder` is a private one for its use. */
export function dirtyFiles(
  checkout: Checkout,
  folder: string,
  { withIgnored, withAssumed }: StatusOptions = {},
): DirtyFile[] {
  const flags = ["--porcelain=v2", "-z", "--no-renames", "--ignore-submodules", "--untracked-files=all"];
  const args = ["--no-optional-locks", "status", ...flags, ...(withIgnored ? ["--ignored=matching"] : [])];
  const status = (git: Git): string =>
    withAssumed ? assumingNothing(git, args, checkout.gitDirectory, folder) : git(args, BYTES);
  return items(withFilterlessGit(checkout, folder, status)).map(dirtyFileOf);
}

/** Runs a git command that looks at every file, also those marked as unchanged. A copy of the index may go in `folder`. */
export function assumingNothing(git: Git, args: string[], gitDirectory: string, folder: string): string {
  const assumed = assumedUnchanged(git(["ls-files", "-v", "-z"], BYTES));
  if (assumed.length === 0) return git(args, BYTES);
  const variables = { GIT_INDEX_FILE: `${folder}/index-${uniqueName()}` };
  const settings = ["-c", "core.splitIndex=false", "-c", "core.ignoreStat=false"];
  try {
    copyFileSync(`${gitDirectory}/index`, variables.GIT_INDEX_FILE);
    git([...settings, "update-index", "--no-assume-unchanged", "-z", "--stdin"], {
      ...BYTES,
      variables,
      input: listOf(assumed),
    });
    return git([...settings, ...args], { ...BYTES, variables });
  } finally {
    rmSync(variables.GIT_INDEX_FILE, { force: true });
  }
}

function dirtyFileOf(line: string): DirtyFile {
  if (/^[?!]/.test(line)) return { path: line.slice(2) as ByteString, is: [line[0] === "?" ? "untracked" : "ignored"] };
  const [, staged, unstaged, head, index, path = UNMERGED.exec(line)?.[1]] = TRACKED.exec(line) ?? [];
  const [inHead, inIndex] = [head, index].map((id) => (/^0+$/.test(id ?? "") ? undefined : id));
  const is: DirtyFile["is"] = [];
  if (staged !== ".") is.push("staged");
  if (unstaged !== ".") is.push("unstaged");
  return { path: path as ByteString, is, inHead, inIndex };
}

/** Which paths these pathspecs select when git runs in `directory`, so that one status serves a whole command. */
export function pathspecMatcher(pathspecs: string[], directory: string, root: string): (path: ByteString) => boolean {
  const specs = pathspecs.map((spec) => readPathspec(spec, directory, root));
  const [excluding, including] = [true, false].map((wanted) => specs.filter(({ excludes }) => excludes === wanted));
  return (bytes) => {
    const path = toText(bytes).replace(/\/$/, "");
    const selects = ({ matches }: (typeof specs)[number]): boolean => matches(path);
    return (including?.length === 0 || including?.some(selects) === true) && !excluding?.some(selects);
  };
}

function readPathspec(spec: string, directory: string, root: string) {
  const [, long = "", short = "", rest = spec] = /^:(?:\(([^)]*)\)|([/!^]*):?)(.*)/s.exec(spec) ?? [];
  const magic = long.split(",");
  const folded = (text: string): string => (magic.includes("icase") ? text.toLowerCase() : text);
  const whole = resolve(magic.includes("top") || short.includes("/") ? root : directory, rest);
  const pattern = folded(pathBelow(whole, root));
  // Unless `glob` is given, a wildcard also matches a slash.
  const flat = (text: string): string => (magic.includes("glob") ? text : text.replaceAll("/", "\x01"));
  const glob =
    /[*?[]/.test(rest) && !magic.includes("literal") && new Bun.Glob(flat(pattern).replace(/^!|[{}]/g, "\\$&"));
  const matches = (given: string): boolean => {
    const path = folded(given);
    return whole === root || `${path}/`.startsWith(`${pattern}/`) || (glob !== false && glob.match(flat(path)));
  };
  return { excludes: magic.includes("exclude") || /[!^]/.test(short), matches };
}
