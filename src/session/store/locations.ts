import { CdshError } from "../../system/errors.ts";
import { isAbsolutePath, parseObject } from "../../system/json.ts";
import { absolutePath, xdgDirectory } from "../../system/paths.ts";

// Where cdsh stores its state and reads its configuration.

export function stateDirectory(): string {
  const chosen = process.env.CDSH_HOME;
  if (!chosen) return inheritedPath("state") ?? `${xdgDirectory("XDG_STATE_HOME", ".local/state")}/cdsh`;
  return absolutePath(chosen, () => {
    throw new CdshError("CDSH_HOME is a relative path, which would change with every `cd`.\nMake it absolute.");
  });
}

export function configFile(): string {
  return inheritedPath("config") ?? `${xdgDirectory("XDG_CONFIG_HOME", ".config")}/cdsh/config.toml`;
}

/**
 * Inside an agent's command, cdsh uses the places that the command began with, since the command or an `.envrc` may change
 * HOME and the XDG variables for other programs. Naming another session or CDSH_HOME starts afresh.
 */
function inheritedPath(name: "state" | "config"): string | null {
  const { CDSH_INSIDE, CDSH_SESSION, CDSH_HOME } = process.env;
  const marker = CDSH_INSIDE ? parseObject(CDSH_INSIDE) : null;
  if (marker === null) return null;
  if (CDSH_SESSION && CDSH_SESSION !== marker.id) return null;
  if (CDSH_HOME && CDSH_HOME !== marker.state) return null;
  return isAbsolutePath(marker[name]) ? marker[name] : null;
}

/** The days that a file lasts without a write, or else what ends it. `managed`: the code that writes it removes it. */
type Lifetime = number | "with the session" | "with the checkout" | "with the operation" | "managed" | "permanent";

/** Everything in the state directory. */
export const STATE_FOLDERS = {
  /** A folder for each session. prune.ts removes the unused ones. */
  sessions: { path: "sessions", lifetime: "with the session" },
  /** Guarded commands' temporary folders. The name is short, because a socket's path must fit in about 100 bytes. */
  temporary: { path: "t", lifetime: "with the session" },
  /** What is remembered of sessions that were pruned or closed. */
  tombstones: { path: "retired", lifetime: "permanent" },
  /** Records that could not be read, for the user to look at. */
  damaged: { path: "damaged", lifetime: "permanent" },
  /** The names that users gave to conversations. A guard may rest on one. */
  names: { path: "names", lifetime: "permanent" },
  /** Which sessions are in which checkout. */
  presence: { path: "present", lifetime: 30 },
  ports: { path: "ports", lifetime: "with the checkout" },
  /** What `cdsh.setup` left in each worktree, until its teardown. */
  setups: { path: "setups", lifetime: "managed" },
  /** The store of src/undo, which prunes it. */
  undo: { path: "undo", lifetime: "managed" },
  /** Git's scratch indexes and repositories. */
  scratch: { path: "scratch", lifetime: "with the operation" },
  /** The journals of relocations. */
  journals: { path: "moves", lifetime: "with the operation" },
  /** Links to this binary, which hosts' settings name. */
  links: { path: "bin", lifetime: "permanent" },
  /** What `init` changed in hosts' settings, until `--remove` takes it back. */
  receipts: { path: "wiring", lifetime: "managed" },
  /** The folders that a host's settings were given access to, until that is taken back. */
  grants: { path: "grants", lifetime: "managed" },
  /** When each host last called. */
  hostCalls: { path: "calls", lifetime: "permanent" },
  /** The git folders that a host's sandbox settings list, in a folder for each host. */
  sandboxRoots: { path: "grants", lifetime: 30 },
  /** The rules that deny paths, for a host that reports them at its start. */
  denials: { path: "denials", lifetime: 30 },
  /** What a hook leaves for the shell, and for the hook after the call. */
  pendingCalls: { path: "pending", lifetime: 7 },
  /** Which session is about to call one of cdsh's MCP tools. */
  mcpCallers: { path: "callers", lifetime: 1 },
  /** Which session each running host last worked for. */
  hostProcesses: { path: "processes", lifetime: 30 },
  /** The kinds of call whose rewrite a host has passed on, and those whose rewrite another hook has dropped. */
  provenRewrites: { path: "kept-rewrites", lifetime: 90 },
  lostRewrites: { path: "lost-rewrites", lifetime: "managed" },
  /** What only one host needs, in a folder for each host. */
  hosts: { path: "hosts", lifetime: 30 },
  /** An empty file, whose time is that of the last pruning of sessions. */
  pruned: { path: "pruned", lifetime: "permanent" },
} as const satisfies Record<string, { path: string; lifetime: Lifetime }>;

export type StateFolderName = keyof typeof STATE_FOLDERS;

export function statePath(name: StateFolderName): string {
  return `${stateDirectory()}/${STATE_FOLDERS[name].path}`;
}

export function sessionsDirectory(): string {
  return statePath("sessions");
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

/** The temporary folder of a guarded session's commands, named by the first 12 digits of the hash that ends `folder`. */
export function temporaryFolder(folder: string): string {
  return `${statePath("temporary")}/${folder.slice(-32, -20)}`;
}

export function tombstoneFile(folder: string): string {
  return `${statePath("tombstones")}/${folder.slice(-32)}.json`;
}
