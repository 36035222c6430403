import { constants } from "node:os";
import { EXIT } from "./errors.ts";
import { isLinux, libc } from "./libc.ts";
import { descendantsOf } from "./processes.ts";
import { inheritedDescriptors } from "./replace-process.ts";

/** For each of stdout and stderr. The rest is read and dropped. */
const OUTPUT_LIMIT = 1 << 20;

const PR_SET_CHILD_SUBREAPER = 36;
const GRACE_MS = 1000;
const DRAIN_MS = 100;

export interface Outcome {
  stdout: string;
  stderr: string;
  exitCode: number;
  timedOut: boolean;
  truncated: boolean;
}

/** Runs a program as this process's only child. A timeout or a signal to this process ends its whole tree. */
export async function supervise(argv: string[], options: { timeoutMs?: number; capture: boolean }): Promise<Outcome> {
  // Orphans then become our children instead of init's, so a daemon cannot leave the tree.
  if (isLinux) libc.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
  const output = options.capture ? "pipe" : "inherit";
  const child = Bun.spawn(argv, { stdio: ["inherit", output, output, ...extraDescriptors()] });
  const [stdout, stderr] = [collect(child.stdout), collect(child.stderr)];
  const interruption = await Promise.race([child.exited.then(() => null), interrupted(options.timeoutMs)]);
  if (interruption !== null) await endDescendants();
  const status = await child.exited;
  // A background job may hold the pipes open for good.
  await Promise.race([Promise.all([stdout.done, stderr.done]), Bun.sleep(DRAIN_MS)]);
  return {
    stdout: stdout.text(),
    stderr: stderr.text(),
    exitCode: interruption ?? (child.signalCode ? 128 + constants.signals[child.signalCode as NodeJS.Signals] : status),
    timedOut: interruption === EXIT.timeout,
    truncated: stdout.isTruncated() || stderr.isTruncated(),
  };
}

function extraDescriptors(): (number | "ignore")[] {
  const inherited = isLinux ? inheritedDescriptors() : [];
  return Array.from({ length: Math.max(2, ...inherited) - 2 }, (_, index) =>
    inherited.includes(index + 3) ? index + 3 : "ignore",
  );
}

function interrupted(timeoutMs: number | undefined): Promise<number> {
  return new Promise((resolve) => {
    if (timeoutMs !== undefined) setTimeout(resolve, timeoutMs, EXIT.timeout);
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
      process.on(signal, () => resolve(128 + constants.signals[signal]));
    }
  });
}

async function endDescendants(): Promise<void> {
  const began = performance.now();
  const asked = new Set<number>();
  for (let alive = descendantsOf(process.pid); alive.length > 0; alive = descendantsOf(process.pid)) {
    const waited = performance.now() - began;
    if (waited > 3 * GRACE_MS) return;
    for (const pid of alive) {
      if (waited > GRACE_MS || !asked.has(pid)) send(pid, waited > GRACE_MS ? "SIGKILL" : "SIGTERM");
      asked.add(pid);
    }
    await Bun.sleep(20);
  }
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has ended by itself.
  }
}

function collect(stream: ReadableStream<Uint8Array> | undefined): {
  done: Promise<void>;
  text(): string;
  isTruncated(): boolean;
} {
  const chunks: Uint8Array[] = [];
  let size = 0;
  const read = async (): Promise<void> => {
    for await (const chunk of stream ?? []) {
      if (size < OUTPUT_LIMIT) chunks.push(chunk);
      size += chunk.length;
    }
  };
  return {
    done: read(),
    text: () => Buffer.concat(chunks).toString("utf8", 0, OUTPUT_LIMIT),
    isTruncated: () => size > OUTPUT_LIMIT,
  };
}
