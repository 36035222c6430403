import { CdshError } from "../system/errors.ts";
import { isAbsolutePath, parseObject } from "../system/json.ts";
import { absolutePath, xdgDirectory } from "../system/paths.ts";

export function stateDirectory(): string {
  const chosen = process.env.CDSH_HOME;
  if (!chosen) return keptPath("state") ?? `${xdgDirectory("XDG_STATE_HOME", ".local/state")}/cdsh`;
  return absolutePath(chosen, () => {
    throw new CdshError("CDSH_HOME is a relative path, which would change with every `cd`.\nMake it absolute.");
  });
}

export function configFile(): string {
  return keptPath("config") ?? `${xdgDirectory("XDG_CONFIG_HOME", ".config")}/cdsh/config.toml`;
}

/**
 * Inside an agent's command, cdsh keeps to the places that the command began with, since it or an `.envrc` may change
 * HOME and the XDG variables for other programs. Naming another session or CDSH_HOME starts afresh.
 */
function keptPath(name: "state" | "config"): string | null {
  const { CDSH_INSIDE, CDSH_SESSION, CDSH_HOME } = process.env;
  const marker = CDSH_INSIDE ? parseObject(CDSH_INSIDE) : null;
  if (marker === null || (CDSH_SESSION && CDSH_SESSION !== marker.id) || (CDSH_HOME && CDSH_HOME !== marker.state))
    return null;
  return isAbsolutePath(marker[name]) ? marker[name] : null;
}

export function sessionsDirectory(): string {
  return `${stateDirectory()}/sessions`;
}

/** A file's name for arbitrary text, such as an id or a path. */
export function hashedName(text: string): string {
  return Bun.SHA256.hash(text, "hex").slice(0, 32);
}

export function sessionFolder(id: string): string {
  return `${sessionsDirectory()}/${hashedName(id)}`;
}

/** What a session's folder holds. */
export const FILES = {
  record: "session.json",
  history: "history.jsonl",
  guard: "guard.json",
  lock: "lock",
  inbox: "inbox",
  aliases: "aliases",
  asking: "asking",
  git: "git",
} as const;

export function sessionFile(id: string, file: keyof typeof FILES): string {
  return `${sessionFolder(id)}/${FILES[file]}`;
}

/** A guarded command's own temporary folder. Its path is short, because a socket's must fit in about 100 bytes. */
export function temporaryFolder(folder: string): string {
  return `${stateDirectory()}/t/${folder.slice(-32, -20)}`;
}

export function retiredFile(folder: string): string {
  return `${stateDirectory()}/retired/${folder.slice(-32)}.json`;
}
