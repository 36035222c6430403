import { closeSync, openSync } from "node:fs";
import { constants } from "node:os";
import { isatty } from "node:tty";
import chalk from "chalk";
import { type Instance, render, useApp, useInput, usePaste } from "ink";
import type { ReactNode } from "react";
import { swallow } from "../system/errors.ts";
import { spawnSync } from "../system/spawn.ts";
import { exitWith } from "../system/stdio.ts";
import { type Key, keysOf, pasted } from "./keys.ts";
import type { Size } from "./state/state.ts";
import { refreshSize, type Terminal } from "./terminal.ts";

const INLINE_HEIGHT_RATIO = 0.45;
const MIN_INLINE_ROWS = 14;
const MIN_WINDOW_ROWS_FOR_INLINE = 20;
const CLEAR = "\x1b[H\x1b[2J";
const CURSOR_UP = "\x1b[A";
const FATAL_SIGNALS = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"] as const;

interface ScreenOptions {
  /**
   * `whole` uses the alternate screen. `any` draws under the prompt, as tall as needed. `part` draws under the prompt
   * on part of the height, but uses the alternate screen in a short window.
   */
  extent: "whole" | "part" | "any";
  onKey(key: Key): void;
  onResize(): void;
}

type InkApp = { current: ReturnType<typeof useApp> | null };

/** Ink on the terminal device. The terminal is put back however the process ends. */
export class Screen {
  private readonly terminal: Terminal;
  private readonly options: ScreenOptions;
  private readonly usesAlternateScreen: boolean;
  private instance: Instance | undefined;
  private readonly app: InkApp = { current: null };
  private isHoldingSignals = false;
  private heldSignal: NodeJS.Signals | undefined;

  constructor(terminal: Terminal, options: ScreenOptions) {
    this.terminal = terminal;
    this.options = options;
    this.usesAlternateScreen =
      options.extent === "whole" || (options.extent === "part" && this.window.rows < MIN_WINDOW_ROWS_FOR_INLINE);
    // Chalk judges by stdout, which may be a pipe. NO_COLOR is left to the views, which still use bold and dim.
    chalk.level = 2;
    terminal.input.setRawMode(true);
    terminal.input.on("error", this.hangUp).on("end", this.hangUp);
    terminal.output.on("error", this.hangUp);
    process.on("SIGWINCH", this.handleResize).on("exit", this.restoreTerminal);
    for (const signal of FATAL_SIGNALS) process.on(signal, this.handleSignal);
  }

  /** The room for a list. */
  get size(): Size {
    const { columns, rows } = this.dialogSize;
    const share = Math.max(Math.round(rows * INLINE_HEIGHT_RATIO), MIN_INLINE_ROWS);
    return { columns, rows: this.usesAlternateScreen ? rows : Math.min(share, rows) };
  }

  /** The room for a dialog. Under the prompt it is one row less than the window, since a newline follows each frame. */
  get dialogSize(): Size {
    const { columns, rows } = this.window;
    return { columns, rows: this.usesAlternateScreen ? rows : Math.max(rows - 1, 1) };
  }

  draw(view: ReactNode): void {
    const { input, output } = this.terminal;
    const tree = (
      <Keyboard onKey={this.options.onKey} app={this.app}>
        {view}
      </Keyboard>
    );
    if (this.instance) {
      this.instance.rerender(tree);
      return;
    }
    this.instance = render(tree, {
      stdin: input,
      stdout: output,
      stderr: output,
      // Ink would stop drawing when CI is set.
      interactive: true,
      alternateScreen: this.usesAlternateScreen,
      exitOnCtrlC: false,
      patchConsole: false,
      maxFps: 120,
    });
    // When a view throws, Ink stops reading keys, so the process must end.
    this.instance.waitUntilExit().catch((error) => {
      this.close();
      exitWith(error);
    });
  }

  /** Holds back a fatal signal until `work` is over. The work may look at `isInterrupted` to end early. */
  async withSignalsHeld<Result>(work: () => Promise<Result>): Promise<Result> {
    this.isHoldingSignals = true;
    try {
      return await work();
    } finally {
      this.isHoldingSignals = false;
      if (this.heldSignal) this.handleSignal(this.heldSignal);
    }
  }

  /** Gives the terminal to a program until it ends. The call blocks, so that Ink reads none of the program's keys. */
  async runInForeground(argv: string[], options: { cwd: string; env: NodeJS.ProcessEnv }): Promise<void> {
    const device = openSync("/dev/tty", "r+");
    try {
      await this.app.current?.suspendTerminal(() => {
        this.terminal.input.setRawMode(false);
        spawnSync(argv, { ...options, stdio: [isatty(0) ? 0 : device, device, device] });
      });
    } finally {
      closeSync(device);
    }
    this.handleResize();
  }

  get isInterrupted(): boolean {
    return this.heldSignal !== undefined;
  }

  /** Leaves the terminal as it was. */
  close(): void {
    this.restoreTerminal();
    process.off("SIGWINCH", this.handleResize).off("exit", this.restoreTerminal);
    for (const signal of FATAL_SIGNALS) process.off(signal, this.handleSignal);
  }

  private get window(): Size {
    const { columns, rows } = this.terminal.output;
    return { columns: columns || 80, rows: rows || 24 };
  }

  private readonly restoreTerminal = (): void => {
    try {
      this.instance?.rerender(null);
      this.instance?.unmount();
      // Even an empty frame ends with a newline.
      if (this.instance && !this.usesAlternateScreen) this.terminal.output.write(CURSOR_UP);
      this.terminal.input.setRawMode(false);
    } catch (error) {
      // The terminal is gone. Bun reports that with a plain Error.
      swallow(error, Error);
    }
  };

  private readonly handleSignal = (signal: NodeJS.Signals): void => {
    if (this.isHoldingSignals) this.heldSignal = signal;
    else process.exit(128 + constants.signals[signal]);
  };

  private readonly hangUp = (): void => this.handleSignal("SIGHUP");

  private readonly handleResize = (): void => {
    const { output } = this.terminal;
    const before = this.window;
    refreshSize(this.terminal);
    const { columns, rows } = this.window;
    // A terminal re-wraps or scrolls the old frame as it shrinks, after which counting lines cannot erase it.
    if (columns < before.columns || rows < before.rows) {
      output.write(CLEAR);
      this.instance?.clear();
    }
    this.options.onResize();
    output.emit("resize");
  };
}

type KeyboardProps = { onKey: (key: Key) => void; app: InkApp; children: ReactNode };

/** Passes keys to `onKey`, and stores Ink's app handle in `app`, since only a component can get that. */
function Keyboard({ onKey, app, children }: KeyboardProps): ReactNode {
  app.current = useApp();
  useInput((input, key) => keysOf(input, key).forEach(onKey));
  usePaste((text) => onKey(pasted(text)));
  return children;
}
