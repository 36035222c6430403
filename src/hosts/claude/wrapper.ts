// Claude Code runs each command as:  SET-UP && eval COMMAND [< /dev/null] && pwd -P >| FILE
// and then takes its own directory from FILE.

export interface Wrapper {
  before: string;
  command: string;
  after: string;
  directoryFile: string;
}

const EVAL = /(?:^|&&\s)eval /g;
const WORD_PART = /'([^']*)'|"((?:[^"\\$`]|\\.)*)"|\\(.)|([^\s'"\\$`;&|<>()]+)/sy;
const ENDING = /(?: \\?< \/dev\/null)? && pwd -P >\| /y;

/** Null when the script has another shape. */
export function parseWrapper(script: string): Wrapper | null {
  // The set-up may hold an eval of the user's, and so may the command. The first that reaches the end is the host's.
  for (const { index, 0: keyword } of script.matchAll(EVAL)) {
    const start = index + keyword.length;
    const command = readWord(script, start);
    ENDING.lastIndex = command.end;
    if (command.end === start || !ENDING.test(script)) continue;
    const file = readWord(script, ENDING.lastIndex);
    if (file.end < script.length || !file.text.startsWith("/")) continue;
    const [before, after] = [script.slice(0, start), script.slice(command.end)];
    return { before, command: command.text, after, directoryFile: file.text };
  }
  return null;
}

/** The file that holds the user's aliases and functions. */
export function snapshotOf({ before }: Wrapper): string | null {
  const [source] = /^(?:exec [^;]*; )?source /.exec(before) ?? [];
  return source === undefined ? null : readWord(before, source.length).text;
}

/** Stops at anything that the shell would expand. */
function readWord(script: string, start: number): { text: string; end: number } {
  const word = { text: "", end: start };
  WORD_PART.lastIndex = start;
  for (let part = WORD_PART.exec(script); part; part = WORD_PART.exec(script)) {
    const [, single, double, escaped, plain] = part;
    word.text += single ?? double?.replace(/\\([$`"\\])/g, "$1") ?? escaped ?? plain;
    word.end = WORD_PART.lastIndex;
  }
  return word;
}
