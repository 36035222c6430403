import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { VirtualTerminal } from "../../scripts/support/virtual-terminal.ts";
import { CDSH, onCleanUp } from "./scratch.js";

export const KEY = {
  enter: "\r",
  escape: "\x1b",
  up: "\x1b[A",
  down: "\x1b[B",
  right: "\x1b[C",
  left: "\x1b[D",
  home: "\x1b[H",
  end: "\x1b[F",
  backspace: "\x7f",
  ctrl: (letter) => String.fromCharCode(letter.charCodeAt(0) - 0x60),
};

// A shell stays around the binary, as a user's would, and reports how the terminal was left.
const WRAPPER = `
  echo 'the prompt'; before=$(stty -g)
  sh -c 'echo $$ >"$0.pid"; [ -z "$STDIN" ] || exec <"$STDIN"; exec "$@" >"$0"' "$0" "$@"; code=$?
  [ "$(stty -g)" = "$before" ] || echo 'the line settings changed'
  echo "exit=$code."; read -r _`;

let opened = 0;

/** The binary on a pseudo-terminal, with its stdout kept apart. `~` on the screen is the scratch root. */
export class CdshTerminal extends VirtualTerminal {
  constructor(scratch, args, { env, binary = CDSH, prefix = [], ...size } = {}) {
    const stdout = join(scratch.root, `stdout-${opened++}`);
    const place = { HOME: scratch.root, CDSH_HOME: scratch.state, XDG_CONFIG_HOME: `${scratch.home}/.config` };
    super([...prefix, "/bin/sh", "-c", WRAPPER, stdout, binary, ...args], {
      cwd: scratch.ws,
      env: scratch.environment({ ...place, ...env }),
      ...size,
    });
    this.stdout = stdout;
    onCleanUp(() => this.close());
  }

  signal(name) {
    process.kill(Number(readFileSync(`${this.stdout}.pid`, "utf8")), name);
  }

  row(text) {
    return this.lines.find((line) => line.includes(text));
  }

  /** Waits for the exit, and checks that the terminal is as it was found. */
  async finished() {
    await this.see(/exit=\d+\./);
    const { buffer, modes } = this.emulator;
    expect(this.text).not.toContain("the line settings changed");
    expect([buffer.active.type, modes.bracketedPasteMode]).toEqual(["normal", false]);
    expect(this.written.lastIndexOf("\x1b[?25h")).toBeGreaterThanOrEqual(this.written.lastIndexOf("\x1b[?25l"));
    return { code: Number(/exit=(\d+)/.exec(this.text)[1]), stdout: readFileSync(this.stdout, "utf8") };
  }
}
