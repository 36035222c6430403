import type { Follow } from "../session/config.ts";
import type { Opening } from "../session/session.ts";
import type { Variables } from "../system/replace-process.ts";
import type { Awaitable } from "./event.ts";

/** The agent's command, taken out of the script that its host wraps it in. Scripts hold one character a byte. */
export interface HostCommand {
  identity: Opening;
  command: string;
  /** The whole script again, around the command as the shell is to get it. */
  wrap(command: string): string;
  /** The call's own workdir, in place of the process directory. "." says that it has none. */
  workdir?: string;
  /** In place of the configured mode. With `host`, the host sees the move itself, and its hook records it. */
  follow?: Follow | "host";
  /** Set when the command runs in a subshell: the exit trap that the host gives that. */
  subshellTrap?: string;
  /** No hook runs after the command, so a move gives the model the notice itself. */
  givesNotice?: boolean;
  /** The wrapper defines the user's functions, any of which could change directory. */
  hasFunctions?: boolean;
  /** The shell is called by its own path, so that its messages do not name the link. */
  hidesLink?: boolean;
  variables?: Variables;
  /** What the wrapper itself must reach under a guard. Asked for only then. */
  ownFiles?(): { read: string[]; write: string[] };
}

/**
 * `untouched` is the host's own work, which goes straight to the real shell. `hookOf` is a script that would only start
 * `cdsh hook HOST`. Null says that another program called.
 */
export type Unwrap = (script: string) => Awaitable<HostCommand | "untouched" | { hookOf: string } | null>;

export interface ShellCaller {
  /** The host is asked only when one of these variables is set. Any program may have inherited them. */
  marks: string[];
  load(): Promise<{ unwrap: Unwrap }>;
}
