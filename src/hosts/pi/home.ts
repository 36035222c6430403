import { resolve } from "node:path";
import { homeDirectory } from "../../system/paths.ts";

export function piHome(env: NodeJS.ProcessEnv = process.env, directory: string = "."): string {
  return expandPath(env.PI_CODING_AGENT_DIR || "~/.pi/agent", env, directory);
}

export function expandPath(path: string, env: NodeJS.ProcessEnv, directory: string): string {
  return resolve(
    directory,
    path.replace(/^~(?=\/|$)/, () => env.HOME || homeDirectory()),
  );
}

/** Where `init` keeps the user's own `shellPath`, in pi's settings. */
export const SAVED_SHELL_SETTING = "cdshShellPath";
