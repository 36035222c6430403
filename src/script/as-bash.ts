import type { ByteString } from "../system/text.ts";
import { fromFish, respellFish } from "./fish.ts";
import { parseScript } from "./parser.ts";
import type { Dialect } from "./plain-cd.ts";
import { fromPowerShell, powerShellWords, respellPowerShell, withPathExpansions } from "./powershell.ts";

// Rewrites a text that is not bash into bash that runs the same programs on the same paths, as far as that is plain.
// Blocks are flattened, so every statement counts as run once. A loop's head becomes a `select` of its values.

/** zsh's `(N)` in `*.txt(N)`. It only narrows the matches, so the pattern without it covers them. */
const GLOB_QUALIFIER = /(?<=[\w*?\]/])\([^\s()|]+\)(?=[\s;&|)]|$)/g;
/** zsh's `(txt|md)` in `*.(txt|md)`, which bash spells `@(txt|md)`. */
const ALTERNATIVES = /(?<=[\w./])\([\w.*-]+(?:\|[\w.*-]+)+\)/g;
/** `$NAME[1]`, which bash spells `${NAME[1]}`. */
const SUBSCRIPT = /\$(\w+\[[$-]?\w+\])/g;
const HERE_DOCUMENT = /(?<!<)<<-?[ \t]*(['"]?)(\w+)\1(.*)[\s\S]*?(?:^\t*\2$|(?![\s\S]))/gm;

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
/** zsh's `for NAME (WORDS)` and PowerShell's `foreach ($NAME in WORDS)`, after the brackets have been rewritten. */
const LOOP_HEAD = /^for(?:each)? *(?:(?<name>\w+) +"\$\((?<words>[^()]*)\)"|"\$\((?<head>select .*; done)\)") */is;
/** An assignment to an array in zsh, after its brackets have been rewritten. */
const ARRAY = /^(\w+\+?=)"\$\(([^()]*)\)"$/;
const NESTING_LIMIT = 8;

/** Gives quotes, comments and variables the spelling that they have in bash. */
const RESPELL: Record<Dialect, (text: string) => string> = {
  fish: respellFish,
  powershell: respellPowerShell,
  unknown: (text) => text.replace(GLOB_QUALIFIER, "").replace(ALTERNATIVES, "@$&"),
};

/** What has been read within one pair of brackets, or outside all. */
interface Level {
  /** The rewritten statements. */
  done: string;
  /** The statement that is being read. */
  pending: string;
  /** For each statement of PowerShell's, its value as words. Null for one that runs a command. */
  values: (string | null)[];
}

const newLevel = (): Level => ({ done: "", pending: "", values: [] });

export function asBash(text: string, dialect: Dialect): string {
  const isPowerShell = dialect === "powershell";
  const plain = RESPELL[dialect](text).replace(SUBSCRIPT, "${$1}");
  if (dialect === "unknown" && parseScript(plain as ByteString)) return plain;
  let level = newLevel();
  const outerLevels: Level[] = [];
  const endStatement = (separator: string): void => {
    level.done += bashStatement(level.pending.trim(), dialect) + separator;
    if (isPowerShell) level.values.push(powerShellWords(level.pending));
    level.pending = "";
  };
  for (const { 0: token, groups = {} } of plain.replace(HERE_DOCUMENT, "$3").matchAll(TOKEN)) {
    if (groups.open) {
      outerLevels.push(level);
      level = newLevel();
    } else if (groups.close && outerLevels.length > 0) {
      endStatement("");
      const { done, values } = outerLevels.length > NESTING_LIMIT ? { done: ":", values: [null] } : level;
      level = outerLevels.pop() ?? level;
      // Brackets right after a name hold a method's arguments.
      const isValue = isPowerShell && !values.includes(null) && !/\w/.test(level.pending.at(-1) ?? "");
      level.pending += isValue ? values.join(" ").trim() : `"$(${done})"`;
    } else if (groups.separator || groups.close) endStatement(token === "&&" || token === "||" ? token : "\n");
    else if (isPowerShell && groups.quoted) level.pending += withPathExpansions(token);
    else if (isPowerShell && token.startsWith(",")) level.pending += " ";
    else if (!groups.comment) level.pending += token.startsWith("|") ? "| " : token;
  }
  endStatement("");
  return [...outerLevels, level].map(({ done }) => done).join("\n");
}

function bashStatement(statement: string, dialect: Dialect): string {
  const command = statement.replace(KEYWORDS, "");
  const loop = LOOP_HEAD.exec(command);
  const { name, words, head = `select ${name} in ${words}; do :; done` } = loop?.groups ?? {};
  const body = command.slice(loop?.[0].length ?? 0);
  const rewritten = dialect === "powershell" ? fromPowerShell(body) : fromFish(body).replace(ARRAY, "$1($2)");
  return loop ? `${ifParsable(head)}; ${ifParsable(rewritten)}` : ifParsable(rewritten);
}

/** A statement that bash cannot parse becomes `:`, so that it does not hide the others. */
function ifParsable(rewritten: string): string {
  if (rewritten.includes("<<")) return ":";
  // An operator may stand on either side of it.
  return parseScript(`: && ${rewritten}` as ByteString) && parseScript(`${rewritten} && :` as ByteString)
    ? rewritten
    : ":";
}
