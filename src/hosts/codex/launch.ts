/** These reach the shared server on purpose, and Codex refuses `--no-daemon` beside them. */
const NEEDS_SERVER = /^(queue|remote-control|--remote(=.*)?|--no-daemon)$/;

/** Codex's shared background server keeps the variables that it was first started with, so it would miss the name. */
export function launchOptions(words: string[], isNamed: boolean): string[] {
  return isNamed && !words.some((word) => NEEDS_SERVER.test(word)) ? ["--no-daemon"] : [];
}
