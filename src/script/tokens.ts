// What a text mentions anywhere, also inside quotes, where `eval` or `sh -c` may run it and the parser sees one word.
// Nothing here loads the parser, so these also serve for a text that it does not understand.

/** The text cut at spaces and operators, without its quotes and backslashes. */
export function tokensOf(text: string): string[] {
  return text
    .split(/[\s;&|<>()=`]+/)
    .map((token) => token.replace(/['"\\]/g, ""))
    .filter(Boolean);
}

/** Whether the text has only literal words, joined into pipes and lists. Its tokens are then its words. */
export function isPlainWords(text: string): boolean {
  return /^(?:[\w ./:,=@+|&;-]|"[\w./:,=@+-]*"|'[\w./:,=@+-]*')*$/.test(text);
}

/** The words after a `<`. */
export function inputFilesOf(text: string): string[] {
  return [...text.matchAll(/(?<!<)<\s*["']?([^\s"'<>;&|()]+)/g)].map(([, path = ""]) => path);
}

export function mentionsExpansion(text: string): boolean {
  return text.includes("$");
}

export function mentionsCd(text: string): boolean {
  return /\b(cd|chdir|pushd|popd)\b/.test(text);
}

/** By `cd -`, `~-` or OLDPWD. This runs for every command, so cheap tests come before the regular expression. */
export function mentionsPreviousDirectory(text: string): boolean {
  if (text.includes("OLDPWD") || text.includes("~-")) return true;
  const mayHaveCd = text.includes("cd ") || text.includes("pushd ") || text.includes("chdir ");
  return mayHaveCd && /\b(cd|chdir|pushd) +(-\S+ +)?['"]?-['"]?(\s|$|[;&|)])/.test(text);
}

/** As `$NAME` or `${NAME…}`. */
export function mentionsVariable(text: string, name: string): boolean {
  return text.includes(name) && new RegExp(String.raw`\$\{?${name}\b`).test(text);
}

/** Whether the text calls cdsh, with `words`, such as "worktree" and "land", in a row somewhere after that. */
export function mentionsCdsh(text: string, ...words: string[]): boolean {
  if (!text.includes("cdsh")) return false;
  const tokens = tokensOf(text);
  const start = tokens.findIndex(isCdsh);
  return start >= 0 && tokens.some((_, at) => at > start && words.every((word, step) => tokens[at + step] === word));
}

/** Whether the text may change the variables that lead to cdsh's state, and then calls cdsh. */
export function mayRedirectCdsh(text: string): boolean {
  if (!mentionsCdsh(text)) return false;
  const tokens = tokensOf(text);
  const before = tokens.slice(0, tokens.findLastIndex(isCdsh));
  return before.some((token) => token.endsWith("HOME") || ["source", ".", "eval"].includes(token));
}

function isCdsh(token: string): boolean {
  return token === "cdsh" || token.endsWith("/cdsh");
}

export function mayCloseStderr(text: string): boolean {
  return /2[<>]& *-/.test(text);
}

/** `$?`, `$_` and the other variables that every command sets. */
export function mentionsLastCommand(text: string): boolean {
  return /\$\{?[?_]|pipestatus|BASH_COMMAND/i.test(text);
}

/** Whether the text has a list of `&&` or `||`, and means the same after `true &&`. A background job would not. */
export function isJoinableList(text: string): boolean {
  return /^\s*[\w./"'${]/.test(text) && /&&|\|\|/.test(text) && !/(?<![&<>|])&(?![&>])/.test(text);
}
