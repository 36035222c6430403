import { homeDirectory } from "../system/paths.ts";

// A `cd` in a text that the parser cannot read: one for fish or PowerShell, or with syntax of zsh's own.

const NAMES = "(?:cd|chdir|sl|set-location|pushd|push-location)";
const LONE_CD = new RegExp(
  String.raw`^\s*${NAMES}\s+(?:-(literal)?path\s+|--\s+)?(.+?)(?:\s*(?:; *or|\|\|) +exit(?: \d+)?)?[\s;]*$`,
  "is",
);
const LAST_CD = new RegExp(String.raw`(^|[;&\n]|\band )\s*${NAMES}\b[^;&|\n]*[;\s]*$`, "i");
/** Spellings of a path that mean the same in each of these shells. */
const LITERALS = [/^'([^'\\]+)'$/, /^"([^"\\$`]+)"$/, /^((?![-+@].)[^\s'"$`;&|<>(){}[\]*?#,%^]+)$/];
const HOME = /^(["']?)(?:~|\$(?:env:)?HOME)(?=[/\\"]|$)/i;
const STATEMENT = /(?:'[^']*'|"(?:[^"\\]|\\.)*"|&(?!&)|[^;\n&])+/gs;

/**
 * Where a command that is only a `cd` or `Set-Location` to a literal path leads: absolute, relative or `-`. PowerShell
 * takes even a quoted path for a pattern, unless it follows `-LiteralPath`.
 */
export function loneCdTarget(text: string, isPowerShell = false): string | null {
  const [, isLiteral, operand] = LONE_CD.exec(text) ?? [];
  if (operand === undefined || /\n/.test(text.trim())) return null;
  if (isPowerShell && !isLiteral && /[*?[\]]/.test(operand)) return null;
  const isFromHome = HOME.test(operand) && !operand.startsWith("'$");
  const word = isFromHome ? operand.replace(HOME, "$1.") : operand;
  // PowerShell takes a backslash for a slash on every system.
  const path = LITERALS.map((pattern) => pattern.exec(word)?.[1])
    .find(Boolean)
    ?.replaceAll("\\", "/");
  return path === undefined ? null : isFromHome ? homeDirectory() + path.slice(1) : path;
}

/** Whether a reader would expect the command to end somewhere else than it began. */
export function endsInOtherCd(text: string): boolean {
  return LAST_CD.test(text.slice(-4096));
}

/** The text, cut at each `;`, `&&` and line end outside quotes. */
export function statementsOf(text: string): string[] {
  return (text.match(STATEMENT) ?? []).map((statement) => statement.trim()).filter(Boolean);
}

export function openingCdOf(text: string): string | null {
  return loneCdTarget(statementsOf(text.slice(0, 8192))[0] ?? "");
}
