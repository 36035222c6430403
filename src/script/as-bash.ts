import type { ByteString } from "../system/text.ts";
import { fromFish, respellFish } from "./fish.ts";
import { loopHead } from "./loop-head.ts";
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
/** From the first of these on, a statement may not run. */
const BLOCK_START = /^(?:if|while|until|for|foreach|switch|case|function|and|or)\b/i;
const ASSIGNED_NAME = /^(\w+)\+?=/;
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
  /** The brackets are those of zsh's `NAME=(WORDS)`. */
  isArray: boolean;
}

const newLevel = (): Level => ({ done: "", pending: "", values: [], isArray: false });

export function asBash(text: string, dialect: Dialect): string {
  const isPowerShell = dialect === "powershell";
  const plain = RESPELL[dialect](text).replace(SUBSCRIPT, "${$1}");
  if (dialect === "unknown" && parseScript(plain as ByteString)) return plain;
  let level = newLevel();
  const outerLevels: Level[] = [];
  const markIfConditional = conditionalAssignmentMarker();
  const endStatement = (separator: string): void => {
    const statement = level.pending.trim();
    level.done += markIfConditional(statement, bashStatement(statement, dialect)) + separator;
    if (isPowerShell) level.values.push(powerShellWords(level.pending));
    level.pending = "";
  };
  for (const { 0: token, groups = {} } of plain.replace(HERE_DOCUMENT, "$3").matchAll(TOKEN)) {
    if (groups.open) {
      outerLevels.push(level);
      level = { ...newLevel(), isArray: !isPowerShell && token === "(" && level.pending.at(-1) === "=" };
    } else if (groups.close && outerLevels.length > 0) {
      endStatement("");
      const tooDeep = { done: ":", values: [null], isArray: false };
      const { done, values, isArray } = outerLevels.length > NESTING_LIMIT ? tooDeep : level;
      level = outerLevels.pop() ?? level;
      // Brackets right after a name hold a method's arguments.
      const isValue = isPowerShell && !values.includes(null) && !/\w/.test(level.pending.at(-1) ?? "");
      if (isValue) level.pending += values.join(" ").trim();
      else level.pending += isArray ? `(${done})` : `"$(${done})"`;
    } else if (groups.separator || groups.close) endStatement(token === "&&" || token === "||" ? token : "\n");
    else if (isPowerShell && groups.quoted) level.pending += withPathExpansions(token);
    else if (isPowerShell && token.startsWith(",")) level.pending += " ";
    else if (!groups.comment) level.pending += token.startsWith("|") ? "| " : token;
  }
  endStatement("");
  return [...outerLevels, level].map(({ done }) => done).join("\n");
}

/**
 * Returns a function for a text's statements, in order. It puts `&&` before an assignment that may not run and that
 * replaces an earlier value, so that the walk keeps both values.
 */
function conditionalAssignmentMarker(): (statement: string, rewritten: string) => string {
  const assignedNames = new Set<string>();
  let mayNotRun = false;
  return (statement, rewritten) => {
    mayNotRun ||= BLOCK_START.test(statement);
    const name = ASSIGNED_NAME.exec(rewritten)?.[1];
    if (name === undefined) return rewritten;
    const isReassigned = assignedNames.has(name);
    assignedNames.add(name);
    return mayNotRun && isReassigned ? `: && ${rewritten}` : rewritten;
  };
}

function bashStatement(statement: string, dialect: Dialect): string {
  const command = statement.replace(KEYWORDS, "");
  const loop = LOOP_HEAD.exec(command);
  const { name = "", words = "", head = loopHead(name, words) } = loop?.groups ?? {};
  const body = command.slice(loop?.[0].length ?? 0);
  const rewritten = dialect === "powershell" ? fromPowerShell(body) : fromFish(body);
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
