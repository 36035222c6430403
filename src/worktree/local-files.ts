import { chmodSync, constants, copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { git, items } from "../checkout/git.ts";
import { deniedToPrograms } from "../guard/host-denials.ts";
import { errorCode, errorMessage } from "../system/errors.ts";
import { isFile, readText } from "../system/files.ts";
import { isWithin, pathBelow } from "../system/paths.ts";
import { printable, toBytes, toText } from "../system/text.ts";
import { usersHooksFolder } from "./hooks.ts";
import { HOST_FILES } from "./host-files.ts";
import { ignoredIn, inherited, vacantIn } from "./ignored.ts";
import { IN_DEPENDENCIES, trackedIn } from "./installs.ts";
import { copiedLink } from "./links.ts";
import { below, contentOf, entryAt, folderOf, foldersOf, isFileAt, isPlainFolder, some } from "./names.ts";
import { pathPattern } from "./repoint.ts";

const LIST = ".worktreeinclude";

/** What is copied when there is no list: the files of dotenv, direnv and mise, and the hosts' instructions. */
const USUAL =
  /(^|\/)(\.env|\.env\.[^/]+|\.envrc|\.?mise(\.[^/]+)?\.local\.toml|\.?mise\/config(\.[^/]+)?\.local\.toml)$/;
const MISE_FOLDERS = [".config/", ".config/mise/", ".mise/", "mise/"];

/** A larger file is data, and is not read. */
const TEXT_LIMIT = 1 << 20;

const COMPARED_LIMIT = 64 << 20;

const UNTRACKED = ["--literal-pathspecs", "ls-files", "-z", "--others"];
const BYTES = { encoding: "latin1" } as const;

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
  const list = listIn(source);
  const usual = usualFiles(source, tracked);
  const named = list === null ? usual : listedFiles(source, source);
  const isTracked = new Set(tracked);
  // A name that ends in a slash is another checkout.
  const files = [...new Set([...named, ...hookFiles(source)])].filter(
    (name) => !name.endsWith("/") && !isTracked.has(name) && !leftOut?.test(name),
  );
  const wanted = ignoredIn(source, source, vacantIn(root, files));
  const safe = new Set(ignoredIn(root, source, wanted));
  const exposed = wanted.filter((name) => !safe.has(name));
  const isDenied = await deniedToPrograms(source);
  const denied = [...safe].filter((name) => isDenied(`${source}/${toText(name)}`));
  const failures = copyFiles(source, root, [...safe.difference(new Set(denied))]);
  const idle = list === null ? [] : unmatchedLines(toBytes(list.replace(/^\ufeff/, "")), named);
  const omitted =
    list === null
      ? []
      : ignoredIn(
          source,
          source,
          vacantIn(
            root,
            usual.filter((name) => !isTracked.has(name) && !exposed.includes(name)),
          ),
        );
  return [
    omitted.length > 0 && `not copied, because ${LIST} does not name them: ${some(omitted)}`,
    exposed.length > 0 && `not copied, because this branch does not ignore them: ${some(exposed)}`,
    denied.length > 0 && `not copied, because a host's sandbox denies reading them: ${some(denied)}`,
    failures.size > 0 && `not copied: ${some([...failures.keys()])}: ${errorMessage([...failures.values()][0])}`,
    idle.length > 0 && `in ${LIST}, no untracked file matches: ${some(idle)}`,
  ].filter((remark) => remark !== false);
}

/** The worktree's local files that `main` lacks, or has with other contents. */
export function editedLocalFiles(main: string | null, root: string): string[] {
  const differs = (name: string): boolean => {
    const [own, theirs] = [entryAt(root, name), main === null ? null : entryAt(main, name)];
    if (!own?.isFile()) return false;
    if (main === null || !theirs?.isFile() || theirs.size !== own.size) return true;
    if (own.size > COMPARED_LIMIT) return false;
    return !readFileSync(below(root, name)).equals(readFileSync(below(main, name)));
  };
  return ignoredIn(root, root, localFilesIn(root, main).filter(differs));
}

/** A line for the local files that would still use the main checkout's data. */
export function describeLeadsBack(source: string, root: string): string[] {
  const names = localFilesIn(root, source).filter((name) => holdsPath(root, name, source));
  if (names.length === 0) return [];
  return [`the path ${printable(source)} is in these local files, so they still lead to that checkout: ${some(names)}`];
}

export function localFilesIn(root: string, main: string | null): string[] {
  const tracked = trackedIn(root);
  const listed = main !== null && listIn(main) !== null ? listedFiles(root, main) : [];
  const isTracked = new Set(tracked);
  return [...new Set([...usualFiles(root, tracked), ...listed])].filter(
    (name) => !isTracked.has(name) && !IN_DEPENDENCIES.test(name),
  );
}

