// What the readers of lock files are given, and what they answer.

/** The packages whose install differs from the lock file, or `unknown` when the comparison cannot tell. */
export type Mismatch = string[] | "unknown";

export interface Installed {
  /** A file's text, by its name in the folder of dependencies. Null when it is missing. */
  read(name: string): string | null;
  /** As `read`, for a name in the lock file's folder. */
  readBeside(name: string): string | null;
  /** Each Python package's version. */
  distributions(): Map<string, string>;
}
