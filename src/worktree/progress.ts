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
  private label = "";

  constructor(byAgent: boolean) {
    this.form = byAgent ? null : progressForm();
  }

  /** A new step shows at once, and so does its first count. Later counts show at intervals. */
  show(step: string, files?: number): void {
    const label = files === undefined ? step : `${step}: `;
    if (label === this.label && performance.now() - this.shownAt < INTERVAL_MS) return;
    this.label = label;
    this.shownAt = performance.now();
    this.write(`cdsh: ${label}${files === undefined ? "" : `${files} files`}`);
  }

  clear(): void {
    if (this.label !== "") this.write("");
    this.label = "";
  }

  private write(text: string): void {
    if (this.form !== null) writeTo(2, `\r${text}${this.form === "terminal" ? "\x1b[K" : "\n"}`);
  }
}

function progressForm(): "terminal" | "lines" | null {
  if (isatty(2)) return "terminal";
  return process.env[PROGRESS_VARIABLE] ? "lines" : null;
}