function listIn(source: string): string | null {
  return isFile(`${source}/${LIST}`) ? readText(`${source}/${LIST}`, 16 << 20) : null;
}

/** The untracked files in `root` that the list in `source` names. */
function listedFiles(root: string, source: string): string[] {
  return items(git(root, [...UNTRACKED, "--ignored", `--exclude-from=${source}/${LIST}`], BYTES));
}

function holdsPath(root: string, name: string, path: string): boolean {
  const text = Number(entryAt(root, name)?.size) < TEXT_LIMIT ? contentOf(root, name) : null;
  // A nested worktree's own path starts with the main checkout's.
  return text !== null && pathPattern([toBytes(path)]).test(text.replaceAll(toBytes(root), ""));
}

/** Only folders that hold tracked files are searched: those of a build or of a package are large, and not the user's. */
function usualFiles(source: string, tracked: string[]): string[] {
  const link = inherited((folder) => entryAt(source, folder.slice(0, -1))?.isDirectory() !== true);
  const instructions = Map.groupBy(
    new Set(HOST_FILES.flatMap((host) => host.instructions)),
    (path) => path.split("/")[0],
  );
  const filesAt = (path: string): string[] => {
    if (!path.endsWith("/")) return isFileAt(source, path) ? [path] : [];
    const names = isPlainFolder(source, path) ? namesOf(source, path) : [];
    return names.flatMap((name) => filesAt(path + name + (entryAt(source, path + name)?.isDirectory() ? "/" : "")));
  };
  return [...new Set([...foldersOf(tracked), ...MISE_FOLDERS])]
    .filter((folder) => link(folder) === null)
    .flatMap((folder) =>
      namesOf(source, folder).flatMap((name) =>
        USUAL.test(folder + name) ? [folder + name] : (instructions.get(name)?.map((path) => folder + path) ?? []),
      ),
    )
    .flatMap(filesAt);
}

function namesOf(source: string, folder: string): string[] {
  try {
    return readdirSync(below(source, folder), "latin1");
  } catch {
    return [];
  }
}

/** Git skips hooks without a word when their folder is missing, as an ignored one would be. */
function hookFiles(source: string): string[] {
  const folder = usersHooksFolder(source);
  const path = isWithin(folder, source) ? pathBelow(folder, source) : "";
  return path === "" || /^\.git(\/|$)/.test(path) ? [] : items(git(source, [...UNTRACKED, "--", path], BYTES));
}

/** Returns the error of each that failed. */
function copyFiles(source: string, root: string, names: string[]): Map<string, unknown> {
  const failures = new Map<string, unknown>();
  const modes = new Map<string, number>();
  const present = new Set([""]);
  const makeFolder = (folder: string): void => {
    if (present.has(folder)) return;
    makeFolder(folderOf(folder));
    if (!entryAt(root, folder)) {
      mkdirSync(below(root, folder), 0o700);
      modes.set(folder, entryAt(source, folder)?.mode ?? 0o700);
    }
    present.add(folder);
  };
  for (const name of names) {
    try {
      makeFolder(folderOf(name));
      const entry = entryAt(source, name);
      if (entry?.isSymbolicLink()) symlinkSync(copiedLink(source, name).target, below(root, name));
      else if (entry?.isFile())
        copyFileSync(below(source, name), below(root, name), constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
    } catch (error) {
      failures.set(name, error);
      if (errorCode(error) !== "EEXIST" && entryAt(root, name)) rmSync(below(root, name));
    }
  }
  // Last, because a folder may be read-only.
  for (const [folder, mode] of [...modes].reverse()) chmodSync(below(root, folder), mode);
  return failures;
}

/** The lines of an ignore file that match none of the names, nor a folder that holds one. */
export function unmatchedLines(list: string, names: string[]): string[] {
  const paths = [...names, ...foldersOf(names)].map((name) => name.replace(/\/$/, ""));
  const exact = new Set(paths);
  return list
    .split(/\r?\n/)
    .map((line) => line.replace(/(?<!\\) +$/, ""))
    .filter((line) => {
      // Bun's patterns have no classes such as `[[:digit:]]`.
      if (/^($|#|!)|\[:/.test(line)) return false;
      const pattern = line.replace(/^\/|\/$/g, "");
      if (exact.has(pattern)) return false;
      const glob = new Bun.Glob((/\/./.test(line) ? "" : "**/") + pattern.replace(/[{}]/g, "\\$&"));
      return !paths.some((path) => glob.match(path));
    });
}
