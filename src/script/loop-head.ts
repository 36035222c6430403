/**
 * The head of another shell's loop, for the rewriting as bash (as-bash.ts). That flattens blocks, so the body follows
 * as plain statements, and an empty `select` leaves the variable as one of the words.
 */
export function loopHead(name: string, words: string): string {
  return `select ${name} in ${words}; do :; done`;
}
