import { basename } from "node:path";
import { DEBUG_FILE, debug } from "./debug.ts";

// Every program that cdsh starts is started here, or by `replaceProcess`, so that the debug log shows it.

export const spawn = ((argv: string[], options?: Parameters<typeof Bun.spawn>[1]) => {
  debug?.("spawn", describeProgram(argv, options?.cwd));
  const child = Bun.spawn(argv, options);
  if (debug) child.exited.then((status) => debug?.("exit", describeExit(argv, child.signalCode ?? status)));
  return child;
}) as typeof Bun.spawn;

export const spawnSync = ((argv: string[], options?: Parameters<typeof Bun.spawnSync>[1]) => {
  debug?.("spawn", describeProgram(argv, options?.cwd));
  const result = Bun.spawnSync(argv, options);
  debug?.("exit", describeExit(argv, result.signalCode ?? result.exitCode));
  return result;
}) as typeof Bun.spawnSync;

/**
 * Starts a background job and prints its id. A shell gives such a job /dev/null as input, so stdin goes by way of
 * descriptor 3. The job's stdout is passed as the shell's stderr, since the shell's stdout carries the id.
 */
const DAEMONIZE = 'exec 3<&0; "$0" "$@" <&3 3<&- >&2 2>/dev/null & echo $!';

export interface DaemonOptions {
  env: Record<string, string | undefined>;
  /** Descriptors. Without them, the daemon gets /dev/null. */
  stdin?: number;
  stdout?: number;
}

/**
 * Starts a program that outlives this process, in a session of its own, and returns its process id. A shell starts it
 * and exits at once: cdsh may go on to exec the user's command, which must not inherit the daemon as its child.
 */
export function spawnDaemon(argv: string[], { env, stdin, stdout }: DaemonOptions): number | null {
  debug?.("daemon", describeProgram(argv));
  const shell = Bun.spawnSync(["/bin/sh", "-c", DAEMONIZE, ...argv], {
    cwd: "/",
    env: { ...env, CDSH_DEBUG: DEBUG_FILE },
    stdio: [stdin ?? "ignore", "pipe", stdout ?? "ignore"],
    detached: true,
  });
  return Number(shell.stdout.toString()) || null;
}

function describeExit(argv: string[], status: string | number): string {
  return `${status} from ${describeProgram(argv)}`;
}

/** A program for the debug log. Only git's arguments are shown, without values. Others' may be commands or secrets. */
export function describeProgram([program = "", ...args]: string[], directory?: string): string {
  const shown =
    basename(program) === "git"
      ? args.map((argument) => argument.replace(/=.*/s, "=…"))
      : args.slice(0, 1).filter((argument) => /^--cdsh-\w+$/.test(argument));
  return `${[program, ...shown].join(" ")}${directory ? ` (in ${directory})` : ""}`;
}
