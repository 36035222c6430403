import type { Config } from "../session/config.ts";

export type Direction = "apply" | "remove";

/** How one file is wired. Both functions take its text, or null for no file, and return the same. */
export interface FileEdit {
  path: string;
  /** Applying the edit twice changes nothing more: that is how `doctor` knows that the wiring is whole. */
  apply(text: string | null): string | null;
  remove(text: string | null): string | null;
  onWritten?(direction: Direction): void;
}

export interface Finding {
  ok: boolean;
  message: string;
  fix?: string;
}

/** The links that a host is pointed at, which outlast an upgrade of the binary. */
export interface Links {
  cdsh: string;
  bash: string;
  zsh: string;
}

/** What `init` and `doctor` need to know about a host. */
export interface Host {
  name: string;
  title: string;
  /** The host's command, to tell whether it is installed. */
  program: string;
  /** The host's configuration folder, by its own home variable. */
  home(): string;
  /** Applied in this order, and removed in the reverse. */
  wiring(links: Links, config: Config): FileEdit[];
  /** Said after `init`: what the user must still do, and any permission that was widened. */
  notes(links: Links, config: Config): string[];
  /** Folders that the host's sandbox replaces with empty ones. `setting` turns on a sandbox that is off by default. */
  sandbox?: { hides: string[]; setting?: string };
  /** Checks beyond the wiring's files. */
  inspect?(links: Links): Finding[];
}
