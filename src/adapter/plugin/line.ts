// Bundled into each plugin, like client.ts.
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { createInterface } from "node:readline";

type Waiter = (reply: string | null) => void;

/** One cdsh child that answers in order, a line each. It ends when its input closes, however the host ends. */
export class Line {
  isOpen = true;
  private readonly child: ChildProcessWithoutNullStreams;
  private readonly waiting: Waiter[] = [];

  constructor(program: string, args: string[]) {
    // Its own process group keeps the terminal's Ctrl-C from it.
    this.child = spawn(program, args, { cwd: "/", env: process.env, detached: true });
    const { child } = this;
    child.on("error", () => this.close()).on("close", () => this.close());
    child.stdin.on("error", () => this.close());
    child.stderr.resume();
    createInterface({ input: child.stdout }).on("line", (line) => this.waiting.shift()?.(line));
    // Only a question's timer keeps the host alive.
    for (const handle of [child, child.stdin, child.stdout, child.stderr]) (handle as { unref?(): void }).unref?.();
  }

  /** Null when the child has ended or is too slow. */
  ask(message: string, timeout: number): Promise<string | null> {
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.close(), timeout);
      this.waiting.push((reply) => {
        clearTimeout(timer);
        resolve(reply);
      });
      this.child.stdin.write(`${message}\n`);
    });
  }

  close(): void {
    this.isOpen = false;
    this.child.kill("SIGKILL");
    for (const waiter of this.waiting.splice(0)) waiter(null);
  }
}
