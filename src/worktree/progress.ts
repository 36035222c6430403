import { isatty } from "node:tty";
import { writeTo } from "../system/stdio.ts";

/** Set for a command whose messages the terminal interface shows. A line that starts with a return replaces the last such. */
export const PROGRESS_VARIABLE = "CDSH_PROGRESS";

const INTERVAL_MS = 100;

/** One line that says what is being done, for a person who waits. */
export class ProgressLine {
  private readonly form: "terminal" | "lines" | null;
  private shownAt = Number.NEGATIVE_INFINITY;
  private step = "";

  constructor(byAgent: boolean) {
    this.form = byAgent ? null : isatty(2) ? "terminal" : process.env[PROGRESS_VARIABLE] ? "lines" : null;
  }

  show(step: string, files?: number): void {
    if (step === this.step && performance.now() - this.shownAt < INTERVAL_MS) return;
    [this.step, this.shownAt] = [step, performance.now()];
    this.write(`cdsh: ${step}${files === undefined ? "" : `: ${files} files`}`);
  }

  clear(): void {
    if (this.step !== "") this.write("");
    this.step = "";
  }

  private write(text: string): void {
    if (this.form !== null) writeTo(2, `\r${text}${this.form === "terminal" ? "\x1b[K" : "\n"}`);
  }
}
