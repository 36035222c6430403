import { resolve } from "../../system/path-text.ts";
import { homeDirectory, xdgDirectory } from "../../system/paths.ts";

export function openCodeHome(): string {
  return resolve(process.env.OPENCODE_CONFIG_DIR || `${xdgDirectory("XDG_CONFIG_HOME", ".config")}/opencode`);
}

export function databaseFile(env: Record<string, string | undefined> = process.env): string {
  const data = env.XDG_DATA_HOME || `${env.HOME || homeDirectory()}/.local/share`;
  return resolve(data, "opencode", env.OPENCODE_DB || "opencode.db");
}
