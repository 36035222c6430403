import type { HostCommand } from "../adapter/contract.ts";
import type { Plan } from "../environment/plan.ts";
import { watchCommand } from "../git/watch.ts";
import type { Start } from "../script/visits.ts";
import type { Config } from "../session/config.ts";
import { BrokenDirectory, ownWorkdir, startDirectory } from "../session/directory.ts";
import { type Guard, readGuard } from "../session/guard-record.ts";
import { DamagedRecord, hasAdapter, type SessionRecord } from "../session/record.ts";
import { type Opening, openSession, type Session, useSession } from "../session/session.ts";
import { isWithin } from "../system/paths.ts";
import { tell } from "../system/stdio.ts";
import { printable } from "../system/text.ts";

/** One call of the shell by a session. */
export interface Call {
  identity: Opening;
  config: Config;
  workdir: string | undefined;
  /** The text of `-c`, one character a byte. */
  script: string | null;
  /** The real shell's file name. */
  shell: string;
  shellPath: string;
  /** The shell runs a file of the user's before the command. */
  readsStartUp: boolean;
  /** The script must set the directory's environment again, after a start-up file or a host's snapshot. */
  restores?: boolean;
  /** Set when `script` is the agent's part of a host's wrapper. */
  wrapped: HostCommand | null;
}

export interface GuardedStart extends Start {
  guard: Guard | null;
}

export async function startCall(call: Call): Promise<GuardedStart> {
  let session: Session | null = null;
  try {
    session = openSession(call.identity);
    const workdir = ownWorkdir(session.record, call.workdir);
    const directory = startDirectory(session.record, call.config, workdir);
    if (workdir !== undefined && !call.workdir && !process.env.CDSH_WORKDIR) warnIfStray(session.record, workdir);
    const guard = await guardOf(session, call.config);
    return { session, directory, guard, reason: workdir === undefined || workdir === "." ? "session" : "workdir" };
  } catch (error) {
    if (!(error instanceof BrokenDirectory || error instanceof DamagedRecord)) throw error;
    const { recoveryStart } = await import("./recovery.ts");
    const start = recoveryStart(call, session);
    if (start === null) throw error;
    return { ...start, guard: readGuard(start.session.id) };
  }
}

/** The fence's code is loaded only where it is switched on. */
export async function guardOf(session: Session, config: Config): Promise<Guard | null> {
  return config.fence ? (await import("../guard/fence.ts")).guardInForce(session, config) : readGuard(session.id);
}

export async function planOf(
  { environment }: Config,
  script: string | null,
  { session, directory }: Pick<Start, "session" | "directory">,
): Promise<Plan | null> {
  return environment
    ? (await import("./environment.ts")).planForCommand(script, directory, session.record.workspace)
    : null;
}

/** A host that starts its calls somewhere new, as after a rename, would otherwise undo each `cd` without a word. */
function warnIfStray({ override, workspace, formerWorkspaces }: SessionRecord, here: string): void {
  if (!override || [override.directory, workspace, ...formerWorkspaces].some((root) => isWithin(here, root))) return;
  tell(
    `this command runs in ${printable(here)} and not in ${printable(override.directory)}, ` +
      `because it was started outside the workspace, ${printable(workspace)}`,
  );
}

/** Counts the call as use, and looks for collisions. A session's adapter has looked already, from outside the sandbox. */
export async function announceCall(
  config: Config,
  script: string | null,
  { session, directory }: Pick<Start, "session" | "directory">,
): Promise<void> {
  const hasArrived = useSession(session);
  if (hasAdapter(session.record) || config.collisions === "off") return;
  const line = await watchCommand(session, config, script ?? "?", directory);
  if (line) tell(line);
  else if (hasArrived) (await import("../collision/others.ts")).arrivalLines(session.record).forEach(tell);
}
