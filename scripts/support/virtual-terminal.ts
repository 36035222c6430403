import { Terminal as Emulator } from "@xterm/headless";
import type { Subprocess } from "bun";

export interface Launch {
  cwd: string;
  env: Record<string, string>;
  columns?: number;
  rows?: number;
}

const PATIENCE_MS = 20_000;

/** A program on a real pseudo-terminal, with an emulator to read its screen from. */
export class VirtualTerminal {
  readonly emulator: Emulator;
  readonly child: Subprocess;
  /** Everything that the program wrote, escape sequences included. */
  written = "";
  private readonly device: Bun.Terminal;
  private changed = Promise.withResolvers<void>();

  constructor(argv: string[], { cwd, env, columns = 80, rows = 24 }: Launch) {
    this.emulator = new Emulator({ cols: columns, rows, allowProposedApi: true });
    const decoder = new TextDecoder();
    const data = (_device: Bun.Terminal, bytes: Uint8Array): void => {
      const text = decoder.decode(bytes, { stream: true });
      this.written += text;
      this.emulator.write(text, () => {
        this.changed.resolve();
        this.changed = Promise.withResolvers();
      });
    };
    this.child = Bun.spawn(argv, { cwd, env, terminal: { cols: columns, rows, data } });
    this.device = this.child.terminal as Bun.Terminal;
  }

  get lines(): string[] {
    const { active } = this.emulator.buffer;
    const line = (row: number): string => active.getLine(active.baseY + row)?.translateToString() ?? "";
    return Array.from({ length: this.emulator.rows }, (_, row) => line(row).trimEnd());
  }

  get text(): string {
    return this.lines.join("\n").trimEnd();
  }

  type(keys: string): void {
    this.device.write(keys);
  }

  resize(columns: number, rows: number): void {
    this.emulator.resize(columns, rows);
    this.device.resize(columns, rows);
  }

  /** Waits for a whole frame that shows this. */
  async see(wanted: string | RegExp | ((screen: string) => boolean)): Promise<void> {
    const holds = (screen: string): boolean =>
      typeof wanted === "function"
        ? wanted(screen)
        : typeof wanted === "string"
          ? screen.includes(wanted)
          : wanted.test(screen);
    const deadline = Date.now() + PATIENCE_MS;
    while (this.emulator.modes.synchronizedOutputMode || !holds(this.text)) {
      if (Date.now() > deadline) throw new Error(`the screen never showed ${wanted}:\n${this.text}`);
      await Promise.race([this.changed.promise, Bun.sleep(200)]);
    }
  }

  /** As closing the window would. */
  hangUp(): void {
    this.device.close();
  }

  async close(): Promise<void> {
    this.hangUp();
    this.child.kill("SIGKILL");
    await this.child.exited;
  }
}
