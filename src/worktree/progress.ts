import { isatty } from "node:tty";
import { writeTo } from "../system/stdio.ts";

/**
 * The terminal interface sets this for a command whose messages it shows. A line that starts with `\r` then
 * replaces the last such line.
 */
export const PROGRESS_VARIABLE = "CDSH_PROGRESS";

const INTERVAL_MS = 100;

/** Says what is being done, in one line, to a person who waits. */
export class ProgressLine {
  private readonly form: "terminal" | "lines" | null;
  private shownAt = Number.NEGATIVE_INFINITY;
  private step = "";

  constructor(byAgent: boolean) {
    this.form = byAgent ? null : progressForm();
  }

  show(step: string, files?: number): void {
    if (step === this.step && performance.now() - this.shownAt < INTERVAL_MS) return;
    this.step = step;
    this.shownAt = performance.now();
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

function progressForm(): "terminal" | "lines" | null {
  if (isatty(2)) return "terminal";
  return process.env[PROGRESS_VARIABLE] ? "lines" : null;
}
