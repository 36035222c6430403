import { succeeds } from "./errors.ts";
import { libc } from "./libc.ts";
import { descendantsOf } from "./processes.ts";

// Signals and ends the processes below this one.

const PR_SET_CHILD_SUBREAPER = 36;
const P_ALL = 0;
const P_PID = 1;
const WNOHANG = 1;
const WEXITED = 4;
const WNOWAIT = 0x1000000;
/** Where `siginfo_t` keeps the process id, in 32-bit fields. */
const PID_FIELD = 4;

const REAP_MS = 20;
const GRACE_MS = 1000;

/**
 * Linux only. Orphans become our children instead of init's, so that a daemon cannot leave the tree, and we then reap
 * them as init would. `isSpawned` names the children that the runtime waits for itself.
 */
export function adoptOrphans(isSpawned: (pid: number) => boolean): void {
  libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
  const info = new Int32Array(32);
  const nextEnded = (): number =>
    libc.waitid(P_ALL, 0, info.fill(0), WEXITED | WNOHANG | WNOWAIT) === 0 ? (info[PID_FIELD] as number) : 0;
  // On a timer, since the runtime takes SIGCHLD for itself on older kernels.
  setInterval(() => {
    for (let pid = nextEnded(); pid > 0 && !isSpawned(pid); pid = nextEnded()) libc.waitid(P_PID, pid, info, WEXITED);
  }, REAP_MS).unref();
}

export function signalDescendants(signal: NodeJS.Signals, except?: number): void {
  for (const pid of descendantsOf(process.pid)) if (pid !== except) trySignal(pid, signal);
}

export function endDescendants(signal: NodeJS.Signals): Promise<void> {
  return endAll(() => descendantsOf(process.pid), signal);
}

/** Sends `signal` once to each process that `running` lists, kills those left after a second, and gives up after 3. */
export async function endAll(running: () => number[], signal: NodeJS.Signals): Promise<void> {
  const startedAt = performance.now();
  const signalled = new Set<number>();
  for (let alive = running(); alive.length > 0; alive = running()) {
    const waited = performance.now() - startedAt;
    if (waited > 3 * GRACE_MS) return;
    for (const pid of alive) {
      if (waited > GRACE_MS || !signalled.has(pid)) trySignal(pid, waited > GRACE_MS ? "SIGKILL" : signal);
      signalled.add(pid);
    }
    await Bun.sleep(20);
  }
}

function trySignal(pid: number, signal: NodeJS.Signals): void {
  succeeds(() => process.kill(pid, signal));
}
