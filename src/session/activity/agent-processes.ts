import { basename } from "node:path";
import { findCheckout } from "../../checkout/checkout.ts";
import { isDirectory } from "../../system/files.ts";
import { listeners } from "../../system/listeners.ts";
import { endAll } from "../../system/process-tree.ts";
import { livePid, processTable } from "../../system/processes.ts";
import { COMMAND_VARIABLES, enclosingCommand, sessionNamed } from "../identity.ts";
import { stateDirectory } from "../store/locations.ts";
import { liveSessions, recordOf } from "./presence.ts";

// Finds the processes that agents have started. Every command inherits a variable that names its session, and so does
// all that it starts, even as a daemon.

export interface AgentProcess {
  pid: number;
  session: string;
  /** The root of the checkout that it works in. */
  checkout: string | null;
  command: string;
  /** The TCP ports that it listens on. */
  ports: number[];
  /** The start time, which tells the process from a later one with the same id. */
  start: string;
}

/** Programs that inherit the variables of the agent that first starts them, but that the user may work in too. */
const SHARED_PROGRAMS = /^(tmux|screen|zellij|ssh-agent|gpg-agent|code|cursor|zed|firefox|chrome)(:|$)/i;

/** The running processes at one moment, and whose they are. */
export class ProcessOwners {
  private readonly sessions = new Map<number, string | null>();
  private sessionsByHostPid: Map<number, string> | undefined;

  /** The session that started a process. A process that has cleared its variables counts as its parent's. */
  sessionOf(pid: number): string | null {
    if (!this.sessions.has(pid)) {
      // Set first, so that a cycle of parents cannot recurse for ever.
      this.sessions.set(pid, null);
      const variables = variablesOf(pid);
      const parent = processTable.stat(pid)?.parent;
      const named = sessionInVariables(variables);
      this.sessions.set(pid, named === undefined && parent ? this.sessionOf(parent) : (named ?? null));
    }
    return this.sessions.get(pid) ?? null;
  }

  /** The live session that this process is the host of. */
  hostOf(pid: number): string | undefined {
    this.sessionsByHostPid ??= new Map(
      liveSessions().flatMap(({ id, openIn, owner, turn }) =>
        [openIn, owner, turn].flatMap((mark) => (mark ? [[livePid(mark) ?? 0, id] as const] : [])),
      ),
    );
    return this.sessionsByHostPid.get(pid);
  }

  /** Whether a process provably serves an agent alone. A host that an agent has started serves its own session. */
  isAgents(pid: number): boolean {
    const session = this.sessionOf(pid);
    const sessionAncestry = ancestryOf(pid).filter((each) => this.sessionOf(each) === session);
    const isShared = (each: number): boolean =>
      SHARED_PROGRAMS.test(basename(processTable.argumentsOf(each)[0] ?? "")) || this.hostOf(each) !== undefined;
    return session !== null && !sessionAncestry.some(isShared);
  }
}

/** The processes that agents have started, except for the command that is asking. */
export function agentProcesses(): AgentProcess[] {
  const owners = new ProcessOwners();
  const askingPids = askingCommand(owners);
  const pids = processTable.pids().filter((pid) => !askingPids.has(pid) && owners.isAgents(pid));
  const listening = pids.length > 0 ? listeners() : null;
  return pids.flatMap((pid) => {
    const start = processTable.stat(pid)?.start;
    // Read again after the start time, in case the pid has been reused.
    const session = new ProcessOwners().sessionOf(pid);
    if (start === undefined || session === null) return [];
    const checkout = checkoutOfProcess(pid);
    const command = processTable.argumentsOf(pid).join(" ");
    return { pid, session, checkout, command, ports: listening?.portsOf(pid) ?? [], start };
  });
}

/** Asks each process to end, and kills those that are left a second later. Returns those that have gone. */
export async function endProcesses(processes: AgentProcess[]): Promise<AgentProcess[]> {
  const isRunning = ({ pid, start }: AgentProcess): boolean => processTable.stat(pid)?.start === start;
  await endAll(() => processes.filter(isRunning).map(({ pid }) => pid), "SIGTERM");
  return processes.filter((each) => !isRunning(each));
}

/** The checkout that a process works in. A daemon leaves its directory, but `PWD` still names where it started. */
export function checkoutOfProcess(pid: number): string | null {
  const cwd = processTable.directoryOf(pid);
  const directory = cwd === "/" || cwd === null ? variablesOf(pid).PWD : cwd;
  if (!directory?.startsWith("/") || !isDirectory(directory)) return null;
  return findCheckout(directory)?.root ?? null;
}

/** A process and its ancestors, nearest first. */
export function ancestryOf(pid: number): number[] {
  const ancestry: number[] = [];
  for (let each = pid; each > 0 && !ancestry.includes(each); each = processTable.stat(each)?.parent ?? 0)
    ancestry.push(each);
  return ancestry;
}

/** The command that is asking: this process, its ancestors, and the rest of its pipeline. */
function askingCommand(owners: ProcessOwners): Set<number> {
  const ancestry = ancestryOf(process.pid);
  const isLaterSibling = (pid: number): boolean => {
    const { parent = 0, start = "" } = processTable.stat(pid) ?? {};
    const ourAncestor = ancestry[ancestry.indexOf(parent) - 1];
    if (ourAncestor === undefined || pid < ourAncestor || owners.sessionOf(parent) === null) return false;
    return Number.parseInt(start, 10) >= Number.parseInt(processTable.stat(ourAncestor)?.start ?? "", 10);
  };
  return new Set([...ancestry, ...processTable.pids().filter(isLaterSibling)]);
}

function variablesOf(pid: number): Record<string, string | undefined> {
  return Object.fromEntries(processTable.variablesOf(pid).map((text) => text.split(/=(.*)/s, 2)));
}

/** The session that a process's variables name. Undefined if they name none, and null if it is in another state folder. */
function sessionInVariables(variables: Record<string, string | undefined>): string | null | undefined {
  const enclosing = enclosingCommand(variables);
  for (const [name, commandVariable] of COMMAND_VARIABLES) {
    const id = variables[commandVariable] && variables[name];
    if (id && id !== enclosing?.variables[name]) return recordOf(sessionNamed(id)) && sessionNamed(id);
  }
  if (enclosing === null) return undefined;
  const { id, parent, state = stateDirectory() } = enclosing;
  if (state !== stateDirectory()) return null;
  return typeof parent === "string" && recordOf(id) === null ? parent : id;
}
