import { resolve } from "node:path";
import { homeDirectory } from "../../system/paths.ts";

/** dsh's home, found as dsh finds it, for a process with this environment and working directory. */
export function dshHome(env: NodeJS.ProcessEnv = process.env, directory = "."): string {
  const home = env.HOME || homeDirectory();
  const named = env.DSH_HOME?.trim() ? env.DSH_HOME : "~/.dsh";
  return /^~($|[/\\])/.test(named)
    ? resolve(home, `./${named.slice(2)}`)
    : resolve(named.startsWith("/") ? "/" : directory, named);
}

const KEY_LIMIT = 251;

/** The folder that holds a directory's sessions. Two directories may share a folder. */
export function projectKey(directory: string): string {
  const key = escapeUnits(directory.replace(/[/\\:]+/g, "-")).replace(/^-+/, "") || "root";
  return `--${key.slice(0, KEY_LIMIT)}--`;
}

export function sessionFolderName(id: string): string {
  return id === "." || id === ".." ? id.replaceAll(".", "~002E") : escapeUnits(id);
}

/** dsh escapes each UTF-16 code unit, so the pattern has no `u` flag. */
function escapeUnits(text: string): string {
  return text.replace(/[^\w.-]/g, (unit) => `~${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`);
}
