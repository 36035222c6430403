import { loopHead } from "./loop-head.ts";

// PowerShell's part in the rewriting as bash (as-bash.ts).

const HERE_STRING = /@(['"])\r?\n.*?(?:(?<=\n)\1@|$)/gs;
const BLOCK_COMMENT = /(?<!\S)<#.*?(?:#>|$)/gs;
const WHERE_BLOCK = /\|\s*(where-object|where|\?)\s*\{[^{}]*\}/gi;
/** A pipe into a block, which gets each value as `$_`. */
const PIPE_TO_BLOCK = /\| (?:foreach-object|foreach|%)$/i;
const PIPE_TO_REMOVAL = /^([^|]*)\| (remove-item\b.*)/is;
/** A last argument that is no path, as in `Delete($path, $true)`. */
const BOOLEAN_ARGUMENT = /, *\$(?:true|false) *\)/gi;
const DOTNET_CALL = /\[(?:system\.)?io\.(?:file|directory|path)\]::(\w+)\(/gi;
const WORD = /(?:[^\s'"]|'[^']*'|"[^"]*")+/g;
/** `$NAME = VALUE`, `$NAME += VALUE`, or the `$NAME in VALUE` of a loop. */
const ASSIGNMENT = /^(?:\[[\w.[\]]+\] ?)?\$(\w+) *(\+?=|(?<= )in\b) *(.*)/is;
/** A change of an array's elements, as `$NAME[0] = VALUE` or `$NAME.Add(VALUE)`. */
const ELEMENT_CHANGE = /^\$\{?(\w+)(?:\[\S*\]\} *=|\.(?:add|insert|remove))/i;
const CONCATENATION = /(?<=['"\w]) ?\+ ?(?=['"$])/g;
/** `-Force`, which may be abbreviated, makes a pattern match hidden files too. */
const FORCED_REMOVAL = /^remove-item\b.* -fo(?:r|rc|rce)?\b/is;

const ALIASES: [alias: RegExp, name: string][] = [
  [/^(set-location|sl|chdir|push-location) +(-(literal)?path +)?/i, "cd "],
  [/(?<=^|\| ?)(del|erase|rd|ri)\b/gi, "Remove-Item"],
];

/** The cmdlet that takes the same paths as a method of .NET's `File`, `Directory` or `Path`. */
const METHODS: [method: RegExp, cmdlet: string][] = [
  [/^append/i, "Add-Content"],
  [/^combine$/i, "Join-Path"],
  [/^copy$/i, "Copy-Item"],
  [/^delete$/i, "Remove-Item"],
  [/^move$/i, "Move-Item"],
  [/^writeall/i, "Set-Content"],
];

/** PowerShell takes a backslash for a slash, escapes with a backtick, and ignores the case of its own variables. */
export function respellPowerShell(text: string): string {
  const variable = (_: string, isEnvironment: string | undefined, name: string): string =>
    `$${isEnvironment ? name : name.toLowerCase().replace(/^(home|pwd)$/, (each) => each.toUpperCase())}`;
  const cmdlet = (call: string, method: string): string =>
    METHODS.flatMap(([pattern, name]) => (pattern.test(method) ? `(${name} ` : []))[0] ?? call;
  return text
    .replace(BLOCK_COMMENT, "")
    .replace(HERE_STRING, "''")
    .replace(WHERE_BLOCK, "")
    .replace(BOOLEAN_ARGUMENT, ")")
    .replace(DOTNET_CALL, cmdlet)
    .replaceAll("\\", "/")
    .replaceAll("`", "\\")
    .replace(/\$(env:)?(\w+)/gi, variable)
    .replace(/\$\(\$(\w+)\)/g, "${$1}")
    .replace(/(?<=\s-(literal)?path):/gi, " ");
}

/** PowerShell expands `~` and `*` in a quoted path too. */
export function withPathExpansions(quoted: string): string {
  const [quote] = quoted;
  return quoted.replaceAll("*", `${quote}*${quote}`).replace(/^.~(?=\/)/, () => `"$HOME"${quote}`);
}

export function fromPowerShell(statement: string): string {
  const changedArray = ELEMENT_CHANGE.exec(statement)?.[1];
  if (changedArray) return `${changedArray}="$(: ${statement})"`;
  const isLoop = PIPE_TO_BLOCK.test(statement) && !ASSIGNMENT.test(statement);
  const command = isLoop ? `$_ in ${statement.replace(PIPE_TO_BLOCK, "")}` : statement;
  const [, name, operator = "", value = command] = ASSIGNMENT.exec(command) ?? [];
  const renamed = ALIASES.reduce((text, [alias, full]) => text.replace(alias, full), value);
  if (name === undefined) return withRemovalPaths(renamed);
  const words = powerShellWords(value) ?? `"$(${renamed})"`;
  if (!operator.endsWith("=")) return loopHead(name, words);
  return words.match(WORD)?.length === 1 ? name + operator + words : `${name}${operator}(${words})`;
}

/** Gives `Remove-Item` the values that are piped to it, and with `-Force` the hidden files. */
function withRemovalPaths(command: string): string {
  const [, input = "", removal] = PIPE_TO_REMOVAL.exec(command) ?? [];
  const paths = powerShellWords(input);
  const whole = paths ? `${removal} ${paths}` : command;
  return FORCED_REMOVAL.test(whole) ? `(shopt -s dotglob; ${whole})` : whole;
}

/** The value of a list of strings and variables, or of a `Join-Path`, as words for bash. Null for anything else. */
export function powerShellWords(expression: string): string | null {
  const words = expression.replace(CONCATENATION, "").match(WORD) ?? [];
  const [first = "", ...rest] = words;
  // A property, an index or a pipe makes another value of it.
  if (words.some((word) => /^(\$\w+|'[^']*'|"[^"]*")[.[:]|^\|/.test(word))) return null;
  if (!/^join-path$/i.test(first)) return words.every((word) => /^['"$]/.test(word)) ? words.join(" ") : null;
  const segments = rest.filter((word) => !/^-(path|childpath|additionalchildpath)$/i.test(word));
  return segments.length > 1 && !segments.some((word) => word.startsWith("-")) ? segments.join("/") : null;
}
