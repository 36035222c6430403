import type { Subprocess } from "bun";

/**
 * Tells a signal to our process group, such as Ctrl-C or `kill 0`, from one to this process alone. The command has had
 * the first kind already, and many programs take a second interrupt for "skip the clean-up". The runtime does not say
 * how a signal was addressed, so an idle process waits in the group, and either dies of it or does not.
 */
export class GroupWitness {
  private readonly spawned: Set<number>;
  private process: Subprocess<"pipe", "ignore", "ignore">;

  constructor(spawned: Set<number>) {
    this.spawned = spawned;
    this.process = this.start();
  }

  get pid(): number {
    return this.process.pid;
  }

  /** Asking uses the process up, so another takes its place. */
  async hasSeen(signal: NodeJS.Signals): Promise<boolean> {
    const asked = this.process;
    this.process = this.start();
    await asked.stdin.end();
    await asked.exited;
    return asked.signalCode === signal;
  }

  private start(): Subprocess<"pipe", "ignore", "ignore"> {
    const started = Bun.spawn(["/bin/sh"], { cwd: "/", env: {}, stdio: ["pipe", "ignore", "ignore"] });
    this.spawned.add(started.pid);
    void started.exited.then(() => this.spawned.delete(started.pid));
    return started;
  }
}
