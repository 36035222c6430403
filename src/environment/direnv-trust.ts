import { readFileSync } from "node:fs";
import { attempt } from "../system/errors.ts";
import { namesIn, readText, stat } from "../system/files.ts";
import { isObject } from "../system/json.ts";
import { realPath } from "../system/native-files.ts";
import { homeDirectory, xdgDirectory } from "../system/paths.ts";
import { parseToml } from "../system/user-files.ts";
import type { DirectoryContext } from "./context.ts";
import { trustSharingCopies } from "./other-checkouts.ts";
import { direnvFolder } from "./quick-check.ts";

// direnv's settings and its list of allowed files, which cdsh only ever reads.

interface Settings {
  load_dotenv?: boolean;
  strict_env?: boolean;
  bash_path?: string;
  whitelist?: { prefix?: string[]; exact?: string[] };
}

export function direnvSettings(): Settings {
  const folder = direnvFolder();
  const text = attempt(() => readText(`${folder}/direnv.toml`) ?? readText(`${folder}/config.toml`));
  // A file that cannot be parsed makes direnv fail too, which is reported.
  const settings = (text && attempt(() => parseToml(text))) || {};
  return { ...settings, ...(isObject(settings.global) && settings.global) };
}

/** direnv's settings, and the scripts that it runs before each file. */
export function direnvFiles(): string[] {
  const folder = direnvFolder();
  const libraries = namesIn(`${folder}/lib`).map((name) => `lib/${name}`);
  const names = ["direnv.toml", "config.toml", "direnvrc", "lib", ...libraries];
  return [`${homeDirectory()}/.direnvrc`, ...names.map((name) => `${folder}/${name}`)];
}

/** The path under which the user has allowed this file's bytes: its own, or that of a copy in another checkout. */
export function allowedPathOf(file: string, context: DirectoryContext): string | null {
  if (isAllowed(file)) return file;
  if (stat(trustRecordsOf(file).denied) !== null) return null;
  const copies = trustSharingCopies(context, file);
  // direnv names a file as the user's shell reached it, which may be through a link.
  const { DIRENV_FILE = "" } = process.env;
  const spellings = [file, ...copies].includes(realPath(DIRENV_FILE) ?? "") ? [DIRENV_FILE] : [];
  return [...copies, ...spellings].find(isAllowed) ?? null;
}

/** The paths of the files that `direnv allow` and `direnv deny` make for this file. */
export function trustRecordsOf(file: string): { allowed: string; denied: string } {
  const folder = `${xdgDirectory("XDG_DATA_HOME", ".local/share")}/direnv`;
  const hasher = new Bun.CryptoHasher("sha256").update(`${file}\n`);
  const denied = `${folder}/deny/${hasher.copy().digest("hex")}`;
  return { allowed: `${folder}/allow/${hasher.update(readFileSync(file)).digest("hex")}`, denied };
}

function isAllowed(file: string): boolean {
  const { allowed, denied } = trustRecordsOf(file);
  if (stat(denied) !== null) return false;
  if (stat(allowed) !== null) return true;
  const { prefix = [], exact = [] } = direnvSettings().whitelist ?? {};
  const expanded = (path: string): string => (path.startsWith("~/") ? homeDirectory() + path.slice(1) : path);
  return (
    prefix.some((start) => file.startsWith(expanded(start))) ||
    exact.map(expanded).some((path) => file === path || file === `${path.replace(/\/+$/, "")}/.envrc`)
  );
}
