import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ROOT } from "../compile.ts";
import { VirtualTerminal } from "./virtual-terminal.ts";

const BINARY = join(ROOT, "dist/cdsh");

/** A scratch home for running the built binary in. The TUI shows everything in it as `~/...`. */
export class Demo implements Disposable {
  readonly home = realpathSync(mkdtempSync(join(tmpdir(), "cdsh-")));
  readonly env = { HOME: this.home, PATH: `${join(ROOT, "dist")}:/usr/bin:/bin`, TERM: "xterm-256color" };

  /** Runs shell commands in a folder of the home. */
  run(folder: string, script: string): void {
    const cwd = join(this.home, folder);
    mkdirSync(cwd, { recursive: true });
    const { success, stderr } = Bun.spawnSync(["/bin/sh", "-ec", script], { cwd, env: this.env });
    if (!success) throw new Error(`${script}\n${stderr}`);
  }

  open(args: string[], columns: number, rows: number, folder = "."): VirtualTerminal {
    return new VirtualTerminal([BINARY, ...args], { cwd: join(this.home, folder), env: this.env, columns, rows });
  }

  [Symbol.dispose](): void {
    rmSync(this.home, { recursive: true, force: true });
  }
}
