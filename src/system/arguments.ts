import { readFileSync } from "node:fs";
import { attempt } from "./errors.ts";
import { isLinux } from "./libc.ts";

/** The last `count` arguments as the caller gave them. The runtime turns bytes that are not UTF-8 into U+FFFD. */
export function rawArguments(count: number): Buffer[] {
  const decoded = process.argv.slice(process.argv.length - count);
  const canRecoverBytes = isLinux && decoded.some((argument) => argument.includes("\ufffd"));
  const cmdline = canRecoverBytes ? attempt(() => readFileSync("/proc/self/cmdline", "latin1")) : null;
  if (cmdline === null) return decoded.map((argument) => Buffer.from(argument));
  return cmdline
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
