import { isatty } from "node:tty";
import { writeTo } from "../system/stdio.ts";

const CLEAR_LINE = "\r\x1b[K";

/** One line on a terminal that is drawn over and over, and gone at the end. */
export class ProgressLine {
  private drawn = "";

  show(step: string, done: number, total: number): void {
    const line = `${step} ${Math.floor((100 * done) / total)}%`;
    if (line === this.drawn || !isatty(2)) return;
    this.drawn = line;
    writeTo(2, CLEAR_LINE + line);
  }

  clear(): void {
    if (this.drawn) writeTo(2, CLEAR_LINE);
    this.drawn = "";
  }
}
