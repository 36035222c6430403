import { chmodSync, constants, copyFileSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { git, items } from "../checkout/git.ts";
import { errorCode, errorMessage } from "../system/errors.ts";
import { readText, stat } from "../system/files.ts";
import { isWithin, pathBelow } from "../system/paths.ts";
import { toBytes } from "../system/text.ts";
import { usersHooksFolder } from "./hooks.ts";
import { ignoredIn, inherited, vacantIn } from "./ignored.ts";
import { copiedLink } from "./links.ts";
import { below, entryAt, folderOf, foldersOf, some } from "./names.ts";

const LIST = ".worktreeinclude";

/** What is copied when there is no list: the files of dotenv, direnv and mise. */
const USUAL =
  /(^|\/)(\.env|\.env\.[^/]+|\.envrc|\.?mise(\.[^/]+)?\.local\.toml|\.?mise\/config(\.[^/]+)?\.local\.toml)$/;
const MISE_FOLDERS = [".config/", ".config/mise/", ".mise/", "mise/"];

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
export function copyLocalFiles({ source, root, tracked, leftOut }: LocalFiles): string[] {
  const list = stat(`${source}/${LIST}`)?.kind === "file" ? readText(`${source}/${LIST}`, 16 << 20) : null;
  const named =
    list === null
      ? usualFiles(source, tracked)
      : items(git(source, [...UNTRACKED, "--ignored", `--exclude-from=${LIST}`], BYTES));
  const isTracked = new Set(tracked);
  // A name that ends in a slash is another checkout.
  const files = [...new Set([...named, ...hookFiles(source)])].filter(
    (name) => !name.endsWith("/") && !isTracked.has(name) && !leftOut?.test(name),
  );
  const wanted = ignoredIn(source, source, vacantIn(root, files));
  const safe = new Set(ignoredIn(root, source, wanted));
  const exposed = wanted.filter((name) => !safe.has(name));
  const failures = copyFiles(source, root, [...safe]);
  const idle = list === null ? [] : unmatchedLines(toBytes(list.replace(/^\ufeff/, "")), named);
  return [
    exposed.length > 0 && `not copied, because this branch does not ignore them: ${some(exposed)}`,
    failures.size > 0 && `not copied: ${some([...failures.keys()])}: ${errorMessage([...failures.values()][0])}`,
    idle.length > 0 && `in ${LIST}, no untracked file matches: ${some(idle)}`,
  ].filter((remark) => remark !== false);
}

/** Only folders that hold tracked files are searched: those of a build or of a package are large, and not the user's. */
function usualFiles(source: string, tracked: string[]): string[] {
  const link = inherited((folder) => entryAt(source, folder.slice(0, -1))?.isDirectory() !== true);
  return [...foldersOf(tracked), ...MISE_FOLDERS]
    .filter((folder) => link(folder) === null)
    .flatMap((folder) => namesOf(source, folder).map((name) => folder + name))
    .filter((name) => USUAL.test(name) && !entryAt(source, name)?.isDirectory());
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
