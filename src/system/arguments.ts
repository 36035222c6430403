import { readToEnd } from "./files.ts";
import { cString, isLinux, libc, O_CLOEXEC } from "./libc.ts";

/** The last `count` arguments as the caller gave them. The runtime turns bytes that are not UTF-8 into U+FFFD. */
export function rawArguments(count: number): Buffer[] {
  const decoded = process.argv.slice(process.argv.length - count);
  const isExact = !isLinux || !decoded.some((argument) => argument.includes("\ufffd"));
  const descriptor = isExact ? -1 : libc.open(cString("/proc/self/cmdline"), O_CLOEXEC);
  if (descriptor < 0) return decoded.map((argument) => Buffer.from(argument));
  const line = readToEnd(descriptor, "the command line", 1 << 30).toString("latin1");
  libc.close(descriptor);
  return line
    .split("\0")
    .slice(-count - 1, -1)
    .map((argument) => Buffer.from(argument, "latin1"));
}

// biome-ignore format: one line for each kind reads better than one for each name
const COMMAND_NAMES: readonly string[] = [
  "cd", "pwd", "status", "history", "resolve", "context", "exec", "session", "turn", "relocate", "guard", "worktree",
  "changes", "undo", "ps", "relink", "setup", "init", "doctor", "run", "hook", "mcp", "ui", "completion", "help",
  "--help", "--version", "--get-yargs-completions",
];

/** Tells cdsh's own commands from shell arguments without loading the command line's parser. */
export function isCommandName(word: string): boolean {
  return COMMAND_NAMES.includes(word);
}
