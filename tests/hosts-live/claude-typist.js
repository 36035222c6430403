// Drives Claude Code's terminal interface. Usage: bun claude-typist.js '[[LINE, AWAITED], ...]' COMMAND...
import { Terminal } from "@xterm/headless";

const [lines, ...command] = process.argv.slice(2);
const size = { cols: 200, rows: 80 };
const screen = new Terminal({ ...size, allowProposedApi: true });
const child = Bun.spawn(command, {
  env: { ...process.env, TERM: "xterm-256color" },
  terminal: { ...size, data: (_, bytes) => screen.write(bytes) },
});

await shown("for shortcuts");
for (const [line, awaited] of JSON.parse(lines)) {
  child.terminal.write(line);
  await shown(line);
  child.terminal.write("\r");
  if (awaited) await shown(awaited, "for shortcuts");
}
process.exit(await child.exited);

async function shown(...texts) {
  const { active } = screen.buffer;
  const text = () =>
    Array.from({ length: active.length }, (_, row) => screen.buffer.active.getLine(row)?.translateToString(true)).join(
      "\n",
    );
  for (const deadline = Date.now() + 60_000; !texts.every((each) => text().includes(each)); await Bun.sleep(50)) {
    if (Date.now() > deadline) throw new Error(`never shown: ${texts}\n${text()}`);
  }
}
