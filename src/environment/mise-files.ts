import { isFile, linkTarget, namesIn, readText, stat } from "../system/files.ts";
import { homeDirectory, isWithin, xdgDirectory } from "../system/paths.ts";
import { type DirectoryContext, fileIn, withMainCopy } from "./context.ts";
import { mainCopyReachingAbove } from "./other-checkouts.ts";
import { inflateBase64 } from "./source.ts";

// Where mise looks for its files, and the record that it keeps of them.

/** In mise's own order, where a later one outranks an earlier. */
const CONFIG_STEMS = [
  ".config/mise/config",
  ".config/mise/mise",
  ".config/mise",
  ".mise/config",
  "mise/config",
  ".rtx",
  "mise",
  ".mise",
];
const DROP_IN_FOLDERS = [".config/mise/conf.d", ".mise/conf.d", "mise/conf.d"];
const CONFIG_SUBFOLDERS = [".config", ".mise", "mise"];

/** Files that choose which other files are read. */
export const EARLY_SETTINGS = [".miserc.toml", ".config/miserc.toml"];

/** Other tools' files, which mise reads once a setting says so. */
export const VERSION_FILES: string[] = [
  ...["node", "python", "ruby", "go", "java", "bun", "deno", "swift", "zig", "terraform"].map(
    (tool) => `.${tool}-version`,
  ),
  ...[".nvmrc", ".sdkmanrc", "rust-toolchain.toml", "package.json", "global.json", "go.mod", "Gemfile"],
];

/** The content of __MISE_SESSION. */
export interface MiseSession {
  dir?: string;
  loaded_configs?: string[];
  watch_files?: string[];
  tera_files?: string[];
  /** Milliseconds, as 16 bytes. */
  latest_update?: Uint8Array;
}

/** mise's files for a directory, nearest first. The user's global files are left out: alone they need no load. */
export function findMiseFiles(context: DirectoryContext, skipped: string[] = []): string[] {
  const variants = ["", ...(process.env.MISE_ENV?.split(",").map((name) => `.${name}`) ?? [])];
  const endings = variants.flatMap((variant) => [`${variant}.toml`, `${variant}.local.toml`]);
  const configs = endings.flatMap((ending) => CONFIG_STEMS.map((stem) => stem + ending));
  const versions = readsVersionFiles([globalFile()]) ? VERSION_FILES : [];
  const names = [...EARLY_SETTINGS, ...versions, ".tool-versions", ...DROP_IN_FOLDERS, ...configs].reverse();
  const topLevelNames = names.filter((name) => !name.includes("/"));
  const files: string[] = [];
  // The user's `mise trust --ignore` of a worktree also holds for the main checkout's copies of its files.
  const records = trustFolder("ignored");
  const ignored = namesIn(records).map((name) => linkTarget(`${records}/${name}`));
  for (const folder of context.folders.filter((each) => !ignored.includes(each))) {
    const existingCopy = (name: string): string | undefined =>
      withMainCopy(context, fileIn(folder, name)).find((path) => stat(path) !== null && !skipped.includes(path));
    const candidates = CONFIG_SUBFOLDERS.some(existingCopy) ? names : topLevelNames;
    for (const name of candidates) {
      const file = existingCopy(name);
      if (file === undefined || isGlobal(file)) continue;
      files.push(file);
      // mise merges its files, so the main checkout's copy adds what the worktree's own cannot reach.
      const mainCopy = mainCopyReachingAbove(context, file, folder);
      if (mainCopy && !skipped.includes(mainCopy)) files.push(mainCopy);
    }
  }
  return files;
}

/** Whether the environment, or one of these files, turns on the reading of `.nvmrc` and its like. */
export function readsVersionFiles(files: string[]): boolean {
  if (process.env.MISE_IDIOMATIC_VERSION_FILE_ENABLE_TOOLS) return true;
  return files.some((file) => isFile(file) && readText(file)?.includes("idiomatic_version_file"));
}

export function trustFolder(kind: "trusted" | "ignored"): string {
  return `${process.env.MISE_STATE_DIR || `${xdgDirectory("XDG_STATE_HOME", ".local/state")}/mise`}/${kind}-configs`;
}

export function globalFile(): string {
  return process.env.MISE_GLOBAL_CONFIG_FILE || `${globalFolder()}/config.toml`;
}

export function globalFolder(): string {
  return process.env.MISE_CONFIG_DIR || `${xdgDirectory("XDG_CONFIG_HOME", ".config")}/mise`;
}

function isGlobal(file: string): boolean {
  return isWithin(file, globalFolder()) || file === globalFile() || file === `${homeDirectory()}/.tool-versions`;
}

/** Decodes __MISE_DIFF or __MISE_SESSION. */
export async function decoded<Value>(text: string): Promise<Value> {
  return (await import("@msgpack/msgpack")).decode(inflateBase64(text)) as Value;
}
