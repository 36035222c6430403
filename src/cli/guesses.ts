// What people mean by a word that is no command: one of another tool, or a misspelled one.

/** For cdsh itself ("") and each group of subcommands: other tools' commands, and the commands that do the same here. */
// biome-ignore format: one guess a line
const GUESSES: Record<string, [words: string, ...commands: string[]][]> = {
  "": [
    ["ls list", "worktree list", "session list"],
    ["log", "history", "changes"],
    ["diff show", "worktree diff", "changes ID"],
    ["land merge", "worktree land"],
    ["remove rm", "worktree remove"],
    ["prune", "worktree remove --merged"],
    ["add new switch checkout wt", "worktree add"],
    ["restore revert", "undo"],
    ["back", "cd -"],
    ["tui", "ui"],
    ["install", "setup"],
    ["uninstall", "setup --remove"],
  ],
  worktree: [
    ["ls status info", "worktree list"],
    ["show log", "worktree diff NAME"],
    ["rm del delete", "worktree remove NAME"],
    ["new create switch checkout", "worktree add NAME"],
    ["prune clean", "worktree remove --merged"],
    ["merge", "worktree land NAME"],
    ["help move lock unlock repair", "worktree --help"],
  ],
  guard: [
    ["off unset rm remove", "guard clear"],
    ["ls list status", "guard show"],
  ],
  session: [
    ["ls", "session list"],
    ["rm remove delete", "session close"],
    ["new", "session open"],
  ],
};

/** The commands that another tool's `word` stands for in `group`. */
function equivalentsOf(group: string, word: string): string[] {
  const [, ...commands] = GUESSES[group]?.find(([words]) => words.split(" ").includes(word.toLowerCase())) ?? [];
  return commands;
}

/** The one edit that turns `name` into `word`, or null if one is not enough. Letter case does not count. */
function typoIn(word: string, name: string): "case" | "swap" | "omission" | "insertion" | "substitution" | null {
  const typed = word.toLowerCase();
  if (typed === name) return "case";
  let at = 0;
  while (typed[at] === name[at]) at++;
  const [typedRest, nameRest] = [typed.slice(at), name.slice(at)];
  if (typedRest === nameRest.charAt(1) + nameRest.charAt(0) + nameRest.slice(2)) return "swap";
  if (typedRest === nameRest.slice(1)) return "omission";
  if (typedRest.slice(1) === nameRest) return "insertion";
  return typedRest.slice(1) === nameRest.slice(1) ? "substitution" : null;
}

/** The commands that `word` may stand for, where `group` has the commands `names`. */
export function guessCommands(group: string, word: string, names: string[]): string[] {
  const equivalents = equivalentsOf(group, word);
  if (equivalents.length > 0) return equivalents;
  // After `worktree` the word may be a branch, and an extra or different letter often makes a real name, such as `lint`.
  const likelyTypos = ["case", "swap", "omission", ...(group === "worktree" ? [] : ["insertion", "substitution"])];
  return names
    .filter((name) => likelyTypos.includes(typoIn(word, name) ?? ""))
    .map((name) => `${group} ${name}`.trim());
}

export function didYouMean(commands: string[]): string {
  return `Did you mean ${commands.map((each) => `\`cdsh ${each}\``).join(" or ")}?`;
}
