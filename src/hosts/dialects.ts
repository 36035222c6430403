import type { Follow } from "../session/config.ts";
import type { Opening } from "../session/session.ts";
import type { Variables } from "../system/replace-process.ts";

/** The agent's command, taken out of the script that its host wraps it in. Scripts hold one character a byte. */
export interface WrappedCommand {
  identity: Opening;
  command: string;
  /** The whole script again, around the command as the shell is to get it. */
  wrap(command: string): string;
  /** The call's own workdir, in place of the process directory. "." says that it has none. */
  workdir?: string;
  /** In place of the configured mode. With `host`, the host sees the move itself, and its hook records it. */
  follow?: Follow | "host";
  /** The command runs in a subshell, whose exit trap is the host's. */
  inSubshell?: boolean;
  /** The wrapper defines the user's functions, any of which could change directory. */
  hasFunctions?: boolean;
  /** The shell is called by its own path, so that its messages do not name the link. */
  hidesLink?: boolean;
  variables?: Variables;
  /** What the wrapper itself must reach under a guard. Asked for only then. */
  ownFiles?(): { read: string[]; write: string[] };
}

/** `untouched` is the host's own work, which goes straight to the real shell. Null is an ordinary call after all. */
export type Unwrap = (script: string) => WrappedCommand | "untouched" | null;

export interface Dialect {
  /** Asked of every `-c` script, so it is only a quick look. */
  matches(script: string): boolean;
  load(): Promise<{ unwrap: Unwrap }>;
}

// biome-ignore format: one a line
export const DIALECTS: Dialect[] = [
  { matches: () => "DSH_CDSH_CALL" in process.env, load: () => import("./dsh/dialect.ts") },
  { matches: (script) => script.includes("pwd -P >| ") || script.includes("SNAPSHOT_FILE=") || script.endsWith(" && env"), load: () => import("./claude/dialect.ts") },
  // Only Gemini CLI's hook commands get that variable.
  { matches: (script) => script.startsWith("shopt -u promptvars ") || "GEMINI_SESSION_ID" in process.env, load: () => import("./gemini/wrapper.ts") },
  { matches: (script) => script.includes('cd -- "$1"\n') && process.argv.at(-2) === "opencode", load: () => import("./opencode/dialect.ts") },
];
