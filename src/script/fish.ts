import { loopHead } from "./loop-head.ts";

// fish's part in the rewriting as bash (as-bash.ts).

const TOKEN = /\\.|(?<!\S)#[^\n]*|(['"])(?:\\.|(?!\1)[^\\])*\1?/gs;
const ASSIGNMENT = /^set +((?:-[aglx]+ +)*)(\w+)(\[\S*)?(?: +(.*))?$/s;
const LOOP_HEAD = /^for +(\w+) +in (.*)/s;
const ONE_WORD = /^(?:[^\s'"*?{]|'[^']*'|"[^"]*")+$/;

/** In fish, a backslash escapes a quote or a backslash also between single quotes. */
export function respellFish(text: string): string {
  const withBashQuotes = (token: string): string =>
    token.startsWith("'") ? token.replace(/\\(['\\])/g, "'\\$1'") : token;
  return text.replace(TOKEN, withBashQuotes).replace(/\{\$(\w+)\}/g, "${$1}");
}

export function fromFish(command: string): string {
  const [, loopName, words = ""] = LOOP_HEAD.exec(command) ?? [];
  if (loopName) return loopHead(loopName, words);
  const [, options = "", name, subscript, value = ""] = ASSIGNMENT.exec(command) ?? [];
  if (name === undefined) return command;
  if (subscript) return `${name}="$(:)"`;
  if (options.includes("a")) return `${name}=($${name} ${value})`;
  return ONE_WORD.test(value) ? `${name}=${value}` : `${name}=(${value})`;
}
