// PowerShell's part in the rewriting as bash (as-bash.ts).

const HERE_STRING = /@(['"])\r?\n.*?(?:(?<=\n)\1@|$)/gs;
const BLOCK_COMMENT = /(?<!\S)<#.*?(?:#>|$)/gs;
const WHERE_BLOCK = /\|\s*(where-object|where|\?)\s*\{[^{}]*\}/gi;
/** A block that only removes the item at hand, which is what piping to `Remove-Item` does. */
const REMOVING_BLOCK =
  /\|\s*(?:foreach-object|foreach|%)\s*\{\s*(?:remove-item|rm|del|ri)(?: +-\w+)* +\$_(?:\.fullname)?(?: +-?\w+)*\s*\}/gi;
const DOTNET_CALL = /\[(?:system\.)?io\.(?:file|directory|path)\]::(\w+)\(/gi;
const WORD = /(?:[^\s'"]|'[^']*'|"[^"]*")+/g;
/** `$NAME = VALUE`, `$NAME += VALUE`, or the `$NAME in VALUE` of a loop. */
const ASSIGNMENT = /^\$(\w+) *(\+?=|(?<= )in\b) *(.*)/is;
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
    .replace(REMOVING_BLOCK, "| Remove-Item")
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

export function fromPowerShell(command: string): string {
  const [, name, operator, value = command] = ASSIGNMENT.exec(command) ?? [];
  const renamed = ALIASES.reduce((text, [alias, full]) => text.replace(alias, full), value);
  if (name === undefined) return FORCED_REMOVAL.test(renamed) ? `(shopt -s dotglob; ${renamed})` : renamed;
  const words = powerShellWords(value) ?? `"$(${renamed})"`;
  if (operator === "=" && words.match(WORD)?.length === 1) return `${name}=${words}`;
  return `${name}${operator === "+=" ? "+=" : "="}(${words})`;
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
