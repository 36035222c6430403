import type { Subprocess } from "bun";
import { spawn } from "../../system/spawn.ts";
import type { Answers, Query } from "./queries.ts";

const LEAST_PAUSE_MS = 2000;
const LONGEST_PAUSE_MS = 15_000;
/** A slow answer is asked for less often, so that watching takes a small share of one core. */
const PAUSE_FACTOR = 4;

export interface Listener<Asked extends Query> {
  onAnswers(answers: Answers[Asked["kind"]][], query: Asked): void;
  onFault?(message: string, query: Asked): void;
  /** How long a new query must stand before it is asked, so that scrolling starts no process for each row. */
  settleMs?: number;
}

/** Keeps the answer to one query fresh, by asking a helper process again and again. */
export class Watch<Asked extends Query> {
  private readonly listener: Listener<Asked>;
  private query: Asked | null = null;
  private helper: Subprocess | undefined;
  private timer: Timer | undefined;

  constructor(listener: Listener<Asked>) {
    this.listener = listener;
  }

  /** Call it often: the same query changes nothing. Null stops it. */
  want(query: Asked | null): void {
    if (Bun.deepEquals(query, this.query)) return;
    this.query = query;
    this.restart(this.listener.settleMs);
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
      for await (const lines of linesFrom(helper.stdout))
        if (this.helper === helper)
          this.listener.onAnswers(
            lines.map((line) => JSON.parse(line)),
            query,
          );
      const [code, message] = await Promise.all([helper.exited, helper.stderr.text()]);
      if (code !== 0 && this.helper === helper) this.listener.onFault?.(message.replace(/^cdsh: /, "").trim(), query);
    } catch {
      // What is on screen stays, and the next round may succeed.
    }
    if (this.helper !== helper) return;
    this.helper = undefined;
    const pause = (performance.now() - startedAt) * PAUSE_FACTOR;
    this.restart(Math.min(Math.max(pause, LEAST_PAUSE_MS), LONGEST_PAUSE_MS));
  }
}

/** The whole lines of each piece that arrives. */
export async function* linesFrom(output: ReadableStream<Uint8Array<ArrayBuffer>>): AsyncGenerator<string[]> {
  let rest = "";
  for await (const text of output.pipeThrough(new TextDecoderStream())) {
    const end = text.lastIndexOf("\n");
    if (end >= 0) yield (rest + text.slice(0, end)).split("\n");
    rest = end >= 0 ? text.slice(end + 1) : rest + text;
  }
}
