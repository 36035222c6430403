import { isLinux, libc } from "../../system/libc.ts";
import { livePid } from "../../system/processes.ts";
import { type CallFile, markSeen, openCallsIn } from "../timeline/open-calls.ts";

const PIDFD_OPEN = 434;
/** How often a call is marked as still running. */
const MARK_MS = 2000;
/** How often a shell that has no pidfd is checked for having exited. */
const POLL_MS = 25;

/** Waits for the shells of a timeline's open calls, where no adapter reports their ends. */
export class Exits {
  /** By the call's name. The descriptor is a pidfd, or negative where there is none. */
  private readonly waited = new Map<string, { call: CallFile; descriptor: number }>();
  private markedAt = 0;
  private readonly root: string;

  constructor(root: string) {
    this.root = root;
  }

  /** Reads the open calls again, after a checkpoint has opened and closed some. */
  refresh(): void {
    const calls = openCallsIn(this.root).filter(({ ends }) => ends === "process");
    for (const name of this.waited.keys()) if (!calls.some(({ origin }) => origin.name === name)) this.drop(name);
    for (const call of calls.filter(({ origin }) => !this.waited.has(origin.name))) {
      const pid = call.process && livePid(call.process);
      const descriptor = isLinux && pid ? Number(libc.syscall(PIDFD_OPEN, pid, 0, 0, 0)) : -1;
      this.waited.set(call.origin.name, { call, descriptor });
    }
  }

  /** A pidfd for each shell, which becomes readable once that shell has ended. */
  get descriptors(): number[] {
    return [...this.waited.values()].map(({ descriptor }) => descriptor).filter((each) => each >= 0);
  }

  get isWaiting(): boolean {
    return this.waited.size > 0;
  }

  /** How long the recorder may sleep. */
  get pollMs(): number {
    if (!this.isWaiting) return Number.POSITIVE_INFINITY;
    return this.descriptors.length < this.waited.size ? POLL_MS : MARK_MS;
  }

  /** The names of the calls that have ended, each once. */
  takeEnded(ready: number[]): string[] {
    const hasEnded = ({ call, descriptor }: { call: CallFile; descriptor: number }): boolean =>
      descriptor >= 0 ? ready.includes(descriptor) : !call.process || livePid(call.process) === null;
    const ended = [...this.waited].filter(([, each]) => hasEnded(each)).map(([name]) => name);
    for (const name of ended) this.drop(name);
    if (Date.now() - this.markedAt < MARK_MS) return ended;
    this.markedAt = Date.now();
    for (const { call } of this.waited.values()) markSeen(call);
    return ended;
  }

  private drop(name: string): void {
    libc.close(this.waited.get(name)?.descriptor ?? -1);
    this.waited.delete(name);
  }
}
