/** What the system tells of running processes. procfs.ts, libproc.ts and ps-table.ts each provide one. */
export interface ProcessTable {
  pids(): number[];
  /** Null once the process has ended. `start` tells it from a later process with the same id. */
  stat(pid: number): { parent: number; start: string } | null;
  /** Empty when the arguments cannot be read, as for another user's process. */
  argumentsOf(pid: number): string[];
  /** The environment, as NAME=VALUE. */
  variablesOf(pid: number): string[];
  directoryOf(pid: number): string | null;
}
