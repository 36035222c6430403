import type { Subprocess } from "bun";
import { swallow } from "../../system/errors.ts";
import { spawn } from "../../system/spawn.ts";
import { linesFrom } from "./lines.ts";
import type { Answers, HelperQuery } from "./protocol.ts";

const MIN_PAUSE_MS = 2000;
const MAX_PAUSE_MS = 15_000;
/** A slow answer is asked for less often, so that polling takes a small share of one core. */
const PAUSE_FACTOR = 4;

interface Listener<Asked extends HelperQuery> {
  onAnswers(answers: Answers[Asked["kind"]][], query: Asked): void;
  onError?(message: string, query: Asked): void;
  /** The wait before a new query is asked, so that scrolling does not start a process for each row. */
  debounceMs?: number;
}

/** Asks a helper process the same query again and again, so that its answer stays current. */
export class PolledQuery<Asked extends HelperQuery> {
  private readonly listener: Listener<Asked>;
  private query: Asked | null = null;
  private helper: Subprocess | undefined;
  private timer: Timer | undefined;

  constructor(listener: Listener<Asked>) {
    this.listener = listener;
  }

  /** Sets the query. The same query again changes nothing, and null stops the polling. */
  want(query: Asked | null): void {
    if (Bun.deepEquals(query, this.query)) return;
    this.query = query;
    this.restart(this.listener.debounceMs);
  }

  restart(afterMs = 0): void {
    const { query } = this;
    clearTimeout(this.timer);
    this.helper?.kill("SIGTERM");
    this.helper = undefined;
    if (query) this.timer = setTimeout(() => this.ask(query), afterMs);
  }

  private async ask(query: Asked): Promise<void> {
    const startedAt = performance.now();
    let helper: Subprocess<Buffer, "pipe", "pipe"> | undefined;
    try {
      const stdin = Buffer.from(JSON.stringify(query));
      helper = spawn([process.execPath, "ui", "--answer"], { cwd: "/", stdin, stderr: "pipe", detached: true });
      this.helper = helper;
      for await (const lines of linesFrom(helper.stdout)) {
        const answers = lines.map((line) => JSON.parse(line));
        if (this.helper === helper) this.listener.onAnswers(answers, query);
      }
      const [code, message] = await Promise.all([helper.exited, helper.stderr.text()]);
      if (code !== 0 && this.helper === helper) this.listener.onError?.(message.replace(/^cdsh: /, "").trim(), query);
    } catch (error) {
      // What is on screen stays, and the next round may succeed.
      swallow(error, SyntaxError);
    }
    const wasSuperseded = this.helper !== helper;
    if (wasSuperseded) return;
    this.helper = undefined;
    const pause = (performance.now() - startedAt) * PAUSE_FACTOR;
    this.restart(Math.min(Math.max(pause, MIN_PAUSE_MS), MAX_PAUSE_MS));
  }
}
