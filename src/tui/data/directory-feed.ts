import type { Subprocess } from "bun";
import type { DirectoryReport } from "../../checkout/directory-report.ts";
import { ENTRIES } from "../../system/entries.ts";
import { swallow } from "../../system/errors.ts";
import { spawn } from "../../system/spawn.ts";
import type { DirectoryInfo } from "../state/state.ts";
import { linesFrom } from "./lines.ts";

const TIMEOUT_MS = 700;
const TIMEOUT_CHECK_MS = 100;
const FRESH_MS = 2000;
const SLOW_RETRY_MS = 30_000;
const MAX_BATCH_DIRECTORIES = 100;
const MAX_STUCK_HELPERS = 4;

type Helper = Subprocess<"ignore", "pipe", "ignore">;

/**
 * Reads whether directories exist, and their branches. Helper processes do that, because a dead mount blocks whoever
 * touches it. A helper that stalls is left to answer late, and a new helper reads the other directories.
 */
export class DirectoryFeed {
  private readonly publish: (directories: Map<string, DirectoryInfo>) => void;
  private readonly command: string[];
  /** When each directory may be read again. */
  private readonly dueAt = new Map<string, number>();
  /** The directories on which a helper has stalled. */
  private readonly slow = new Set<string>();
  private readonly helpers = new Set<Helper>();
  private wanted: string[] = [];
  private isBusy = false;

  constructor(
    publish: (directories: Map<string, DirectoryInfo>) => void,
    command: string[] = [process.execPath, ENTRIES.probe],
  ) {
    this.command = command;
    this.publish = publish;
  }

  /** Replaces the list of wanted directories. A directory that was read a moment ago is not read again. */
  want(directories: string[]): void {
    this.wanted = directories;
    if (!this.isBusy) void this.readDue();
  }

  /** False when touching the directory would block. */
  async responds(directory: string): Promise<boolean> {
    await this.readBatch([directory]);
    return !this.slow.has(directory);
  }

  stop(): void {
    this.wanted = [];
    for (const helper of this.helpers) helper.kill("SIGKILL");
  }

  private async readDue(): Promise<void> {
    this.isBusy = true;
    for (let batch = this.nextBatch(); batch.length > 0; batch = this.nextBatch()) await this.readBatch(batch);
    this.isBusy = false;
  }

  /** Neighbours of a slow directory are likely on the same mount, so they go last. */
  private nextBatch(): string[] {
    const due = [...new Set(this.wanted)].filter((path) => (this.dueAt.get(path) ?? 0) <= Date.now());
    const depthSharedWithSlow = (path: string): number =>
      Math.max(0, ...[...this.slow].map((slow) => sharedDepth(path, slow)));
    return due.sort((a, b) => depthSharedWithSlow(a) - depthSharedWithSlow(b)).slice(0, MAX_BATCH_DIRECTORIES);
  }

  /** Returns when the helper ends or stalls. It answers in order, so the first unanswered directory is the slow one. */
  private async readBatch(batch: string[]): Promise<void> {
    const found = new Map<string, DirectoryInfo>();
    const waiting = [...batch];
    let lastAnswerAt = Date.now();
    let hasEnded = false;
    const ended = this.runHelper(batch, (report) => {
      const directory = waiting.shift() as string;
      lastAnswerAt = Date.now();
      this.slow.delete(directory);
      this.dueAt.set(directory, Math.max(lastAnswerAt + FRESH_MS, this.dueAt.get(directory) ?? 0));
      found.set(directory, report);
    }).then(() => {
      hasEnded = true;
      this.publish(found);
    });
    while (!hasEnded && Date.now() - lastAnswerAt < TIMEOUT_MS)
      await Promise.race([ended, Bun.sleep(TIMEOUT_CHECK_MS)]);
    const [unanswered] = waiting;
    if (unanswered === undefined) return;
    this.dueAt.set(unanswered, Date.now() + SLOW_RETRY_MS);
    if (hasEnded) return;
    this.slow.add(unanswered);
    this.publish(new Map(found).set(unanswered, "slow"));
  }

  private async runHelper(batch: string[], onReport: (report: DirectoryReport) => void): Promise<void> {
    if (this.helpers.size > MAX_STUCK_HELPERS) this.helpers.values().next().value?.kill("SIGKILL");
    let helper: Helper | undefined;
    try {
      helper = spawn([...this.command, ...batch], { cwd: "/", stderr: "ignore" });
      this.helpers.add(helper);
      for await (const lines of linesFrom(helper.stdout)) for (const line of lines) onReport(JSON.parse(line));
    } catch (error) {
      // Without a helper the rows only lack their branches.
      swallow(error, SyntaxError);
    }
    if (helper) this.helpers.delete(helper);
  }
}

function sharedDepth(first: string, second: string): number {
  const other = second.split("/");
  const depth = first.split("/").findIndex((name, index) => name !== other[index]);
  return depth < 0 ? other.length : depth;
}
