import { basename } from "node:path";
import { CdshError } from "../system/errors.ts";
import { realPath, realPathOrGiven } from "../system/native-files.ts";
import { processTable } from "../system/processes.ts";
import type { RelocationRoute } from "./storage.ts";

// Finds a host's running processes. Most hosts hold no lock, so only the process table shows that one is running. Hooks
// load this file, so it imports little.

export interface RunningProcess {
  pid: number;
  argv: string[];
  env: Record<string, string | undefined>;
  /** Null where the system does not tell. */
  directory: string | null;
}

export interface HostSignature {
  title: string;
  isHost(argv: string[]): boolean;
  /** The host's data folder that this process uses, according to its environment variables. */
  homeOf(process: RunningProcess): string;
}

/**
 * For `Storage.inUse`: returns "HOST is running (process N)" if the host runs with this `home`, or else null. `mayHold`
 * narrows the search, for a host whose process opens only its own directory's conversations.
 */
export function runningOn(
  home: string,
  host: HostSignature,
  mayHold: (process: RunningProcess) => boolean = () => true,
): string | null {
  const found = hostProcesses(host.isHost).find(
    (each) => realPathOrGiven(host.homeOf(each)) === realPathOrGiven(home) && mayHold(each),
  );
  return found ? `${host.title} is running (process ${found.pid})` : null;
}

/**
 * For `runningOn`: accepts a process in the conversation's directory, under its old name or its new one, and a process
 * whose directory is unknown.
 */
export function worksIn({ from, to }: RelocationRoute): (process: RunningProcess) => boolean {
  return ({ directory }) => directory === null || directory === (realPath(from) ?? to);
}

/** The program or script that a command line runs, past an interpreter and its flags. */
export function programOf([program = "", ...rest]: string[]): string {
  return /^(node|nodejs|bun)$/.test(basename(program)) ? (rest.find((word) => !word.startsWith("-")) ?? "") : program;
}

/** Returns the pid of the nearest ancestor process that is the host. A shell may lie between it and this hook. */
export function hostAbove(isHost: HostSignature["isHost"]): number | null {
  for (let pid = process.ppid; pid > 0; pid = processTable.stat(pid)?.parent ?? 0)
    if (isHost(processTable.argumentsOf(pid))) return pid;
  return null;
}

/** Skips a process whose variables cannot be read: it is another user's, and cannot write this user's storage. */
function hostProcesses(isHost: HostSignature["isHost"]): RunningProcess[] {
  const pids = processTable.pids();
  if (!pids.includes(process.pid))
    throw new CdshError(
      "cannot list the running processes, to see whether the host is among them.\nRun `cdsh doctor`.",
    );
  const found: RunningProcess[] = [];
  for (const pid of pids) {
    const argv = processTable.argumentsOf(pid);
    const variables = argv.length > 0 && isHost(argv) ? processTable.variablesOf(pid) : [];
    if (variables.length === 0) continue;
    const env = Object.fromEntries(variables.map((text) => text.split(/=(.*)/s, 2)));
    found.push({ pid, argv, env, directory: processTable.directoryOf(pid) });
  }
  return found;
}
