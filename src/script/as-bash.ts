import type { ByteString } from "../system/text.ts";
import { parseScript } from "./parser.ts";
import type { Dialect } from "./plain-cd.ts";

// Rewrites a text that is not bash into bash that runs the same programs on the same paths, as far as that is plain.
// Blocks are flattened, so every statement counts as run once, and a loop's variable is unknown.

/** zsh's `(N)` in `*.txt(N)`. It only narrows the matches, so the pattern without it covers them. */
const GLOB_QUALIFIER = /(?<=[\w*?\]/])\([^\s()|]+\)(?=[\s;&|)]|$)/g;
const HERE_DOCUMENT = /(?<!<)<<-?[ \t]*(['"]?)(\w+)\1(.*)[\s\S]*?(?:^\t*\2$|(?![\s\S]))/gm;
const FISH_TOKEN = /\\.|(?<!\S)#[^\n]*|(['"])(?:\\.|(?!\1)[^\\])*\1?/gs;
const HERE_STRING = /@(['"])\r?\n.*?(?:(?<=\n)\1@|$)/gs;
const BLOCK_COMMENT = /(?<!\S)<#.*?(?:#>|$)/gs;

const TOKEN = new RegExp(
  [
    /(?<comment>(?<![^\s;&|(),{}])#.*)/,
    /(?<quoted>'[^']*'?|"(?:[^"\\]|\\[\s\S])*"?)/,
    // An escape, a variable in braces or a brace expansion. Its characters are no operators.
    /\\[\s\S]|\$?\{[^\s{}]*\}/,
    /(?<separator>&&|\|\||[;\n{}])/,
    /(?<open>[$@<]?\()|(?<close>\))/,
    // A line goes on after a pipe or a comma.
    /[|,]\s*|[\s\S]/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/** Words that may stand before a statement's program. `&` is PowerShell's call operator. */
const KEYWORDS = /^(?:(?:and|or|not|if|elif|then|else|while|until|do|begin|repeat +\d+|&) +)+/;
/** The head of zsh's `for NAME (WORDS) COMMAND`, after its brackets have been rewritten. */
const SHORT_LOOP = /^for(?:each)? +\w+ +"\$\([^()]*\)" */;
const ONE_WORD = /^(?:[^\s'"]|'[^']*'|"[^"]*")+$/;
const NESTING_LIMIT = 8;

const POWERSHELL_ALIASES: [alias: RegExp, name: string][] = [
  [/^(set-location|sl|chdir|push-location) +(-(literal)?path +)?/i, "cd "],
  [/(?<=^|\| ?)(del|erase|rd|ri)\b/gi, "Remove-Item"],
];

/** Gives quotes, comments and variables the spelling that they have in bash. */
const RESPELL: Record<Dialect, (text: string) => string> = {
  fish: respellFish,
  powershell: respellPowerShell,
  unknown: (text) => text.replace(GLOB_QUALIFIER, ""),
};

export function asBash(text: string, dialect: Dialect): string {
  const isPowerShell = dialect === "powershell";
  const plain = RESPELL[dialect](text);
  if (dialect === "unknown" && parseScript(plain as ByteString)) return plain;
  /** `done` holds the rewritten statements, and `pending` the one that is being read. */
  let level = { done: "", pending: "" };
  const outerLevels: (typeof level)[] = [];
  const endStatement = (separator: string): void => {
    level.done += bashStatement(level.pending.trim(), dialect) + separator;
    level.pending = "";
  };
  for (const { 0: token, groups = {} } of plain.replace(HERE_DOCUMENT, "$3").matchAll(TOKEN)) {
    if (groups.open) {
      outerLevels.push(level);
      level = { done: "", pending: "" };
    } else if (groups.close && outerLevels.length > 0) {
      endStatement("");
      const inner = outerLevels.length > NESTING_LIMIT ? ":" : level.done;
      level = outerLevels.pop() ?? level;
      level.pending += `"$(${inner})"`;
    } else if (groups.separator || groups.close) endStatement(token === "&&" || token === "||" ? token : "\n");
    else if (isPowerShell && groups.quoted) level.pending += withPathExpansions(token);
    else if (isPowerShell && token.startsWith(",")) level.pending += " ";
    else if (!groups.comment) level.pending += token.startsWith("|") ? "| " : token;
  }
  endStatement("");
  return [...outerLevels, level].map(({ done }) => done).join("\n");
}

/** A statement that bash cannot parse becomes `:`, so that it does not hide the others. */
function bashStatement(statement: string, dialect: Dialect): string {
  const command = statement.replace(KEYWORDS, "").replace(SHORT_LOOP, "");
  const rewritten = dialect === "powershell" ? fromPowerShell(command) : fromFish(command);
  if (rewritten.includes("<<")) return ":";
  // An operator may stand on either side of it.
  return parseScript(`: && ${rewritten}` as ByteString) && parseScript(`${rewritten} && :` as ByteString)
    ? rewritten
    : ":";
}

function fromFish(command: string): string {
  const [, name, value = ""] = /^set +(?:-[glx]+ +)*(\w+) +(.*)/s.exec(command) ?? [];
  if (name === undefined) return command;
  return ONE_WORD.test(value) ? `${name}=${value}` : `${name}="$(: ${value})"`;
}

function fromPowerShell(command: string): string {
  const [, name, value = command] = /^\$(\w+) *= *(.*)/s.exec(command) ?? [];
  const renamed = POWERSHELL_ALIASES.reduce((text, [alias, full]) => text.replace(alias, full), value);
  if (name === undefined) return renamed;
  return /^['"$]/.test(value) && ONE_WORD.test(value) ? `${name}=${value}` : `${name}="$(${renamed})"`;
}

/** In fish, a backslash escapes a quote or a backslash also between single quotes. */
function respellFish(text: string): string {
  const withBashQuotes = (token: string): string =>
    token.startsWith("'") ? token.replace(/\\(['\\])/g, "'\\$1'") : token;
  return text.replace(FISH_TOKEN, withBashQuotes).replace(/\{\$(\w+)\}/g, "${$1}");
}

/** PowerShell takes a backslash for a slash, escapes with a backtick, and ignores the case of its own variables. */
function respellPowerShell(text: string): string {
  const variable = (_: string, isEnvironment: string | undefined, name: string): string =>
    `$${isEnvironment ? name : name.toLowerCase().replace(/^(home|pwd)$/, (each) => each.toUpperCase())}`;
  return text
    .replace(BLOCK_COMMENT, "")
    .replace(HERE_STRING, "''")
    .replace(/\|\s*(where-object|where|\?)\s*\{[^{}]*\}/gi, "")
    .replaceAll("\\", "/")
    .replaceAll("`", "\\")
    .replace(/\$(env:)?(\w+)/gi, variable)
    .replace(/\$\(\$(\w+)\)/g, "${$1}")
    .replace(/(?<=\s-(literal)?path):/gi, " ");
}

/** PowerShell expands `~` and `*` in a quoted path too. */
function withPathExpansions(quoted: string): string {
  const [quote] = quoted;
  return quoted.replaceAll("*", `${quote}*${quote}`).replace(/^.~(?=\/)/, () => `"$HOME"${quote}`);
}
