import { constants } from "node:os";
import type { Subprocess } from "bun";
import { type Captured, OutputCollector } from "./capture.ts";
import { EXIT } from "./errors.ts";
import { isLinux, libc } from "./libc.ts";
import { adoptOrphans, endDescendants, signalDescendants } from "./process-tree.ts";
import { inheritedDescriptors } from "./replace-process.ts";
import { spawn } from "./spawn.ts";

/** How long to wait for the rest of the output after the program has exited. */
const DRAIN_MS = 100;
const SIG_DFL = 0;

/** A program may handle these signals and carry on. */
const INTERRUPTS: NodeJS.Signals[] = ["SIGINT", "SIGQUIT"];
const TERMINATIONS: NodeJS.Signals[] = ["SIGTERM", "SIGHUP"];

export interface Supervision {
  timeoutMs?: number;
  capture: boolean;
  /** The program gets a process group of its own and no input, and ends when our own input closes. */
  isIsolated: boolean;
}

export interface SupervisedResult {
  /** Null when it was not captured. */
  output: { stdout: Captured; stderr: Captured } | null;
  exitCode: number;
  timedOut: boolean;
  /** An interrupt came, and the program died of it. */
  isInterrupted: boolean;
}

/** Runs a program and passes signals on to it. After a timeout or a signal, nothing that it started outlives it. */
export async function supervise(
  argv: string[],
  { timeoutMs, capture, isIsolated }: Supervision,
): Promise<SupervisedResult> {
  const extraStdio = extraDescriptors();
  const [stdout, stderr] = capture ? [new OutputCollector(), new OutputCollector()] : [];
  const spawned = new Set<number>();
  if (isLinux) adoptOrphans((pid) => spawned.has(pid));
  const witness = isIsolated ? null : new GroupWitness(spawned);

  const ending = Promise.withResolvers<{ signal: NodeJS.Signals; exitCode: number }>();
  const end = (signal: NodeJS.Signals, exitCode: number = exitCodeOf(signal)): void =>
    ending.resolve({ signal, exitCode });
  const received = new Set<NodeJS.Signals>();
  for (const signal of [...INTERRUPTS, ...TERMINATIONS]) {
    process.on(signal, async () => {
      received.add(signal);
      if (await witness?.hasSeen(signal)) return;
      if (TERMINATIONS.includes(signal)) end(signal);
      else signalDescendants(signal, witness?.pid);
    });
  }
  if (timeoutMs !== undefined) setTimeout(end, timeoutMs, "SIGTERM", EXIT.timeout);
  if (isIsolated) void Bun.stdin.bytes().then(() => end("SIGTERM"));

  const child = spawn(argv, {
    stdio: [
      isIsolated ? "ignore" : "inherit",
      stdout?.descriptor ?? "inherit",
      stderr?.descriptor ?? "inherit",
      ...extraStdio,
    ],
    detached: isIsolated,
  });
  spawned.add(child.pid);
  const closed = Promise.all([stdout?.read(), stderr?.read()]);
  const ended = await Promise.race([child.exited.then(() => null), ending.promise]);
  if (ended || received.size > 0) await endDescendants(ended?.signal ?? "SIGTERM");
  const status = await child.exited;
  // A background job may hold the pipes open for good.
  await Promise.race([closed, Bun.sleep(DRAIN_MS)]);
  return {
    output: stdout && stderr ? { stdout: stdout.result(), stderr: stderr.result() } : null,
    exitCode: ended?.exitCode ?? (child.signalCode ? exitCodeOf(child.signalCode as NodeJS.Signals) : status),
    timedOut: ended?.exitCode === EXIT.timeout,
    isInterrupted: !ended && received.has("SIGINT") && child.signalCode === "SIGINT",
  };
}

/** Kills this process with SIGINT, so that a calling script stops too. It would take exit status 130 as handled. */
export function dieOfInterrupt(): void {
  process.removeAllListeners("SIGINT");
  libc.signal(constants.signals.SIGINT, SIG_DFL);
  process.kill(process.pid, "SIGINT");
}

function exitCodeOf(signal: NodeJS.Signals): number {
  return 128 + constants.signals[signal];
}

/** The `stdio` entries from 3 up, which pass each inherited descriptor on under its own number. */
function extraDescriptors(): (number | "ignore")[] {
  const inherited = isLinux ? inheritedDescriptors() : [];
  return Array.from({ length: Math.max(2, ...inherited) - 2 }, (_, index) =>
    inherited.includes(index + 3) ? index + 3 : "ignore",
  );
}

/**
 * Finds out whether a signal went to our whole process group, as Ctrl-C does, or to this process alone. A group signal
 * must not be forwarded: the command has had it, and many programs take a second interrupt for "skip the clean-up".
 * The runtime does not say how a signal was addressed, so an idle process waits in the group, to die of it or not.
 */
class GroupWitness {
  private readonly spawned: Set<number>;
  private process: Subprocess<"pipe", "ignore", "ignore">;

  constructor(spawned: Set<number>) {
    this.spawned = spawned;
    this.process = this.start();
  }

  get pid(): number {
    return this.process.pid;
  }

  /** Whether the idle process died of `signal`. Finding out ends it, so another takes its place. */
  async hasSeen(signal: NodeJS.Signals): Promise<boolean> {
    const asked = this.process;
    this.process = this.start();
    await asked.stdin.end();
    await asked.exited;
    return asked.signalCode === signal;
  }

  private start(): Subprocess<"pipe", "ignore", "ignore"> {
    const started = spawn(["/bin/sh"], { cwd: "/", env: {}, stdio: ["pipe", "ignore", "ignore"] });
    this.spawned.add(started.pid);
    void started.exited.then(() => this.spawned.delete(started.pid));
    return started;
  }
}
