import type { ByteString } from "../../system/text.ts";

// Claude Code runs each command as:  SET-UP && eval COMMAND [< /dev/null] && pwd -P >| FILE
// and then takes its own directory from FILE.

export interface Wrapper {
  before: string;
  command: ByteString;
  after: string;
  directoryFile: string;
  /** The file that holds the user's aliases and functions. */
  snapshot(): string | null;
}

const EVAL = /(?:^|&&\s)(?=eval )/g;
const ENDING = /^(?: \\?< \/dev\/null)? && pwd -P >\| (.*)/s;
/** The set-up may hold evals of the user's, but only a few. */
const EVAL_LIMIT = 8;

/** Null when the script has another shape. */
export async function parseWrapper(script: string): Promise<Wrapper | null> {
  if (!script.includes(" && pwd -P >| ")) return null;
  const { literalWords, parseScript } = await import("../../script/parser.ts");
  // The command may hold an eval too. The host's is the first whose argument is followed by the wrapper's ending.
  for (const match of script.matchAll(EVAL).take(EVAL_LIMIT)) {
    const start = match.index + match[0].length;
    const word = parseScript(script.slice(start) as ByteString)?.commands.find((each) => each.start === 0)?.words[1];
    if (word?.literal == null) continue;
    const [before, after] = [script.slice(0, start + word.start), script.slice(start + word.start + word.raw.length)];
    const closingWords = literalWords(ENDING.exec(after)?.[1] ?? "").flat();
    const [directoryFile] = closingWords;
    if (closingWords.length !== 1 || !directoryFile?.startsWith("/")) continue;
    // `before` ends in the open `eval `, which the colon completes.
    const snapshot = (): string | null => literalWords(`${before}:`).find(([name]) => name === "source")?.[1] ?? null;
    return { before, command: word.literal as ByteString, after, directoryFile, snapshot };
  }
  return null;
}
