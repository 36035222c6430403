/** What the system tells of running processes. No program is started for it: macOS's `ps` cannot run in a sandbox. */
export interface ProcessTable {
  pids(): number[];
  /** Null once it has ended. `start` tells it from a later one with the same id. */
  factsOf(pid: number): { parent: number; start: string } | null;
  /** Empty when it cannot be read, as for another user's process. */
  argumentsOf(pid: number): string[];
  /** As NAME=VALUE. */
  variablesOf(pid: number): string[];
  directoryOf(pid: number): string | null;
}
