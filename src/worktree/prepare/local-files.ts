import { chmodSync, constants, copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { trustedCheckoutAt } from "../../checkout/checkout.ts";
import { git, splitNul } from "../../checkout/git.ts";
import { PathMatcher } from "../../checkout/path-matcher.ts";
import { deniedToPrograms } from "../../guard/host-denials.ts";
import { attempt, errorCode, errorMessage } from "../../system/errors.ts";
import { isFile, readText } from "../../system/files.ts";
import { isWithin, pathBelow } from "../../system/paths.ts";
import { type ByteString, printable, toBytes, toText } from "../../system/text.ts";
import { IN_DEPENDENCIES, trackedFilesIn } from "../dependencies/installs.ts";
import { copiedLink, pathPattern } from "../dependencies/repoint.ts";
import { abridgedNames, contentOf, folderOf, foldersOf, isFileAt, isPlainFolder, lstatIn, pathIn } from "../names.ts";
import { openFilterlessGit } from "../scratch-git.ts";
import { usersHooksFolder } from "./hooks.ts";
import { HOST_FILES } from "./host-files.ts";
import { freeNamesIn, ignoredIn, innermostWhere } from "./ignored.ts";

// Local files are ignored files that a checkout needs, such as `.env`. A new worktree, `root`, gets those of `source`.

const INCLUDE_FILE = ".worktreeinclude";

/** What is copied without a `.worktreeinclude`: the files of dotenv, direnv and mise, and the hosts' instructions. */
const DEFAULT_FILES =
  /(^|\/)(\.env|\.env\.[^/]+|\.envrc|\.?mise(\.[^/]+)?\.local\.toml|\.?mise\/config(\.[^/]+)?\.local\.toml)$/;
const MISE_FOLDERS = [".config/", ".config/mise/", ".mise/", "mise/"];

/** A larger file is data, and is not read. */
const TEXT_LIMIT = 1 << 20;

const MAX_COMPARED_BYTES = 64 << 20;

const LIST_UNTRACKED = ["--literal-pathspecs", "ls-files", "-z", "--others"];
const AS_BYTES = { encoding: "latin1" } as const;

export interface LocalFiles {
  source: string;
  root: string;
  /** The worktree's tracked files. */
  tracked: string[];
  /** Names that are not copied one by one. */
  leftOut: RegExp | null;
}

/** Copies the ignored files that the worktree lacks. Returns what the user should know. */
export async function copyLocalFiles({ source, root, tracked, leftOut }: LocalFiles): Promise<string[]> {
  const list = includeListIn(source);
  const defaults = defaultFiles(source, tracked);
  const requested = list === null ? defaults : listedFiles(source, source);
  const trackedSet = new Set(tracked);
  // A name that ends in a slash is another checkout.
  const files = [...new Set([...requested, ...hookFiles(source)])].filter(
    (name) => !name.endsWith("/") && !trackedSet.has(name) && !leftOut?.test(name),
  );
  const wanted = ignoredIn(source, source, freeNamesIn(root, files));
  const ignoredInBoth = new Set(ignoredIn(root, source, wanted));
  const unignored = wanted.filter((name) => !ignoredInBoth.has(name));
  const isDenied = await deniedToPrograms(source);
  const denied = [...ignoredInBoth].filter((name) => isDenied(`${source}/${toText(name)}`));
  const failures = copyFiles(source, root, [...ignoredInBoth.difference(new Set(denied))]);
  const unmatched = list === null ? [] : await unmatchedLines(source, list, requested);
  const unlisted = list === null ? [] : defaults.filter((name) => !trackedSet.has(name) && !unignored.includes(name));
  const omitted = ignoredIn(source, source, freeNamesIn(root, unlisted));
  return [
    omitted.length > 0 && `not copied, because ${INCLUDE_FILE} does not name them: ${abridgedNames(omitted)}`,
    unignored.length > 0 && `not copied, because this branch does not ignore them: ${abridgedNames(unignored)}`,
    denied.length > 0 && `not copied, because a host's sandbox denies reading them: ${abridgedNames(denied)}`,
    failures.size > 0 &&
      `not copied: ${abridgedNames([...failures.keys()])}: ${errorMessage([...failures.values()][0])}`,
    unmatched.length > 0 && `in ${INCLUDE_FILE}, no untracked file matches: ${abridgedNames(unmatched)}`,
  ].filter((remark) => remark !== false);
}

/** The worktree's local files that `main` lacks, or has with other contents. */
export function editedLocalFiles(main: string | null, root: string): string[] {
  const differs = (name: string): boolean => {
    const own = lstatIn(root, name);
    if (!own?.isFile()) return false;
    if (main === null) return true;
    const theirs = lstatIn(main, name);
    if (!theirs?.isFile() || theirs.size !== own.size) return true;
    if (own.size > MAX_COMPARED_BYTES) return false;
    return !readFileSync(pathIn(root, name)).equals(readFileSync(pathIn(main, name)));
  };
  return ignoredIn(root, root, localFilesIn(root, main).filter(differs));
}

/** A line for the local files that would still use the main checkout's data. */
export function describeSourcePaths(source: string, root: string): string[] {
  const names = localFilesIn(root, source).filter((name) => holdsPath(root, name, source));
  if (names.length === 0) return [];
  return [
    `the path ${printable(source)} is in these local files, so they still lead to that checkout: ${abridgedNames(names)}`,
  ];
}

export function localFilesIn(root: string, main: string | null): string[] {
  const tracked = trackedFilesIn(root);
  const listed = main !== null && includeListIn(main) !== null ? listedFiles(root, main) : [];
  const trackedSet = new Set(tracked);
  return [...new Set([...defaultFiles(root, tracked), ...listed])].filter(
    (name) => !trackedSet.has(name) && !IN_DEPENDENCIES.test(name),
  );
}

function includeListIn(source: string): string | null {
  return isFile(`${source}/${INCLUDE_FILE}`) ? readText(`${source}/${INCLUDE_FILE}`, 16 << 20) : null;
}

/** The untracked files in `root` that the list in `source` names. */
function listedFiles(root: string, source: string): string[] {
  return splitNul(git(root, [...LIST_UNTRACKED, "--ignored", `--exclude-from=${source}/${INCLUDE_FILE}`], AS_BYTES));
}

function holdsPath(root: string, name: string, path: string): boolean {
  const text = Number(lstatIn(root, name)?.size) < TEXT_LIMIT ? contentOf(root, name) : null;
  // A nested worktree's own path starts with the main checkout's.
  return text !== null && pathPattern([toBytes(path)]).test(text.replaceAll(toBytes(root), ""));
}

/**
 * The files that `DEFAULT_FILES` matches, and the hosts' instructions. Only mise's folders and those with tracked files
 * are searched: those of a build or of a package are large, and not the user's.
 */
function defaultFiles(source: string, tracked: string[]): string[] {
  const nonFolderAbove = innermostWhere((folder) => lstatIn(source, folder.slice(0, -1))?.isDirectory() !== true);
  const instructionsByFirstPart = Map.groupBy(
    new Set(HOST_FILES.flatMap((host) => host.instructions)),
    (path) => path.split("/")[0],
  );
  const filesAt = (path: string): string[] => {
    if (!path.endsWith("/")) return isFileAt(source, path) ? [path] : [];
    const names = isPlainFolder(source, path) ? namesInFolder(source, path) : [];
    return names.flatMap((name) => filesAt(path + name + (lstatIn(source, path + name)?.isDirectory() ? "/" : "")));
  };
  const candidatesAt = (folder: string, name: string): string[] => {
    if (DEFAULT_FILES.test(folder + name)) return [folder + name];
    return instructionsByFirstPart.get(name)?.map((path) => folder + path) ?? [];
  };
  return [...new Set([...foldersOf(tracked), ...MISE_FOLDERS])]
    .filter((folder) => nonFolderAbove(folder) === null)
    .flatMap((folder) => namesInFolder(source, folder).flatMap((name) => candidatesAt(folder, name)))
    .flatMap(filesAt);
}

function namesInFolder(source: string, folder: string): string[] {
  return attempt(() => readdirSync(pathIn(source, folder), "latin1")) ?? [];
}

/** The untracked files of a hooks folder inside the checkout. Without them, git would silently skip the hooks. */
function hookFiles(source: string): string[] {
  const folder = usersHooksFolder(source);
  const path = isWithin(folder, source) ? pathBelow(folder, source) : "";
  if (path === "" || /^\.git(\/|$)/.test(path)) return [];
  return splitNul(git(source, [...LIST_UNTRACKED, "--", path], AS_BYTES));
}

/** Returns the error for each name that could not be copied. */
function copyFiles(source: string, root: string, names: string[]): Map<string, unknown> {
  const failures = new Map<string, unknown>();
  const modes = new Map<string, number>();
  const present = new Set([""]);
  const makeFolder = (folder: string): void => {
    if (present.has(folder)) return;
    makeFolder(folderOf(folder));
    if (!lstatIn(root, folder)) {
      mkdirSync(pathIn(root, folder), 0o700);
      modes.set(folder, lstatIn(source, folder)?.mode ?? 0o700);
    }
    present.add(folder);
  };
  for (const name of names) {
    try {
      makeFolder(folderOf(name));
      const entry = lstatIn(source, name);
      if (entry?.isSymbolicLink()) symlinkSync(copiedLink(source, name).target, pathIn(root, name));
      else if (entry?.isFile())
        copyFileSync(pathIn(source, name), pathIn(root, name), constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    } catch (error) {
      failures.set(name, error);
      if (errorCode(error) !== "EEXIST" && lstatIn(root, name)) rmSync(pathIn(root, name));
    }
  }
  // Last, because a folder may be read-only.
  for (const [folder, mode] of [...modes].reverse()) chmodSync(pathIn(root, folder), mode);
  return failures;
}

/** The lines of the include list that match no file. `names` are the files that the whole list matches. */
async function unmatchedLines(source: string, list: string, names: string[]): Promise<string[]> {
  const literalMatches = new Set([...names, ...foldersOf(names)].map((name) => name.replace(/\/$/, "")));
  const linesToTest = list
    .replace(/^\ufeff/, "")
    .split(/\r?\n/)
    .map((line) => line.replace(/(?<!\\) +$/, ""))
    .filter((line) => !/^($|#|!)/.test(line) && !literalMatches.has(toBytes(line.replace(/^\/|\/$/g, ""))));
  const checkout = trustedCheckoutAt(source);
  if (linesToTest.length === 0 || checkout === null) return [];
  using filterless = openFilterlessGit(checkout.commonDirectory);
  const files = names.map((name) => ({ path: name as ByteString }));
  const matcher = new PathMatcher(filterless, checkout, files);
  const unmatched: string[] = [];
  for (const line of linesToTest) if ((await matcher.ignoredBy([line])).size === 0) unmatched.push(toBytes(line));
  return unmatched;
}
