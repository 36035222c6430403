// biome-ignore format: one line for each kind reads better than one for each name
const COMMAND_NAMES: readonly string[] = [
  "cd", "pwd", "status", "history", "resolve", "context", "exec", "session", "turn", "relocate", "guard", "worktree",
  "relink", "setup", "init", "doctor", "run", "hook", "mcp", "ui", "completion", "help",
  "--help", "--version", "--get-yargs-completions",
];

/** Tells cdsh's own commands from shell arguments without loading the command line's parser. */
export function isCommandName(word: string): boolean {
  return COMMAND_NAMES.includes(word);
}
