import { basename } from "node:path";
import { parseObject } from "../system/json.ts";
import { realPath } from "../system/native-files.ts";
import { type ProcessMark, processMark, processTable } from "../system/processes.ts";
import type { Identity } from "./identity.ts";
import type { Opening } from "./types.ts";

// Sessions that belong to a process: the agent that `cdsh run` became, or one that only has cdsh as its SHELL.

const PREFIX = "process-";

/** What `run` leaves for the agent's calls, in `CDSH_RUN`. A session is made only if one of them needs it. */
export interface RunInfo {
  id: string;
  workspace: string;
  owner: ProcessMark;
}

export function runOf(id: string): RunInfo | null {
  const run = process.env.CDSH_RUN ? parseObject(process.env.CDSH_RUN) : null;
  return run?.id === id ? (run as unknown as RunInfo) : null;
}

/** True unless `cdsh run` gave the host access to the pool (the folder of worktrees). Some hosts have no other way in. */
export function lacksPool(): boolean {
  return !process.env.CDSH_POOL;
}

/** The agents that `run` has started, also those that have made no call yet. */
export function runningAgents(): RunInfo[] {
  return processTable.pids().flatMap((pid) => {
    const variable = processTable.variablesOf(pid).find((text) => text.startsWith("CDSH_RUN="));
    const run = variable && (parseObject(variable.slice("CDSH_RUN=".length)) as RunInfo | null);
    return run && run.owner?.pid === pid && typeof run.workspace === "string" ? run : [];
  });
}

/** A session for the parent process, when nothing else names one and `SHELL` is cdsh. */
export function callingProcess(): Opening | null {
  if (!namesCdsh(process.env.SHELL)) return null;
  const owner = processMark(process.ppid);
  return { id: `${PREFIX}${owner.pid}-${owner.processStart?.replace(/\W/g, "")}`, host: null, owner };
}

/** Whether this session was made by `callingProcess`. */
export function isCallingProcess({ id, owner }: Pick<Identity, "id"> & { owner?: ProcessMark }): boolean {
  return owner !== undefined && id.startsWith(PREFIX);
}

export function namesCdsh(shell: string | undefined): boolean {
  return shell === "cdsh" || (shell !== undefined && realPath(shell) === process.execPath);
}

const SCRIPT_RUNNERS = /^(g?make|just|ninja|task|rake|xargs|find|parallel|git|npm|pnpm|yarn|watch|entr)( |$)/;
const SHELLS = /^-?(ba|da|z|k|a)?sh$/;

/** Whether a build tool or a script is calling. Those inherit `SHELL` from the agent, but are not the agent. */
export function isCalledByScript(opening: Opening): boolean {
  const agentPid = runOf(opening.id)?.owner.pid;
  const mayBeScript = agentPid === undefined ? isCallingProcess(opening) : agentPid !== process.ppid;
  return mayBeScript && isRunByScript();
}

/** Whether the parent process is a build tool or a shell script, whatever the session. */
export function isRunByScript(): boolean {
  const [program = "", ...args] = processTable.argumentsOf(process.ppid);
  if (SCRIPT_RUNNERS.test(basename(program))) return true;
  // A shell with arguments runs a script, except for `sh -c`, which only passes on an agent's call.
  return SHELLS.test(basename(program)) && args.length > 0 && !args.some((word) => /^-\w*c/.test(word));
}
