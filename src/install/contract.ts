import type { Config } from "../session/config.ts";

// "Wiring" is what `init` adds to a host's files so that the host uses cdsh, such as hooks, an MCP server or a plugin.

export type Direction = "apply" | "remove";

/** How one file is wired. Both functions take the file's text and return its new text. Null means no file. */
export interface FileEdit {
  path: string;
  /** Applying the edit twice changes nothing more: that is how `doctor` knows that the wiring is complete. */
  apply(text: string | null): string | null;
  remove(text: string | null): string | null;
  onWritten?(direction: Direction): void;
}

/** The result of one check of `doctor`. */
export interface Finding {
  ok: boolean;
  message: string;
  fix?: string;
}

/** The symbolic links to cdsh that a host's settings name. Their paths outlast an upgrade of the binary. */
export interface Links {
  cdsh: string;
  bash: string;
  zsh: string;
}

/** What `init` and `doctor` need to know about a host. */
export interface Installer {
  name: string;
  title: string;
  /** The host's command, to tell whether it is installed. */
  program: string;
  /** The host's configuration folder. Honours the variable with which the host lets the user move that folder. */
  home(): string;
  /** Applied in this order, and removed in the reverse. */
  wiring(links: Links, config: Config): FileEdit[];
  /** Printed after `init`: what the user must still do, and any permission that was widened. */
  notes(links: Links, config: Config): string[];
  /** Printed after `--remove`: what could not be taken out. */
  leftovers?(): string[];
  /** Folders that the host's sandbox replaces with empty ones. `setting` turns on a sandbox that is off by default. */
  sandbox?: { hides: string[]; setting?: string };
  /** Checks beyond the wiring's files. */
  inspect?(links: Links): Finding[];
}
